// Shows whom a held import would make, and lets its owner change how it is read.
import { api } from "./api.js";
import { ask } from "./dialogs.js";
import { button, count, field, fill, h, loading, muted, notice, select, table } from "./dom.js";

const SHOWN = 200;

/**
 * @typedef {{ layout: string, depth: number | null, description: string, examples: string[] }} Choice
 * @typedef {{ name: string, display_name: string | null, files: number, new: boolean }} Expected
 * @typedef {{ people: Expected[], unassigned: string[], notes: string[] }} Preview
 * @typedef {{ choices?: Choice[], columns?: string[], tables?: string[] }} Offers
 * @typedef {{ encoding: string, label: string, names: string[] }} Encoding
 */

/**
 * @param {{ id: string, gallery: string }} job
 * @param {() => object} common The page's own options, as they stand.
 * @param {() => void} done
 */
export function importPreview({ id, gallery }, common, done) {
  const result = h(".stack");
  const controls = h(".row.bottom");
  /** @type {Record<string, unknown>} */
  const chosen = {};
  /** @type {Map<string, HTMLElement>} */
  const offered = new Map();
  let turn = 0;

  /** @param {boolean} dry_run */
  const start = (dry_run) =>
    api("POST", `imports/${id}/start`, { gallery, json: { ...common(), ...chosen, dry_run } });

  /**
   * @param {string} label
   * @param {[string, object][]} options Each one's text, and what it sets.
   */
  function offer(label, options) {
    if (offered.has(label)) return;
    const all = [["Automatic", {}], ...options];
    const choice = select({ ...all.map(([text]) => text) }, 0);
    choice.onchange = () => {
      for (const name of options.flatMap(([, set]) => Object.keys(set))) delete chosen[name];
      Object.assign(chosen, all[choice.value][1]);
      look();
    };
    offered.set(label, field(label, choice));
    fill(controls, [...offered.values()]);
  }

  /** @param {Offers} offers */
  function offerAll({ choices = [], columns = [], tables = [] }) {
    /** @type {(option: string, values: string[]) => [string, object][]} */
    const each = (option, values) => values.map((value) => [value, { [option]: value }]);
    if (choices.length && choices[0].layout !== "table") {
      /** @type {(choice: Choice) => [string, object]} */
      const option = ({ layout, depth, examples }) => [
        `${examples.join(", ")}…`,
        { layout, depth },
      ];
      offer("The people are", choices.map(option));
    }
    if (tables.length) offer("Table", each("table", tables));
    if (columns.length) {
      const pairs = columns.slice(1).map((column, at) => `${columns[at]}+${column}`);
      offer("Person column", each("person_column", [...columns, ...pairs]));
      offer("Photo column", each("photo_column", columns));
    }
  }

  async function look() {
    const mine = ++turn;
    fill(result, loading("Checking the names against the faces…"));
    const answer = await start(true).catch((error) => ({ ...error.problem, fault: error.message }));
    if (mine !== turn) return;
    offerAll(answer);
    const go = button("Import", () => start(false).then(done), ".primary");
    const cancel = button("Cancel", () => api("DELETE", `jobs/${id}`, { gallery }).then(done));
    const body = answer.fault ? notice(answer.fault) : summary(answer);
    fill(result, body, h(".row", {}, !answer.fault && go, cancel));
  }

  look();
  return h("section.card.stack.preview", {}, h("h2", {}, "Before importing"), controls, result);
}

/** @param {Preview} preview */
function summary({ people, unassigned, notes }) {
  const made = count(people.filter((person) => person.new).length, "new person", "new people");
  const rows = people
    .slice(0, SHOWN)
    .map(({ name, display_name, files, new: fresh }) => [
      display_name ? `${display_name} (${name})` : name,
      files,
      fresh ? "New" : "Enrolled",
    ]);
  return [
    h("p", {}, `This would make ${made}.`),
    muted(notes.join(" ").replaceAll("`", "")),
    table(["Person", "Files", ""], rows),
    people.length > SHOWN && muted(`And ${people.length - SHOWN} more.`),
    unassigned.length > 0 &&
      muted(`${count(unassigned.length, "file")} will be skipped, such as ${unassigned[0]}.`),
  ];
}

/**
 * Resolves to the code page in which a zip's names read rightly, or to null.
 * @param {Encoding[]} encodings
 */
export function askEncoding(encodings) {
  const texts = encodings.map((one) => [one.encoding, `${one.names.join(", ")} (${one.label})`]);
  const choice = select(Object.fromEntries(texts), "");
  return ask({
    title: "Which names are right?",
    body: [muted("The zip does not say which encoding its names are in."), field("Names", choice)],
    action: "Use these",
    danger: false,
    submit: () => choice.value,
  });
}
