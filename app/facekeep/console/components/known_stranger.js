// Keeping a face as a known stranger. On an enrolled person it would cost them their name.
import { figure, h, muted, shown } from "../lib/dom.js";
import { ask } from "./dialogs.js";
import { crop } from "./photos.js";
import { offerUndo } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @import { Candidate } from "./face_card.js" */
/** @typedef {import("./enrol.js").Stored & { warnings: string[] }} Stranger */

/**
 * Asks first, beside the most similar enrolled face, and offers undo. Null if it is declined.
 * @param {View} view
 * @param {object} face
 * @param {unknown} face.picture
 * @param {Candidate | undefined} face.nearest
 * @param {{ image: Blob, face: string }[]} face.photos
 * @param {() => Promise<unknown>} [face.check] Throws if the page is out of date.
 * @param {() => Promise<unknown>} [face.settle] As for `offerUndo`.
 * @returns {Promise<(Stranger & { withdrawUndo: () => void }) | null>}
 */
export async function keepAsStranger(view, { picture, nearest, photos, check, settle }) {
  const { api } = view;
  const who = nearest && shown(nearest.person, nearest.display_name);
  const faceId =
    nearest && (nearest.face_id ?? (await api.findPerson(nearest.person))?.cover_face_id);
  /** @type {string[]} */
  const made = [];
  async function undo() {
    while (made.length) {
      await api.call("DELETE", `strangers/${made[0]}`, { query: { undo: true } }).catch((error) => {
        if (error.code !== "not_found") throw error;
      });
      made.shift();
    }
    view.here.refresh();
  }
  async function submit() {
    /** @type {Stranger[]} */
    const kept = [];
    let withdrawUndo = () => {};
    await check?.();
    try {
      for (const photo of photos) {
        const form = { ...photo, existing: api.existing };
        const response = await api.request("POST", "strangers", { form }).catch((error) => {
          if (error.code !== "no_face" || !kept.length) throw error;
        });
        const stranger = await response?.json();
        if (stranger) kept.push(stranger);
        if (response?.status === 201) made.push(stranger.id);
      }
    } finally {
      const warning = kept.some(({ warnings }) => warnings.includes("look_alike"))
        ? " It is very like someone enrolled, who may now often get no name."
        : "";
      const text = `Kept as a known stranger in ${view.gallery}.${warning}`;
      if (made.length) withdrawUndo = offerUndo(text, undo, settle);
    }
    return { ...kept[0], withdrawUndo };
  }
  const body = [
    h(".row.top.compared", {}, [
      figure("This face", picture),
      who && figure(`Most like ${who}`, crop(view, faceId)),
    ]),
    who && h("p", {}, `If this is ${who} after all, they would often get no name from now on.`),
    muted("A known stranger is nobody enrolled. A photo like them gets no name."),
  ];
  const title = who ? `Is this someone other than ${who}?` : "Keep as a known stranger?";
  return ask(view, { title, body, action: "Keep as a stranger", danger: Boolean(who), submit });
}
