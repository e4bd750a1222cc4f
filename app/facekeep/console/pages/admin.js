// @ts-nocheck
import { ask, confirmLoss } from "../components/dialogs.js";
import { button, count, field, h, heading, muted, percent, section, select, table } from "../lib/dom.js";
import { keyName, keysSection } from "../components/keys.js";
import { toast } from "../components/tray.js";
import { BACKENDS } from "../lib/messages.js";

export async function adminPage(view) {
  const [galleries, keys] = await Promise.all(["galleries", "keys"].map(async (path) => (await view.api.unscoped.get(path)).items));
  return [
    heading("Galleries and keys", "Galleries keep people apart. Keys decide who may reach them."),
    section("Galleries", button("New gallery", () => newGallery(view), ".primary"), galleries.length
      ? table(["Name", "People", "Faces", "Backend", "Stranger rate", ""], galleries.map((gallery) => galleryRow(view, gallery)))
      : muted("The default gallery appears with its first face.")),
    keysSection(view, keys),
  ];
}

function galleryRow(view, { name, people, faces, backend, stranger_rate }) {
  return [name, people, faces, BACKENDS[backend], percent(stranger_rate), button("Erase", () => erase(view, name), ".danger")];
}

async function erase(view, name) {
  const api = view.api.unscoped;
  const [{ people, faces, strangers }, { items }] = await Promise.all([api.get(`galleries/${name}`), api.get("keys")]);
  const keys = items.filter(({ galleries }) => galleries.includes(name));
  const listed = (only) => keys.filter(({ galleries }) => (galleries.length === 1) === only).map(keyName).join(", ");
  const text = [
    `${count(people, "person", "people")}, ${count(faces, "face")} and ${count(strangers, "known stranger")} will be erased for good, with its log, cameras and alerts.`,
    listed(true) && `These keys will stop working: ${listed(true)}.`,
    listed(false) && `These keys will keep only their other galleries: ${listed(false)}.`,
    !keys.length && "No key is tied to it.",
  ];
  await confirmLoss(view, `Erase ${name}?`, text, "Erase", async () => {
    await api.call("DELETE", `galleries/${name}`);
    toast(`The gallery ${name} has been erased.`);
    view.refresh();
  });
}

function newGallery(view) {
  const name = h("input", { required: true, maxLength: 64, pattern: "[A-Za-z0-9][\\w.\\-]*", autocapitalize: "off" });
  const backend = select(view.backends, view.me.backends[0]);
  return ask(view, {
    title: "New gallery", action: "Create",
    body: [field("Name", name), muted("Letters, digits, _ . and -, with no spaces."), field("Backend", backend),
      muted("If in doubt, keep this one. A gallery can be moved to another later.")],
    submit: () => view.api.unscoped.call("POST", "galleries", { json: { name: name.value, backend: backend.value } }).then(view.refresh),
  });
}
