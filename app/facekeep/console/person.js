// @ts-nocheck
import { api, personPath, refresh, request } from "./api.js";
import { ask, askName, confirmLoss } from "./dialogs.js";
import { button, count, empty, field, h, heading, personHref, personLink, shown, table, toast } from "./dom.js";
import { enrol, flawText } from "./enrol.js";
import { pagedGrid } from "./people.js";
import { PHOTO_TYPES, crop, onDrop, picker } from "./photos.js";

export async function personPage(signal, asked) {
  const person = await api("GET", personPath(asked));
  const { name, faces, metadata, display_name, expires_at } = person;

  async function add(files) {
    for (const file of files) await enrol(file, name, { existing: true }).catch((error) => toast(`${file.name}: ${error.message}`));
    refresh();
  }
  const rename = () => askName({
    title: `Rename ${name}`, value: name, action: "Rename",
    submit: async (to) => go(await api("PATCH", personPath(name), { json: { name: to } })),
  });
  const describe = () => {
    const shownAs = h("input", { maxLength: 200, value: display_name ?? "", dir: "auto" });
    const day = expires_at?.slice(0, 10) ?? "", expiry = h("input", { type: "date", value: day });
    const changes = () => ({ display_name: shownAs.value, ...(expiry.value !== day && { expires_at: expiry.value || null }) });
    return ask({
      title: `Details of ${name}`, action: "Save", body: [field("Display name", shownAs), field("Erase on", expiry)],
      submit: () => api("PATCH", personPath(name), { json: changes() }).then(refresh),
    });
  };
  const download = async () => {
    const href = URL.createObjectURL(await (await request("GET", `dossiers/${encodeURIComponent(name)}`)).blob());
    h("a", { href, download: "dossier.zip" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const merge = () => askName({
    title: `Merge ${name} into…`, action: "Merge", danger: true,
    text: `The other person gets their ${count(faces, "face")}, and the name ${name} goes. This cannot be undone.`,
    submit: async (into) => go(await api("POST", "merges", { json: { person: name, into } })),
  });
  const erase = () => confirmLoss(`Erase ${name}?`,
    `Their name, their metadata and ${count(faces, "face")}, with every crop and embedding, will be erased for good.`,
    "Erase", async () => {
      await api("DELETE", personPath(name));
      go(null);
    });

  onDrop(signal, ({ files }) => add([...files]));
  const details = Object.entries(metadata).map(([key, value]) => [key, JSON.stringify(value)]);
  return [
    heading(shown(name, display_name), count(faces, "face") + (expires_at ? `. To be erased on ${new Date(expires_at).toLocaleString()}` : ""),
      picker("Add photos", { accept: PHOTO_TYPES, multiple: true }, add, ".primary"),
      button("Rename", rename), button("Details", describe), button("Export", download), button("Merge", merge), button("Erase", erase, ".danger")),
    details.length > 0 && h(".card", {}, table(["Metadata", "Value"], details)),
    await pagedGrid("faces", { person: name }, (face) => faceTile(person, face),
      empty("No faces", "Add a photo, so that they can be recognised."), ".roomy"),
    h("p.muted.small", {}, "A face's h is its similarity to the nearest other person. A photo must come closer than that."),
  ];
}

/** To a person's page, or to the list. */
function go(person) {
  const before = location.hash;
  location.hash = person ? personHref(person.name) : "#/people";
  if (location.hash === before) refresh();
}

function faceTile(person, face) {
  const last = person.faces === 1 && !Object.keys(person.metadata).length && !person.display_name;
  const warning = last ? ` It is their last, so the name ${person.name} goes too.` : "";
  const move = () => askName({
    title: "Move this face to…", text: `A new name makes a new person.${warning}`, action: "Move",
    submit: async (to) => {
      const moved = await api("PATCH", `faces/${face.id}`, { json: { person: to } });
      go(last ? { name: moved.person } : person);
    },
  });
  const erase = () => confirmLoss("Erase this face?", `Its crop and embedding will be erased for good.${warning}`,
    "Erase", async () => {
      await api("DELETE", `faces/${face.id}`);
      go(last ? null : person);
    });
  return h(".tile", {}, crop(face.box && face.id),
    h(".stack.tight.small", {},
      face.threshold === null
        ? h("span.muted", {}, "No h yet: nobody else to compare with.")
        : [h("strong", {}, `h ${face.threshold.toFixed(2)}`), h("span.muted", {}, "Nearest: ", face.rival_person ? personLink(face.rival_person) : "a known stranger")],
      face.flaws.length > 0 && h("span.muted", {}, flawText(face.flaws)),
      h(".row", {}, button("Move", move), button("Erase", erase, ".danger"))));
}
