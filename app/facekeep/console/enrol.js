// @ts-nocheck
import { api } from "./api.js";
import { ask } from "./dialogs.js";
import { h, muted, toast } from "./dom.js";
import { centre, preview, withBoxes } from "./photos.js";

export const FLAWS = {
  too_small: "too small", blurred: "blurred", too_dark: "too dark", low_contrast: "washed out",
  blocky: "heavily compressed", turned_away: "turned away", covered: "partly covered", unclear: "hidden, or not a face",
};
export const flawText = (flaws) => `The face is ${flaws.map((flaw) => FLAWS[flaw]).join(" and ")}.`;

/** Enrols a face, asking the user wherever the service has doubts. Null if they give up. */
export async function enrol(image, person, { box = null, force = false, existing = false } = {}) {
  try {
    const form = { image, person, force, existing, face: box && centre(box).join(",") };
    const face = await api("POST", "faces", { form });
    const doubt = face.warnings.includes("unlike_person") ? " It is unlike their other faces: check the name." : "";
    const stranger = face.warnings.includes("known_stranger") ? " It is like a known stranger: see Strangers." : "";
    toast(`Enrolled as ${face.person}.${doubt}${stranger}`);
    return face;
  } catch (error) {
    if (error.code === "several_faces") {
      const chosen = await chooseFace(image, person, error.problem.boxes);
      return chosen && enrol(image, person, { box: chosen, force, existing });
    }
    if (!["poor_quality", "look_alike", "unlike_person"].includes(error.code)) throw error;
    const text = error.code === "poor_quality"
      ? `${flawText(error.problem.flaws)} A better photo would serve better.`
      : error.code === "unlike_person"
      ? `This is plainly not the face of ${person}. If they are namesakes, give this one a name of their own, such as a number.`
      : `This face looks very much like ${error.problem.person}. If they are one person under two ` +
        "names, neither name will be given until you merge them.";
    const submit = () => enrol(image, person, { box, force: true, existing });
    return ask({ title: `Enrol as ${person}?`, body: h("p", {}, text), action: "Enrol anyway", submit });
  }
}

async function chooseFace(image, person, boxes) {
  let chosen = null;
  const marks = boxes.map((box, index) => ({
    box,
    label: `Face ${index + 1}`,
    onclick: (event) => {
      chosen = box;
      event.target.closest("dialog").close();
    },
  }));
  const body = h(".stack.wide", {}, muted("Click their face."), withBoxes(await preview(image), marks));
  await ask({ title: `Which one is ${person}?`, body });
  return chosen;
}
