// The answer for one face: who it is or why nobody, and what can be done about that.
import { personPath } from "../lib/client.js";
import { button, h, keyed, muted, percent, shown } from "../lib/dom.js";
import { nameless, whyUnknown } from "../lib/messages.js";
import { correct, mergePair } from "./correction.js";
import { ask, STAY } from "./dialogs.js";
import { enrol } from "./enrol.js";
import { askName } from "./names.js";
import { blobOf, centre, crop, cutOut, imageOf, pictureOf } from "./photos.js";

/** @import { View } from "../lib/view.js" */
/** @import { Box, Photo } from "./marked_photo.js" */

/**
 * @typedef {object} Candidate
 * @property {string} person
 * @property {string | null} display_name
 * @property {number} similarity
 * @property {string | null} face_id Null from the rsc backend, which ranks people, not faces.
 *
 * @typedef {object} Answer
 * @property {Box} box
 * @property {string | null} person
 * @property {string | null} display_name
 * @property {string} outcome
 * @property {string} reason
 * @property {boolean | null} [active]
 * @property {string[]} flaws
 * @property {number | null} score
 * @property {number} threshold
 * @property {number | null} confidence
 * @property {Candidate[]} candidates
 *
 * @typedef {{ photo: Photo, face: Answer, number: number, backend: string, caption?: string }} Seen
 */

/**
 * @param {View} view
 * @param {Seen} seen
 */
export function faceCard(view, seen) {
  const { photo, face, number } = seen;
  const title = h(".stack.tight.grow", {}, [
    h("span.muted.small", {}, seen.caption ?? `Face ${number}`),
    h("h2", { dir: "auto" }, shown(face.person, face.display_name) ?? nameless(face)),
  ]);
  const badge = face.person
    ? h("span.badge", {}, face.active === false ? "Recognised, inactive" : "Recognised")
    : h("span.badge.caution", {}, "No name");
  return h("article.card.stack", { tabIndex: -1, key: `face ${number}` }, [
    h(".row", {}, cutOut(photo, face.box), title, badge),
    ...explanation(view, face, `face ${number}`),
    view.manages && h(".row", {}, actions(view, seen)),
  ]);
}

/**
 * For a face that comes with its own crop, which then stands for the photo.
 * @param {View} view
 * @param {Answer} answer
 * @param {string} base64
 * @param {Omit<Seen, "photo" | "face">} rest
 */
export async function cropCard(view, answer, base64, rest) {
  const file = blobOf(base64);
  const image = await pictureOf(file);
  const side = image.naturalWidth;
  const box = { x: side / 4, y: side / 4, width: side / 2, height: side / 2 };
  const photo = { file, image, width: side, height: side };
  return faceCard(view, { ...rest, photo, face: { ...answer, box } });
}

/**
 * @param {View} view
 * @param {Answer} face
 * @param {string} key
 */
function explanation(view, face, key) {
  const { person, confidence, score, candidates } = face;
  const rarity = confidence !== null && percent(Math.max(1 - confidence, 0.0001));
  const why = person
    ? rarity && `At most ${rarity} of strangers would score this high.`
    : whyUnknown(face, view.manages);
  const nearest = candidates.map((one) => keyed(`${key} ${one.person}`, candidate(view, one)));
  return [
    why && muted(why),
    score !== null && face.reason !== "poor_quality" && meter(score, face.threshold),
    nearest.length > 0 &&
      h(".candidates.small", { role: "group", ariaLabel: "Nearest people" }, nearest),
  ];
}

/**
 * @param {View} view
 * @param {Seen} seen
 */
function actions(view, seen) {
  const { photo, face, number } = seen;
  /** @param {string} person */
  const submit = async (person) =>
    (await enrol(view, { image: photo.file, person: await view.api.nameOf(person), box: face.box }))
      ? view.refresh()
      : STAY;
  const name = () => askName(view, { title: "Enrol this face", action: "Enrol", submit });
  const matched = face.person || face.reason === "ambiguous";
  const [first] = face.candidates;
  const pair = face.reason === "ambiguous" ? face.candidates.slice(0, 2) : [];
  const buttons = [
    pair.length === 2 && button("They are one person", () => mergePair(view, seen, pair)),
    ...pair.map((one) =>
      button(`Correct ${shown(one.person, one.display_name)}`, () => correct(view, seen, one)),
    ),
    face.person && button("Correct the name", () => correct(view, seen, first)),
    face.person && button("Not them", () => correct(view, seen, first, "other")),
    !face.person && button("Enrol this face", name, matched ? "" : ".primary"),
    seen.backend === "rsc" && button("Show alignment", () => showAlignment(view, seen)),
  ];
  // They share the card's key, since a change replaces one with another.
  return buttons.filter(Boolean).map((one) => keyed(`face ${number}`, one));
}

/**
 * @param {number} score
 * @param {number} threshold
 */
function meter(score, threshold) {
  const end = Math.max(2 * threshold, 1.05 * score, 0.1);
  /** @param {number} value */
  const at = (value) => `${(100 * Math.max(0, value)) / end}%`;
  const marks = [
    h("i", { style: { width: at(score) } }),
    h("b", { style: { left: at(threshold) } }),
  ];
  return h(".stack.tight", {}, [
    h(`.meter${score >= threshold ? ".passed" : ""}`, {}, marks),
    h("p.muted.small", {}, `Scored ${score.toFixed(2)}, and needed ${threshold.toFixed(2)}`),
  ]);
}

/**
 * @param {View} view
 * @param {Candidate} candidate
 */
function candidate(view, { person, display_name, similarity, face_id }) {
  const picture = view.manages && crop(view, face_id);
  if (picture && !face_id) {
    view.api.get(personPath(person)).then(
      ({ cover_face_id }) => picture.replaceWith(crop(view, cover_face_id)),
      () => {},
    );
  }
  return h("a.stack.tight", view.manages ? { href: view.href("people", person) } : {}, [
    picture,
    h("span", { dir: "auto" }, shown(person, display_name)),
    h("span.muted", {}, `similarity ${similarity.toFixed(2)}`),
  ]);
}

/**
 * @param {View} view
 * @param {Seen} seen
 */
async function showAlignment(view, { photo, face }) {
  const form = { image: photo.file, face: centre(face.box).join(",") };
  const response = await view.api.request("POST", "alignment", { form });
  const picture = await imageOf(response, "Landmarks, mesh, warped face, final crop and weights");
  picture.className = "wide";
  await ask(view, { title: "How the face was aligned", body: h(".scroll", {}, picture) });
}
