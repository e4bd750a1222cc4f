// Enrolling one face, and asking the user wherever the service has doubts.

import { figure, h, muted, shown } from "../lib/dom.js";
import { flawText } from "../lib/messages.js";
import { ask, confirmLoss } from "./dialogs.js";
import { withBoxes } from "./marked_photo.js";
import { centre, crop, cutOut, preview } from "./photos.js";
import { report, toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @import { Box } from "./marked_photo.js" */

/**
 * @typedef {object} Enrolment
 * @property {Blob} image
 * @property {string} person
 * @property {Box} [box]
 * @property {boolean} [existing] The person must still be there.
 * @property {boolean} [force]
 * @property {string} [not] Someone whom the user has just said that it is not.
 *
 * @typedef {{ threshold: number, rival_face_id: string, rival_person: string | null }} Stored
 * @typedef {Stored & { id: string, person: string, display_name: string | null, warnings: string[], created: boolean }} Enrolled
 */

/** Refusals that the user can settle. */
export const DOUBTS = ["several_faces", "poor_quality", "look_alike", "unlike_person"];
const SAME_PHOTO = 0.98; // two photos of one person are seldom over 0.9 alike

/**
 * One try, with no questions.
 * @param {View} view
 * @param {Enrolment} enrolment
 * @returns {Promise<Enrolled>}
 */
export async function send({ api }, { image, person, force, box, existing }) {
  const form = {
    image,
    person,
    force,
    existing: existing || api.existing,
    face: box && centre(box).join(","),
  };
  const response = await api.request("POST", "faces", { form });
  return { ...(await response.json()), created: response.status === 201 };
}

/**
 * Resolves to the face once the user has been told of it, or to null if they give up.
 * @param {View} view
 * @param {Enrolment} enrolment
 */
export async function enrol(view, enrolment) {
  const face = await insist(view, enrolment);
  if (!face) return null;
  const name = shown(face.person, face.display_name);
  toast(face.created ? `Enrolled as ${name}.` : `${name} already has this photo. Nothing changed.`);
  if (face.warnings.includes("known_stranger")) await meetStranger(view, face);
  const onlyCopy = face.rival_person !== face.person && (await eraseCopy(view, face));
  return { ...face, onlyCopy };
}

/**
 * @param {View} view
 * @param {Enrolment} enrolment
 * @returns {Promise<Enrolled | null>}
 */
async function insist(view, enrolment) {
  try {
    return await send(view, enrolment);
  } catch (/** @type {any} */ error) {
    if (!DOUBTS.includes(error.code) || view.left.aborted) throw error;
    if (error.code !== "several_faces") return overrule(view, enrolment, error.problem);
    const box = await chooseFace(view, enrolment, error.problem.boxes);
    return box && insist(view, { ...enrolment, box });
  }
}

/** @typedef {{ flaws?: string[], look_alike?: string | null, unlike_person?: boolean }} Doubts */

/**
 * @param {Doubts} doubts
 * @param {string} person
 */
export function doubtTexts({ flaws, look_alike, unlike_person }, person) {
  const texts = [
    look_alike && `This face looks very much like ${look_alike}, who is already enrolled.`,
    unlike_person && `It is unlike the other faces of ${person}.`,
    flaws && flawText(flaws),
  ];
  return texts.filter(Boolean);
}

/**
 * "Anyway" overrides every doubt, so all of them are shown.
 * @param {View} view
 * @param {Enrolment} enrolment
 * @param {Doubts} doubts
 */
async function overrule(view, enrolment, doubts) {
  const other = doubts.look_alike && (await view.api.findPerson(doubts.look_alike));
  const name = other && shown(other.name, other.display_name);
  const texts = doubtTexts({ ...doubts, look_alike: name }, enrolment.person);
  const advice = other
    ? "One person under two names gets neither, until you merge them."
    : doubts.unlike_person
      ? "If they are namesakes, give this one a name of their own, such as a number."
      : "A better photo would serve better.";
  const listed = texts.map((text) => h("p", {}, text));
  const forced = { ...enrolment, force: true };
  const instead = () => send(view, { ...forced, person: other.name, existing: true });
  const photo = await preview(view, enrolment.image);
  const own = enrolment.box ? cutOut(photo, enrolment.box) : h("span.crop.whole", {}, photo.image);
  const pictures = [
    figure("This photo", own),
    other && figure(name, crop(view, other.cover_face_id)),
  ];
  return ask(view, {
    title: `Enrol as ${enrolment.person}?`,
    body: [h(".row.top.compared", {}, pictures), ...listed, muted(advice)],
    others: other && other.name !== enrolment.not ? { [`Add to ${name}`]: instead } : {},
    action: "Enrol anyway",
    danger: Boolean(other || doubts.unlike_person),
    submit: () => send(view, forced),
  });
}

/**
 * @param {View} view
 * @param {Enrolment} enrolment
 * @param {Box[]} boxes
 * @returns {Promise<Box | null>}
 */
async function chooseFace(view, { image, person }, boxes) {
  /** @type {Box | null} */
  let chosen = null;
  const marks = boxes.map((box) => ({ box }));
  const photo = withBoxes(await preview(view, image), marks, (index) => {
    chosen = boxes[index];
    photo.closest("dialog").close();
  });
  const body = h(".stack.wide", {}, muted("Choose their face."), photo);
  await ask(view, { title: `Which one is ${person}?`, body });
  return chosen;
}

/**
 * A known stranger who is really this person would keep their name from being given.
 * @param {View} view
 * @param {Enrolled} face
 */
async function meetStranger(view, { person, rival_face_id, threshold }) {
  const text = `${person} is very like a known stranger, and so may often get no name.`;
  const path = `strangers/${rival_face_id}`;
  const settled = await ask(view, {
    title: `Is this ${person} too?`,
    body: h(".row.top", {}, crop(view, rival_face_id), h("p.grow", {}, text)),
    action: "Yes, no stranger",
    submit: () =>
      threshold >= SAME_PHOTO
        ? view.api.call("DELETE", path)
        : view.api.call("PATCH", path, { json: { person, existing: true } }),
  });
  if (!settled) report(`${text} See the Strangers page.`, "caution");
}

/**
 * After a photo has been stored as someone else, offers to erase its copy under the old name.
 * Resolves to whether that was done.
 * @param {View} view
 * @param {Stored} stored
 */
export async function eraseCopy(view, { threshold, rival_face_id, rival_person }) {
  if (!rival_person || threshold < SAME_PHOTO) return false;
  const last = (await view.api.findPerson(rival_person))?.faces === 1;
  const text = [
    `This very photo is also stored as ${rival_person}, under whose name it does not belong.`,
    last ? `It is their only face, so nobody would be recognised as ${rival_person}.` : "",
  ];
  const erase = () => view.api.call("DELETE", `faces/${rival_face_id}`);
  const title = `Erase the copy under ${rival_person}?`;
  return Boolean(await confirmLoss(view, title, text, "Erase the copy", erase));
}
