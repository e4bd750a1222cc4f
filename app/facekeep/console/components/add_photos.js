// Adding several photos to one person. It goes on when the page is left, and so asks nothing unbidden.
import { button, count, fill, h } from "../lib/dom.js";
import { DOUBTS, doubtTexts, enrol, send } from "./enrol.js";
import { report, Task, toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @import { Enrolment } from "./enrol.js" */

const ABOUT_THE_FILE = ["bad_image", "no_face", "too_large", "too_many_faces"];

/** @param {View} view */
const announce = ({ gallery }) => dispatchEvent(new CustomEvent("faces", { detail: gallery }));

/**
 * @param {View} view
 * @param {string} person
 * @param {File[]} files
 */
export async function addPhotos(view, person, files) {
  const task = new Task(`Adding ${count(files.length, "photo")} to ${person} in ${view.gallery}`);
  const tally = { added: 0, "already there": 0, "to decide": 0, "given to others": 0, refused: 0 };
  const summary = () =>
    Object.entries(tally)
      .filter(([what, n]) => n || what === "added")
      .map(([what, n]) => `${n} ${what}`)
      .join(", ");
  /** @type {HTMLElement | undefined} */
  let decide;

  /** @param {File} file */
  async function add(file) {
    const enrolment = { image: file, person, existing: true };
    try {
      const face = await send(view, enrolment);
      tally[face.created ? "added" : "already there"]++;
      if (face.warnings.includes("known_stranger")) {
        task.note(`${file.name}: It is very like a known stranger. See the Strangers page.`);
      }
    } catch (/** @type {any} */ error) {
      if (DOUBTS.includes(error.code)) {
        tally["to decide"]++;
        const why = doubtTexts(error.problem, person).join(" ") || error.message;
        decide = button("Decide", () => settle(enrolment, note));
        const note = task.note(h("span.grow", {}, `${file.name}: ${why}`), decide);
      } else if (ABOUT_THE_FILE.includes(error.code)) {
        tally.refused++;
        task.note(`${file.name}: ${error.message}`);
      } else throw error;
    }
  }

  /**
   * @param {Enrolment} enrolment
   * @param {HTMLElement} note
   */
  async function settle(enrolment, note) {
    const face = await enrol(view.here, enrolment);
    if (!face) return;
    tally["to decide"]--;
    tally[face.person !== person ? "given to others" : face.created ? "added" : "already there"]++;
    fill(note).remove();
    if (ended === "whole") task.finish(`${summary()}.`);
    if (ended === "whole" && !task.hasNotes) task.dismiss();
    announce(view);
  }

  let ended = "";
  let done = 0;
  try {
    for (; done < files.length && !task.stopped; done++) {
      task.progress(`${done} of ${files.length}`, done / files.length);
      await add(files[done]);
    }
    ended = done === files.length ? "whole" : "early";
    const rest = ended === "early" ? ` Stopped with ${files.length - done} not sent.` : "";
    task.finish(`${summary()}.${rest}`);
  } catch (/** @type {any} */ error) {
    const gone = `${person} is no longer there: they have been erased, renamed or merged.`;
    const why = error.code === "not_found" ? gone : error.message;
    task.fail(`Stopped at ${files[done].name}, photo ${done + 1} of ${files.length}. ${why}`);
  }
  announce(view);
  if (files.length > 1 || ended !== "whole" || view.left.aborted) return;
  decide?.click();
  if (task.hasNotes) return;
  task.dismiss();
  if (tally.added) toast(`Added to ${person}.`);
  else report(`${person} already has this photo. Nothing changed.`, "caution");
}

/**
 * Draws the page again when photos have been added to its gallery.
 * @param {View} view
 */
export function refreshOnNewFaces(view) {
  /** @param {any} event */
  const listener = ({ detail }) => detail === view.gallery && view.refresh();
  addEventListener("faces", listener, { signal: view.signal });
}
