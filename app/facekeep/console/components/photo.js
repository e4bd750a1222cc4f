// One photo with its faces marked, and an answer for each.

import { nameless } from "../lib/messages.js";
import { faceCard } from "./face_card.js";
import { withBoxes } from "./marked_photo.js";
import { preview } from "./photos.js";

/**
 * @param {import("../lib/view.js").View} view
 * @param {Blob} image
 * @param {{ backend?: string, policy: string }} options
 * @param {(card: HTMLElement) => void} reveal
 */
export async function showPhoto(view, image, options, reveal) {
  const asked = view.api.call("POST", "identify", { form: { image, ...options, sighting: false } });
  const [photo, answer] = await Promise.all([preview(view, image), asked]);
  /** @type {{ faces: import("./face_card.js").Answer[], backend: string }} */
  const { faces, backend } = answer;
  const cards = faces.map((face, at) => faceCard(view, { photo, face, number: at + 1, backend }));
  const marks = faces.map(({ box, person, display_name, outcome }) => ({
    box,
    named: Boolean(person),
    label: display_name ?? person ?? nameless({ outcome }),
  }));
  const stage = withBoxes(photo, marks, (index) => {
    cards[index].focus({ preventScroll: true });
    reveal(cards[index]);
  });
  const boxes = stage.querySelectorAll(".box");

  /** @param {number} index */
  function mark(index) {
    view.memory.chosen = index;
    for (const [at, card] of cards.entries()) {
      for (const part of [card, boxes[at]]) part.classList.toggle("chosen", at === index);
    }
  }
  for (const [index, card] of cards.entries()) card.addEventListener("focusin", () => mark(index));
  mark(view.memory.chosen);
  return { stage, cards };
}
