// Guides a person through turning their head before the webcam, and enrols the clip.
import { count, h } from "../lib/dom.js";
import { ask } from "./dialogs.js";
import { doubtTexts } from "./enrol.js";
import { withWebcam } from "./photos.js";
import { toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */

/** @type {[string, number][]} What to do, and for how many seconds. */
const STEPS = [
  ["Look straight at the camera.", 1.5],
  ["Turn your head slowly to the left.", 2.5],
  ["Now turn it slowly to the right.", 3.5],
  ["And back to the camera.", 1.5],
];

/**
 * @param {View} view
 * @param {string} person Someone who is in the gallery.
 */
export function capture(view, person) {
  return withWebcam((/** @type {HTMLVideoElement} */ video) => {
    const step = h("p", { role: "status" }, "Sit alone before the camera, and press Start.");
    video.classList.add("mirrored");
    const submit = async () => {
      const clip = await record(/** @type {MediaStream} */ (video.srcObject), step);
      step.textContent = "Choosing the best views…";
      const face = await send(view, person, clip).finally(() => {
        step.textContent = "Press Start to try again.";
      });
      toast(`Added ${count(1 + face.further_face_ids.length, "view")} to ${person}.`);
      view.refresh();
    };
    return ask(view, { title: "Turn your head", body: [step, video], action: "Start", submit });
  });
}

/**
 * @param {MediaStream} stream
 * @param {HTMLElement} step
 */
async function record(stream, step) {
  const recorder = new MediaRecorder(stream, { videoBitsPerSecond: 5e6 });
  /** @type {Promise<Blob>} */
  const clip = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => resolve(data);
  });
  recorder.start();
  for (const [text, seconds] of STEPS) {
    step.textContent = text;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
  recorder.stop();
  return clip;
}

/**
 * @param {View} view
 * @param {string} person
 * @param {Blob} video
 * @returns {Promise<{ further_face_ids: string[] }>}
 */
async function send({ api }, person, video) {
  try {
    return await api.call("POST", "faces", { form: { video, person, existing: true } });
  } catch (/** @type {any} */ error) {
    /** @type {Record<string, string>} */
    const own = {
      several_faces: "Several people were in view. Only one may be.",
      no_face: "No face was in view.",
    };
    const doubts = doubtTexts(error.problem ?? {}, person).join(" ");
    throw new Error(own[error.code] ?? (doubts || error.message));
  }
}
