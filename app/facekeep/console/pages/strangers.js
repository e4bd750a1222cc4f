// Known strangers: the page that lists them, and marking a face as one.
import { confirmLoss, STAY } from "../components/dialogs.js";
import { pagedGrid } from "../components/grid.js";
import { askName, giveTo } from "../components/names.js";
import { crop } from "../components/photos.js";
import { toast } from "../components/tray.js";
import { button, empty, h, heading, keyed, shown } from "../lib/dom.js";

/** @import { View } from "../lib/view.js" */

/**
 * @typedef {object} Stranger
 * @property {string} id
 * @property {string | null} rival_person
 * @property {string | null} rival_display_name
 * @property {string} created_at
 */

/** @param {View} view */
export async function strangersPage(view) {
  const none = empty(
    "No known strangers",
    "When Identify gives someone else's name to a face, press “Not them”.",
  );
  const list = { path: "strangers", none, style: ".grid.roomy" };
  return [
    heading("Known strangers", "Faces that are nobody enrolled. A photo like them gets no name."),
    await pagedGrid(view, { ...list, tile: (stranger) => tile(view, stranger) }),
  ];
}

/**
 * @param {View} view
 * @param {string} id
 */
export function eraseStranger(view, id) {
  return confirmLoss(
    view,
    "Erase this known stranger?",
    "The face will be erased for good, and that person may get someone's name again.",
    "Erase",
    () => view.api.call("DELETE", `strangers/${id}`).then(view.refresh),
  );
}

/**
 * @param {View} view
 * @param {Stranger} stranger
 */
function tile(view, { id, rival_person, rival_display_name, created_at }) {
  /** @param {string} to */
  async function submit(to) {
    const face = await giveTo(view, to, (json) =>
      view.api.call("PATCH", `strangers/${id}`, { json }),
    );
    if (face === STAY) return STAY;
    toast(`Enrolled as ${shown(face.person, face.display_name)}.`);
    view.refresh();
  }
  const text = "The face is enrolled under that name, and is no stranger any more.";
  const name = () => askName(view, { title: "Who is this?", text, action: "Enrol", submit });
  const rival =
    rival_person && keyed(`rival ${id}`, view.personLink(rival_person, rival_display_name));
  const buttons = [button("Name", name), button("Erase", () => eraseStranger(view, id), ".danger")];
  const facts = h(".stack.tight.small", {}, [
    h("strong", {}, `Added ${new Date(created_at).toLocaleDateString()}`),
    rival && h("span.muted", {}, "Most like ", rival),
    h(".row", {}, buttons),
  ]);
  return h(".tile", {}, crop(view, id), facts);
}
