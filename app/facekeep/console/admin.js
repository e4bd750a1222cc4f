// @ts-nocheck
import { refresh, session, unscoped } from "./api.js";
import { ask, confirmLoss } from "./dialogs.js";
import { button, count, field, h, heading, muted, percent, select, table } from "./dom.js";

const ROLES = { identify: "Identify only", manage: "Manage", admin: "Admin" };

export async function adminPage() {
  const [galleries, keys] = await Promise.all(["galleries", "keys"].map(async (path) => (await unscoped("GET", path)).items));
  const section = (title, action, content) => h("section.card.stack", {}, h(".row.spread", {}, h("h2", {}, title), action), content);
  return [
    heading("Galleries and keys", "Galleries keep people apart. Keys decide who may reach them."),
    section("Galleries", button("New gallery", newGallery, ".primary"), galleries.length
      ? table(["Name", "People", "Faces", "Stranger rate", ""], galleries.map(galleryRow))
      : muted("The default gallery appears with its first face.")),
    section("Keys", button("New key", () => newKey(galleries), ".primary"), keys.length
      ? table(["Label", "Role", "Galleries", "Made", ""], keys.map(keyRow))
      : muted("There is only the admin key. Give each camera or program a key of its own.")),
  ];
}

function galleryRow({ name, people, faces, stranger_rate }) {
  const erase = () => confirmLoss(`Erase ${name}?`,
    `${count(people, "person", "people")} and ${count(faces, "face")}, with every crop and embedding, will be erased for good.`,
    "Erase", () => unscoped("DELETE", `galleries/${name}`).then(refresh));
  return [name, people, faces, percent(stranger_rate), button("Erase", erase, ".danger")];
}

function keyRow({ id, label, role, galleries, created_at }) {
  const revoke = () => confirmLoss("Revoke this key?", `Whatever uses ${label || "it"} will be refused at once.`,
    "Revoke", () => unscoped("DELETE", `keys/${id}`).then(refresh));
  return [label || id.slice(0, 8), ROLES[role], galleries.join(", ") || "All",
    new Date(created_at).toLocaleDateString(), button("Revoke", revoke, ".danger")];
}

function newGallery() {
  const name = h("input", { required: true, maxLength: 64, pattern: "[A-Za-z0-9][\\w.\\-]*" });
  return ask({
    title: "New gallery", action: "Create",
    body: [field("Name", name), muted("Letters, digits, _ . and -, with no spaces.")],
    submit: () => unscoped("POST", "galleries", { name: name.value }).then(refresh),
  });
}

async function newKey(galleries) {
  const names = [...new Set([session.gallery, ...galleries.map(({ name }) => name)])];
  const boxes = names.map((value) => h("input", { type: "checkbox", value, checked: value === session.gallery }));
  const reach = h(".row", { role: "group", ariaLabel: "Galleries" }, boxes.map((box) => h("label", {}, box, ` ${box.value}`)));
  const label = h("input", { maxLength: 200, placeholder: "Front door" });
  const role = select(ROLES, "identify", () => (reach.hidden = role.value === "admin"));
  const chosen = () => boxes.filter((box) => box.checked && !reach.hidden).map((box) => box.value);
  const made = await ask({
    title: "New key", action: "Create", body: [field("Label", label), field("Role", role), reach],
    submit: () => unscoped("POST", "keys", { label: label.value, role: role.value, galleries: chosen() }),
  });
  if (!made) return;
  const secret = h("input", { readOnly: true, value: made.key, onfocus: () => secret.select() });
  await ask({ title: "Copy the key now", body: [muted("It is never shown again."), field("Key", secret)] });
  refresh();
}
