// Many photos, sorted into people. One step enrols a group under a name.
import { count, h, muted, shown } from "../lib/dom.js";
import { explain, nameless, whyUnknown } from "../lib/messages.js";
import { DOUBTS, enrol, send } from "./enrol.js";
import { showMore } from "./grid.js";
import { namingForm } from "./names.js";
import { blobOf, pictureOf } from "./photos.js";
import { report } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @import { Answer } from "./face_card.js" */
/** @typedef {{ image: number, index: number, box: Answer["box"], flaws: string[] }} Face */
/** @typedef {Answer & { faces: Face[] }} Group */
/** @typedef {{ files: File[], backend?: string, parts: Blob[], crops: Blob[], sent: number }} Survey */

const PART_FILES = 16;
const PART_BYTES = 8 * 2 ** 20;
const FILE_BYTES = 64 * 2 ** 20;
const SHOWN = 5; // faces of a group, and so the most that naming it enrols

/**
 * The photos are sent once. After a change, only what was made of them is sent again.
 * @param {View} view
 * @param {File[]} all
 * @param {string | undefined} backend
 * @param {(text: string) => void} progress
 */
export async function showGroups(view, all, backend, progress) {
  const { api, memory } = view;
  const files = all.filter((file) => file.size <= FILE_BYTES);
  if (memory.survey?.all !== all || memory.survey.backend !== backend) {
    memory.survey = { all, files, backend, parts: [], crops: [], sent: 0 };
    memory.drafts = null;
  }
  const { survey } = memory;
  await complete(view, survey, progress);
  const answer = await api
    .call("POST", "group", { form: { part: survey.parts, backend } })
    .catch((error) => {
      if (error.problem.stale) memory.survey = null;
      throw error;
    });
  /** @type {string[]} */
  const faults = answer.skipped.map(
    (/** @type {any} */ { image, code, reason }) =>
      `${files[image].name}: ${explain({ code, detail: reason }, view.me.role)}`,
  );
  faults.push(
    ...all.filter((f) => f.size > FILE_BYTES).map((f) => `${f.name}: It is over 64 MiB.`),
  );
  const people = count(answer.groups.length, "person", "people");
  const skipped = h(
    "details",
    {},
    h("summary", {}, `${count(faults.length, "file")} skipped`),
    faults.map((text) => muted(text)),
  );
  return [
    h("h2", {}, `${people} in ${count(all.length, "photo")}`),
    faults.length > 0 && skipped,
    showMore(view, answer.groups, (group) => card(view, group, survey)),
  ];
}

/**
 * @param {View} view
 * @param {Survey} survey It keeps what has been done, if the page is left meanwhile.
 * @param {(text: string) => void} progress
 */
async function complete({ api, left, signal }, survey, progress) {
  const { files, backend } = survey;
  const stop = AbortSignal.any([left, signal]);
  while (survey.sent < files.length) {
    progress(`Looking: ${survey.sent} of ${count(files.length, "photo")}…`);
    const image = [];
    let bytes = 0;
    for (const file of files.slice(survey.sent, survey.sent + PART_FILES)) {
      if (bytes < PART_BYTES) image.push(file);
      bytes += file.size;
    }
    const form = { image, backend, crops: true };
    const { part, faces } = await api.call("POST", "group/parts", { form, signal: stop });
    stop.throwIfAborted();
    survey.parts.push(blobOf(part));
    survey.crops.push(...faces.map((/** @type {{ crop: string }} */ face) => blobOf(face.crop)));
    survey.sent += image.length;
  }
}

/**
 * @param {View} view
 * @param {Group} group
 * @param {Survey} survey
 */
function card(view, group, { files, crops }) {
  const { person, display_name, faces } = group;
  const pictures = faces.slice(0, SHOWN).map(({ index, image }) => {
    const frame = h("span.crop", { title: files[image].name });
    pictureOf(crops[index], files[image].name).then((picture) => frame.append(picture));
    return frame;
  });
  const name =
    person && view.manages ? view.personLink(person, display_name) : shown(person, display_name);
  const names = faces.map(({ image }) => files[image].name).join(", ");
  return h("article.card.stack", { tabIndex: -1, key: `group ${faces[0].index}` }, [
    h("h3", { dir: "auto" }, name ?? nameless(group)),
    h(".row", {}, pictures),
    h("details.small", {}, h("summary", {}, `In ${count(faces.length, "photo")}`), muted(names)),
    !person &&
      !["below_threshold", "empty_gallery"].includes(group.reason) &&
      muted(whyUnknown(group, view.manages)),
    !person &&
      view.manages &&
      namingForm(
        view,
        faces.map(({ index }) => `${index}`),
        (name) => enrolAll(view, group, files, name),
      ),
  ]);
}

/**
 * @param {View} view
 * @param {Group} group
 * @param {File[]} files
 * @param {string} person
 */
async function enrolAll(view, { faces }, files, person) {
  const [first, ...rest] = faces.slice(0, SHOWN).filter((face, at) => !at || !face.flaws.length);
  const best = await enrol(view, { image: files[first.image], box: first.box, person });
  if (!best) return;
  for (const { image, box } of rest) {
    const enrolment = { image: files[image], box, person: best.person, existing: true };
    await send(view, enrolment).catch((error) => {
      if (!DOUBTS.includes(error.code)) throw error;
      report(`${files[image].name} was not added to ${best.person}. ${error.message}`, "caution");
    });
  }
  view.refresh();
}
