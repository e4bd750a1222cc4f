// A photo with its faces marked. No label covers a face, and a tap goes to the nearest one.
import { h } from "../lib/dom.js";

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Box
 * @typedef {{ file: Blob, width: number, height: number, image: HTMLImageElement }} Photo
 * @typedef {{ box: Box, label?: string, named?: boolean }} Mark
 */

const REACH = 24; // pixels from a face at which a finger still means it
const GAP = 2;

/**
 * @param {DOMRect} a
 * @param {DOMRect} b
 */
const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/**
 * @param {Photo} photo
 * @param {Mark[]} marks
 * @param {(index: number) => void} choose
 */
export function withBoxes(photo, marks, choose) {
  /** @type {(part: number, whole: number) => string} */
  const share = (part, whole) => `${(100 * part) / whole}%`;
  const texts = marks.map(({ label }, index) => [
    `${index + 1} ${label ?? ""}`.trim(),
    `${index + 1}`,
  ]);
  const boxes = marks.map(({ box, named }, index) => {
    const style = {
      left: share(box.x, photo.width),
      top: share(box.y, photo.height),
      width: share(box.width, photo.width),
      height: share(box.height, photo.height),
    };
    const properties = { type: "button", style, ariaLabel: `Face ${texts[index][0]}` };
    return h(`button.box${named ? ".named" : ""}`, { ...properties, key: `box ${index}` });
  });
  const labels = marks.map(({ named }) =>
    h(`span.label${named ? ".named" : ""}`, { ariaHidden: "true" }),
  );
  const frame = h(".photo", {}, photo.image, boxes, labels);
  frame.style.setProperty("--aspect", photo.width / photo.height);
  frame.onclick = (/** @type {MouseEvent} */ event) => {
    const byKeyboard = event.detail === 0;
    const index = byKeyboard ? boxes.indexOf(event.target) : nearest(boxes, event);
    if (index >= 0) choose(index);
  };
  new ResizeObserver(() => placeLabels(frame, boxes, labels, texts)).observe(frame);
  return frame;
}

/**
 * The box that the point is in, or else within reach of; of several, the one centred nearest.
 * @param {HTMLElement[]} boxes
 * @param {MouseEvent} point
 */
function nearest(boxes, { clientX: x, clientY: y }) {
  const distances = boxes.map((box, index) => {
    const { left, right, top, bottom } = box.getBoundingClientRect();
    const outside = Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
    return { index, outside, off: Math.hypot(x - (left + right) / 2, y - (top + bottom) / 2) };
  });
  const [best] = distances.sort((a, b) => a.outside - b.outside || a.off - b.off);
  return best?.outside <= REACH ? best.index : -1;
}

/**
 * Gives each face the longest of its texts that has room beside it, or none.
 * @param {HTMLElement} frame
 * @param {HTMLElement[]} boxes
 * @param {HTMLElement[]} labels
 * @param {string[][]} texts
 */
function placeLabels(frame, boxes, labels, texts) {
  const whole = frame.getBoundingClientRect();
  const taken = boxes.map((box) => box.getBoundingClientRect());
  labels.forEach((label, index) => {
    label.hidden = false;
    label.hidden = !texts[index].some((text) => {
      label.textContent = text;
      const free = spots(taken[index], label.getBoundingClientRect(), whole).find(
        (spot) => !taken.some((other) => overlap(spot, other)),
      );
      if (!free) return false;
      taken.push(free);
      label.style.translate = `${free.left - whole.left}px ${free.top - whole.top}px`;
      return true;
    });
  });
}

/**
 * Below, above, right and left of a face, each moved inside the photo.
 * @param {DOMRect} face
 * @param {DOMRect} label
 * @param {DOMRect} whole
 */
function spots(face, { width, height }, whole) {
  const centred = (face.left + face.right - width) / 2;
  const corners = [
    [centred, face.bottom + GAP],
    [centred, face.top - GAP - height],
    [face.right + GAP, face.top],
    [face.left - GAP - width, face.top],
  ];
  return corners.map(([x, y]) => {
    const left = Math.max(whole.left, Math.min(x, whole.right - width));
    const top = Math.max(whole.top, Math.min(y, whole.bottom - height));
    return new DOMRect(left, top, width, height);
  });
}
