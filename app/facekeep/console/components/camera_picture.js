// What a camera sees, with a box and a name on each face.
import { fill, h, muted, notice } from "../lib/dom.js";
import { nameless } from "../lib/messages.js";

/**
 * @typedef {import("./marked_photo.js").Box} Box
 * @typedef {{ box: Box, person: string | null, display_name: string | null, outcome: string, flaws: string[] }} Face
 * @typedef {{ image: string, width: number, height: number, faces: Face[] }} Picture
 */

export const TOO_SMALL =
  "Faces are too small to be named here. Use the camera's main stream, zoom in, or move it closer.";

/** @param {Face} face */
const label = (face) => face.display_name ?? face.person ?? nameless(face);

/** @param {Box} area In shares of the picture. */
export const placed = ({ x, y, width, height }) => ({
  left: `${100 * x}%`,
  top: `${100 * y}%`,
  width: `${100 * width}%`,
  height: `${100 * height}%`,
});

export class CameraPicture {
  canvas = h("canvas", { role: "img", ariaLabel: "The camera's picture" });
  faces = h(".layer");
  frame = h(".photo.camera", { hidden: true }, this.canvas, this.faces);
  words = h(".stack.tight");
  element = h(".stack", {}, this.frame, this.words);

  /** @param {Picture} picture */
  async show({ image, width, height, faces }) {
    const bytes = Uint8Array.from(atob(image), (character) => character.charCodeAt(0));
    const bitmap = await createImageBitmap(new Blob([bytes]));
    Object.assign(this.canvas, { width, height }).getContext("2d").drawImage(bitmap, 0, 0);
    bitmap.close();
    this.frame.style.setProperty("--aspect", width / height);
    this.frame.hidden = false;
    this.frame.classList.remove("stale");
    const boxes = faces.map((face) => {
      const { box } = face;
      const named = face.person ? ".named" : "";
      const style = placed({
        x: box.x / width,
        y: box.y / height,
        width: box.width / width,
        height: box.height / height,
      });
      return h(`.box${named}`, { style }, h(`span.label${named}`, { dir: "auto" }, label(face)));
    });
    fill(this.faces, boxes);
    const small = faces.some(({ person, flaws }) => !person && flaws.includes("too_small"));
    const seen = faces.length ? `In view: ${faces.map(label).join(", ")}.` : "Nobody is in view.";
    fill(
      this.words,
      muted(`${width}×${height}. ${seen}`),
      small && h("p.notice.caution", {}, TOO_SMALL),
    );
  }

  /** @param {string} message */
  fail(message) {
    this.frame.classList.add("stale");
    fill(this.faces);
    if (this.words.textContent !== message) fill(this.words, notice(message));
  }
}
