// One finding of the review, with the ways to mend or dismiss it.
import { api, refresh } from "./api.js";
import { ask, askName, confirmLoss } from "./dialogs.js";
import { button, count, h, personLink, toast } from "./dom.js";
import { crop } from "./photos.js";
import { eraseStranger } from "./strangers.js";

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
 */

const KINDS = { duplicate, mislabelled, two_people: twoPeople, known_stranger: knownStranger };

/** @param {Finding} finding */
export function findingRow(finding) {
  const { text, fixes, verdict } = KINDS[finding.kind](finding);
  const dismiss = () =>
    ask({
      title: `${verdict}?`,
      body: h("p", {}, "This finding will never be listed again."),
      action: "Dismiss",
      danger: false,
      submit: () => api("POST", "dismissals", { json: { finding: finding.id } }).then(refresh),
    });
  const similarity = h("span.muted.small", {}, `similarity ${finding.similarity.toFixed(2)}`);
  return h(
    ".row.finding",
    {},
    crop(finding.face_id),
    crop(finding.other_face_id),
    h(".stack.tight.grow", {}, h("p", {}, text), similarity),
    fixes,
    button(verdict, dismiss),
  );
}

/** @param {Finding} finding */
function duplicate({ person, display_name, other_person, other_display_name }) {
  return {
    text: [
      personLink(person, display_name),
      " and ",
      personLink(other_person, other_display_name),
      " may be one person.",
    ],
    fixes: [merge(other_person, person), merge(person, other_person)],
    verdict: "They are two people",
  };
}

/**
 * @param {string} person
 * @param {string} into
 */
function merge(person, into) {
  return button(`Keep “${into}”`, () =>
    confirmLoss(
      `Merge ${person} into ${into}?`,
      `${into} gets all the faces, and the name ${person} goes. This cannot be undone.`,
      "Merge",
      () => api("POST", "merges", { json: { person, into } }).then(refresh),
    ),
  );
}

/** @param {Finding} finding */
function mislabelled({ person, display_name, other_person, other_display_name, face_id }) {
  const move = async () => {
    await api("PATCH", `faces/${face_id}`, { json: { person: other_person, existing: true } });
    toast(`Moved to ${other_person}.`);
    refresh();
  };
  return {
    text: [
      "This face of ",
      personLink(person, display_name),
      " looks more like ",
      personLink(other_person, other_display_name),
      ".",
    ],
    fixes: [button("Move the face", move)],
    verdict: "The name is right",
  };
}

/** @param {Finding} finding */
function twoPeople({ person, display_name, face_ids }) {
  const faces = count(face_ids.length, "face");
  const split = () =>
    askName({
      title: "Who is on the left?",
      text: `They get ${faces} from ${person}.`,
      action: "Split",
      danger: false,
      /** @param {string} to */
      submit: (to) => api("POST", "splits", { json: { face_ids, person: to } }).then(refresh),
    });
  return {
    text: [personLink(person, display_name), ` may hold two people: ${faces} unlike the rest.`],
    fixes: [button("Split", split)],
    verdict: "They are one person",
  };
}

/** @param {Finding} finding */
function knownStranger({ person, display_name, other_face_id }) {
  return {
    text: [
      personLink(person, display_name),
      " is very like a known stranger, and so may often get no name.",
    ],
    fixes: [button("Erase the stranger", () => eraseStranger(other_face_id))],
    verdict: "They are two people",
  };
}
