// Shows whom a held import would make, and lets its owner change how it is read.
import {
  button,
  count,
  field,
  fill,
  h,
  loading,
  muted,
  notice,
  select,
  table,
} from "../lib/dom.js";
import { plain } from "../lib/messages.js";
import { confirmLoss } from "./dialogs.js";

const SHOWN = 200;
const CODE_PAGES = {
  cp1252: "Western European",
  cp1250: "Central European",
  cp1251: "Cyrillic",
  cp1253: "Greek",
  cp1254: "Turkish",
  cp1255: "Hebrew",
  cp1256: "Arabic",
  cp932: "Japanese",
  gbk: "Simplified Chinese",
  big5: "Traditional Chinese",
  cp949: "Korean",
};

/**
 * @typedef {{ layout: string, depth: number | null, description: string, examples: string[] }} Choice
 * @typedef {{ name: string, display_name: string | null, files: number, new: boolean }} Expected
 * @typedef {{ people: Expected[], skipped: { path: string, reason: string }[], notes: string[] }} Preview
 * @typedef {{ choices?: Choice[], columns?: string[], tables?: string[], notes?: string[], detail?: string }} Offers
 */

/**
 * @param {import("../lib/view.js").View} view
 * @param {{ id: string, total: number, created_at: string }} job
 * @param {() => object} common The page's own options, as they stand.
 * @param {() => void} done
 */
export function importPreview(view, { id, total, created_at }, common, done) {
  const { api, memory } = view;
  const result = h(".stack");
  const controls = h(".row.bottom");
  memory[id] ??= { chosen: {}, offers: {} };
  /** @type {{ chosen: Record<string, unknown>, offers: Record<string, [[string, object][], number]> }} */
  const { chosen, offers } = memory[id];
  /** @type {Map<string, HTMLElement>} */
  const offered = new Map();
  let turn = 0;

  /** @param {boolean} dry_run */
  const start = (dry_run) =>
    api.call("POST", `imports/${id}/start`, { json: { ...common(), ...chosen, dry_run } });

  /**
   * @param {string} label
   * @param {[string, object][]} options Each one's text, and what it sets.
   */
  function offer(label, options) {
    if (offered.has(label)) return;
    const all = [["Automatic", {}], ...options];
    const choice = select({ ...all.map(([text]) => text) }, offers[label]?.[1] ?? 0);
    choice.onchange = () => {
      offers[label] = [options, choice.value];
      for (const name of options.flatMap(([, set]) => Object.keys(set))) delete chosen[name];
      Object.assign(chosen, all[choice.value][1]);
      look();
    };
    offered.set(label, field(label, choice));
    fill(controls, [...offered.values()]);
  }

  /** @param {Offers} offers */
  function offerAll({ choices = [], columns = [], tables = [], notes = [], detail = "" }) {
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
    if (notes.some((note) => note.includes("`encoding`"))) {
      const pages = Object.entries(CODE_PAGES);
      offer(
        "Letters",
        pages.map(([encoding, text]) => [text, { encoding }]),
      );
    }
    if (detail.includes("`force`")) {
      offer("Doubtful and poor faces", [["Enrol them anyway", { force: true }]]);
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
    /** Once either is sent, the other must not be. @param {() => Promise<unknown>} request */
    const alone = (request) => () => {
      buttons.disabled = true;
      return request()
        .then(done)
        .finally(() => {
          buttons.disabled = false;
        });
    };
    const go = button(
      "Import",
      alone(() => start(false)),
      ".primary",
    );
    const cancel = button("Cancel the import", () =>
      confirmLoss(
        view,
        "Cancel this import?",
        "The uploaded files are dropped. Nobody has been enrolled from them.",
        "Cancel the import",
        alone(() => api.call("DELETE", `jobs/${id}`)),
      ),
    );
    const advice = offered.size ? " Say above how to read the files." : "";
    const body = answer.fault ? notice(answer.fault + advice) : summary(answer);
    const buttons = h("fieldset.row", {}, !answer.fault && go, cancel);
    fill(result, body, buttons);
  }

  for (const [label, [options]] of Object.entries(offers)) offer(label, options);
  look();
  const when = new Date(created_at).toLocaleTimeString();
  const title = h("h2", {}, `Before importing the ${count(total, "file")} sent at ${when}`);
  return h("section.card.stack.preview", {}, title, controls, result);
}

/** @param {Preview} preview */
function summary({ people, skipped, notes }) {
  const made = count(people.filter((person) => person.new).length, "new person", "new people");
  const rows = people
    .slice(0, SHOWN)
    .map(({ name, display_name, files, new: fresh }) => [
      display_name ? `${display_name} (${name})` : name,
      files || "Needs a photo",
      fresh ? "New" : "Enrolled",
    ]);
  return [
    h("p", {}, `This would make ${made}.`),
    muted(plain(notes.join(" "))),
    table(["Person", "Files", "Status"], rows),
    people.length > SHOWN && muted(`And ${people.length - SHOWN} more.`),
    skipped.length > 0 &&
      muted(
        `${count(skipped.length, "file")} will be skipped, such as ${skipped[0].path}. `,
        plain(skipped[0].reason),
      ),
  ];
}
