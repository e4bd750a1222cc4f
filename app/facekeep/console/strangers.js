// Known strangers: the page that lists them, and marking a face as one.
import { api, refresh } from "./api.js";
import { askName, confirmLoss } from "./dialogs.js";
import { button, empty, h, heading, personLink, toast } from "./dom.js";
import { pagedGrid } from "./people.js";
import { centre, crop } from "./photos.js";

/** @typedef {{ id: string, rival_person: string | null, created_at: string }} Stranger */

export async function strangersPage() {
  const none = empty(
    "No known strangers",
    "When Identify gives someone else's name to a face, press “Not them”.",
  );
  return [
    heading("Known strangers", "Faces that are nobody enrolled. A photo like them gets no name."),
    await pagedGrid("strangers", {}, tile, none, ".roomy"),
  ];
}

/**
 * @param {Blob} image
 * @param {object} box
 */
export async function markStranger(image, box) {
  const kept = await api("POST", "strangers", { form: { image, face: centre(box).join(",") } });
  const doubt = ` If it is ${kept.rival_person} after all, erase it under Strangers.`;
  toast(`Kept as a known stranger.${kept.warnings.length ? doubt : ""}`);
}

/** @param {string} id */
export function eraseStranger(id) {
  return confirmLoss(
    "Erase this known stranger?",
    "Its crop and embedding will be erased for good, and that person may get a name again.",
    "Erase",
    () => api("DELETE", `strangers/${id}`).then(refresh),
  );
}

/** @param {Stranger} stranger */
function tile({ id, rival_person, created_at }) {
  /** @param {string} person */
  const submit = (person) => api("PATCH", `strangers/${id}`, { json: { person } }).then(refresh);
  const text = "The face is enrolled under that name, and is no stranger any more.";
  const name = () =>
    askName({ title: "Who is this?", text, action: "Enrol", danger: false, submit });
  return h(
    ".tile",
    {},
    crop(id),
    h(
      ".stack.tight.small",
      {},
      h("strong", {}, `Added ${new Date(created_at).toLocaleDateString()}`),
      rival_person && h("span.muted", {}, "Most like ", personLink(rival_person)),
      h(
        ".row",
        {},
        button("Name", name),
        button("Erase", () => eraseStranger(id), ".danger"),
      ),
    ),
  );
}
