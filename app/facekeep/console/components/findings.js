// One finding of the review, with the ways to mend or dismiss it.
import { personPath } from "../lib/client.js";
import { button, count, h, shown } from "../lib/dom.js";
import { eraseStranger } from "../pages/strangers.js";
import { ask, STAY } from "./dialogs.js";
import { askName, confirmMerge, giveTo, requireOwner } from "./names.js";
import { crop } from "./photos.js";
import { toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {keyof typeof KINDS} kind
 * @property {string} person
 * @property {string | null} display_name
 * @property {string | null} other_display_name
 * @property {string} face_id
 * @property {string[]} face_ids
 * @property {string} other_person
 * @property {string} other_face_id
 * @property {number} similarity
 *
 * @typedef {(view: View, finding: Finding) => { text: unknown[], fixes: unknown[], verdict: string }} Kind
 */

/** @type {Kind} */
function duplicate(view, { person, display_name, other_person, other_display_name }) {
  /** @type {(name: string, into: string) => HTMLElement} */
  const merge = (name, into) =>
    button(`Keep “${into}”`, async () => {
      const [from, to] = await Promise.all(
        [name, into].map((one) => view.api.get(personPath(one))),
      );
      if (await confirmMerge(view, from, to)) view.refresh();
    });
  return {
    text: [
      view.personLink(person, display_name),
      " and ",
      view.personLink(other_person, other_display_name),
      " may be one person.",
    ],
    fixes: [merge(other_person, person), merge(person, other_person)],
    verdict: "They are two people",
  };
}

/** @type {Kind} */
function mislabelled(view, { person, display_name, other_person, other_display_name, face_id }) {
  const move = async () => {
    await requireOwner(view, person, [face_id]);
    const json = { person: other_person, existing: true };
    await view.api.call("PATCH", `faces/${face_id}`, { json });
    toast(`Moved to ${shown(other_person, other_display_name)}.`);
    view.refresh();
  };
  return {
    text: [
      "This face of ",
      view.personLink(person, display_name),
      " looks more like ",
      view.personLink(other_person, other_display_name),
      ".",
    ],
    fixes: [button("Move the face", move)],
    verdict: "The name is right",
  };
}

/** @type {Kind} */
function twoPeople(view, { person, display_name, face_ids }) {
  const faces = count(face_ids.length, "face");
  /** @param {object} target */
  const give = async (target) => {
    await requireOwner(view, person, face_ids);
    return view.api.call("POST", "splits", { json: { face_ids, ...target } });
  };
  const split = () =>
    askName(view, {
      title: "Who is in the first picture?",
      text: `They get ${faces} from ${shown(person, display_name)}.`,
      action: "Split",
      submit: async (to) =>
        (await giveTo(view, to, give, person)) === STAY ? STAY : view.refresh(),
    });
  return {
    text: [view.personLink(person, display_name), ` may be two people: ${faces} unlike the rest.`],
    fixes: [button("Split", split)],
    verdict: "They are one person",
  };
}

/** @type {Kind} */
function knownStranger(view, { person, display_name, other_face_id }) {
  return {
    text: [
      view.personLink(person, display_name),
      " is very like a known stranger, and so may often get no name.",
    ],
    fixes: [button("Erase the stranger", () => eraseStranger(view, other_face_id))],
    verdict: "They are two people",
  };
}

const KINDS = { duplicate, mislabelled, two_people: twoPeople, known_stranger: knownStranger };

/**
 * @param {View} view
 * @param {Finding} finding
 */
export function findingRow(view, finding) {
  const { text, fixes, verdict } = KINDS[finding.kind](view, finding);
  const json = { finding: finding.id };
  const dismiss = () =>
    ask(view, {
      title: `${verdict}?`,
      body: h("p", {}, "This finding will never be listed again."),
      action: "Dismiss",
      submit: () => view.api.call("POST", "dismissals", { json }).then(view.refresh),
    });
  const similarity = h("span.muted.small", {}, `similarity ${finding.similarity.toFixed(2)}`);
  return h(".row.finding", {}, [
    crop(view, finding.face_id),
    crop(view, finding.other_face_id),
    h(".stack.tight.grow", {}, h("p", {}, text), similarity),
    ...fixes,
    button(verdict, dismiss),
  ]);
}
