// Asking for a person's name, and giving faces to whoever has it.

import { count, field, fill, h, muted, notice, select, shown } from "../lib/dom.js";
import { ask, STAY } from "./dialogs.js";
import { report } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{ name: string, display_name: string | null, faces: number, expires_at: string | null }} Person */

let fields = 0;

/**
 * A field that suggests those who are enrolled.
 * @param {View} view
 * @param {string} label
 * @param {object} [properties]
 */
export function nameField({ api }, label, properties) {
  const suggestions = h("datalist", { id: `names-${++fields}` });
  const input = h("input", {
    required: true,
    maxLength: 200,
    list: suggestions.id,
    autocomplete: "off",
    dir: "auto",
    ...properties,
  });
  input.oninput = async () => {
    const search = input.value;
    input.setCustomValidity(input.required && search && !search.trim() ? "Type a name." : "");
    /** @type {{ items: Person[] }} */
    const { items } = await api.get("people", { search, limit: 8 }).catch(() => ({ items: [] }));
    const options = items.map((one) => h("option", { value: one.name }, one.display_name));
    if (search === input.value) fill(suggestions, options);
  };
  return { input, element: h("div", {}, field(label, input), suggestions) };
}

/**
 * @param {View} view
 * @param {object} question
 * @param {string} question.title
 * @param {string} question.action
 * @param {(name: string) => unknown} question.submit
 * @param {string} [question.text]
 * @param {string} [question.value]
 * @param {boolean} [question.danger]
 */
export function askName(view, { text, value = "", submit, ...question }) {
  const { input, element } = nameField(view, "Name", { value });
  const body = [text && muted(text), element];
  return ask(view, { ...question, body, submit: () => submit(input.value.trim()) });
}

/**
 * Hands `give` the name and its `existing`. A name that nobody has may be a slip, so it asks first.
 * @param {View} view
 * @param {string} name
 * @param {(target: { person: string, existing: unknown }) => Promise<unknown>} give
 * @param {string} [owner] Who has the faces now.
 */
export async function giveTo(view, name, give, owner) {
  const person = await view.api.meant(name);
  if (person && person.name === owner) {
    throw new Error(`That is the same person as ${owner}. To change the spelling, rename them.`);
  }
  if (person) return give({ person: person.name, existing: true });
  /** @type {{ items: Person[] }} */
  const { items } = await view.api.get("people", { search: name.slice(0, 3), limit: 5 });
  const others = items.filter((one) => one.name !== owner);
  const similar = others.map((one) => shown(one.name, one.display_name)).join("; ");
  const made = await ask(view, {
    title: "Make a new person?",
    body: [h("p", {}, `Nobody is called “${name}” yet.`), similar && muted(`Similar: ${similar}.`)],
    action: "Make the person",
    submit: () => give({ person: name, existing: view.api.existing }),
  });
  return made ?? STAY;
}

/**
 * @param {View} view
 * @param {Person} person As they are now.
 * @param {Person} into
 */
export function confirmMerge(view, person, into) {
  if (person.name === into.name) throw new Error("That is the same person.");
  const [from, to] = [person, into].map((one) => shown(one.name, one.display_name));
  const text = `${to} gets ${count(person.faces, "face")}, and the name ${person.name} goes.`;
  const both = [person, into];
  const differ = person.expires_at !== into.expires_at;
  const dates = both.map(({ name, expires_at }) =>
    expires_at
      ? `${new Date(expires_at).toLocaleString()}, as for ${name}`
      : `Never, as for ${name}`,
  );
  const choice = Object.assign(select({ ...dates }, ""), { required: true, selectedIndex: -1 });
  const expiry = () => (differ ? { expires_at: both[choice.selectedIndex].expires_at } : {});
  return ask(view, {
    title: `Merge ${from} into ${to}?`,
    body: [h("p", {}, `${text} This cannot be undone.`), differ && field("Erase on", choice)],
    action: "Merge",
    danger: true,
    submit: () =>
      view.api.call("POST", "merges", {
        json: { person: person.name, into: into.name, ...expiry() },
      }),
  });
}

/**
 * The page may be old, and its faces someone else's by now.
 * @param {View} view
 * @param {string} person
 * @param {string[]} ids
 */
export async function requireOwner({ api }, person, ids) {
  const faces = await Promise.all(ids.map((id) => api.get(`faces/${id}`)));
  const moved = faces.find((face) => face.person !== person);
  if (moved) throw new Error(`That face has since gone to ${moved.person}. Reload the page.`);
}

/**
 * A name and an Enrol button, in a card. What is typed outlasts a refresh.
 * @param {View} view
 * @param {string[]} about What the card shows. It is the same card while any of that is there.
 * @param {(name: string) => Promise<unknown>} enrol
 */
export function namingForm(view, about, enrol) {
  view.memory.drafts ??= new Map();
  const { drafts } = view.memory;
  const id = about.find((one) => drafts.has(one)) ?? about[0];
  const { input, element } = nameField(view, "Name", {
    value: drafts.get(id) ?? "",
    key: `name ${id}`,
  });
  input.addEventListener("input", () => drafts.set(id, input.value));
  const fault = h("div", { hidden: true });
  const controls = h("fieldset.row.bottom", {}, element, h("button.primary", {}, "Enrol"));

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    controls.disabled = true;
    fault.hidden = true;
    await view.api
      .nameOf(input.value)
      .then(enrol)
      .catch((error) => {
        if (view.left.aborted || view.signal.aborted)
          report(`Enrolling ${input.value} failed. ${error.message}`);
        fill(fault, notice(error.message)).hidden = false;
      });
    controls.disabled = false;
  }
  return h("form.stack", { onsubmit }, controls, fault);
}
