// @ts-nocheck
import { addPhotos, refreshOnNewFaces } from "../components/add_photos.js";
import { capture } from "../components/capture.js";
import { personPath } from "../lib/client.js";
import { STAY, ask, confirmLoss } from "../components/dialogs.js";
import { button, count, download, empty, field, h, heading, keyed, muted, shown, table } from "../lib/dom.js";
import { pagedGrid } from "../components/grid.js";
import { askName, confirmMerge, giveTo, requireOwner } from "../components/names.js";
import { PHOTO_TYPES, crop, onDrop, picker } from "../components/photos.js";
import { when } from "../components/timeline.js";
import { forgetName, toast } from "../components/tray.js";
import { enrolmentText, flawText } from "../lib/messages.js";

export async function personPage(view, asked) {
  const { api } = view, person = await api.findPerson(asked);
  if (!person) {
    return empty(`Nobody here is called ${asked}`, "They may have been erased, renamed or merged. ",
      h("a", { href: view.href("people") }, "See everyone"), ".");
  }
  const { name, faces, metadata, display_name, expires_at, last_seen, active } = person, who = shown(name, display_name);
  // The page may be old, and the name someone else's by now.
  const now = async () => {
    const current = await api.get(personPath(name));
    if (current.id !== person.id) throw new Error("Someone else has this name now. Reload the page.");
    return current;
  };
  const change = (json) => now().then(() => api.call("PATCH", personPath(name), { json }));
  const add = (files) => files.length && addPhotos(view, name, files);
  const rename = () => askName(view, {
    title: `Rename ${name}`, value: name, action: "Rename",
    submit: async (to) => view.replace("people", (await change({ name: to })).name),
  });
  const describe = () => {
    const shownAs = h("input", { maxLength: 200, value: display_name ?? "", dir: "auto" });
    const day = expires_at ? localDay(new Date(expires_at)) : "", expiry = h("input", { type: "date", value: day });
    const changes = () => ({
      ...(shownAs.value !== (display_name ?? "") && { display_name: shownAs.value }),
      ...(expiry.value !== day && { expires_at: expiry.value ? new Date(`${expiry.value}T00:00`) : null }),
    });
    return ask(view, {
      title: `Details of ${name}`, action: "Save", body: [field("Display name", shownAs), field("Erase on", expiry)],
      submit: () => change(changes()).then(view.refresh),
    });
  };
  const switchActive = () => change({ active: !active }).then(view.refresh);
  const save = async () => download(await api.request("GET", `dossiers/${encodeURIComponent(name)}`), "dossier.zip");
  const merge = () => askName(view, {
    title: `Merge ${who} into…`, action: "Next", text: "For one person who has been enrolled under two names.",
    submit: async (into) => {
      const merged = await confirmMerge(view, await now(), await api.get(personPath(await api.nameOf(into))));
      return merged ? view.replace("people", merged.name) : STAY;
    },
  });
  const erase = async () => confirmLoss(view, `Erase ${who}?`,
    `Their name, their details, any sightings of them and ${count((await now()).faces, "face")} will be erased for good.`,
    "Erase", async () => {
      await now();
      await api.call("DELETE", personPath(name));
      forgetName(name);
      toast("The person has been erased.");
      view.replace("people");
    });

  onDrop(view.signal, ({ files }) => add([...files]));
  refreshOnNewFaces(view);
  const details = Object.entries(metadata).map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
  return [
    heading(who, (active ? "" : "Inactive. ") + count(faces, "face") + (last_seen ? `. Last seen ${when(last_seen)}` : "") + (expires_at ? `. To be erased on ${new Date(expires_at).toLocaleString()}` : ""),
      picker("Add photos", { accept: PHOTO_TYPES, multiple: true }, add, ".primary"),
      button("Turn your head", () => capture(view, name)),
      button("Rename", rename), button("Details", describe), button(active ? "Make inactive" : "Make active", switchActive), button("Export", save), button("Merge", merge), button("Erase", erase, ".danger")),
    faces > 0 && h("p", {}, enrolmentText(person.enrolment)),
    details.length > 0 && h(".card", {}, table(["Detail", "Value"], details)),
    await pagedGrid(view, {
      path: "faces", query: { person: name }, tile: (face) => faceTile(view, face, now), style: ".grid.roomy",
      none: empty("No faces", "Add a photo, so that they can be recognised. Three from different days serve best."),
    }),
    faces > 0 && h("p.muted.small", {}, "Each face shows who else in the gallery looks most like it. Similarity runs from about 0, " +
      "for unrelated faces, to 1 for the same photo. To get this name, a photo must be more like the face than that other person is."),
  ];
}

const localDay = (date) => new Date(date - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, 10);

function faceTile(view, face, now) {
  const { api } = view;
  const stillTheirs = () => requireOwner(view, face.person, [face.id]);
  const lastWarning = async () => {
    const { name, faces } = await now();
    return faces === 1 ? `It is their last, so the name ${name} goes too, unless more than that is recorded about them.` : "";
  };
  const move = async () => {
    const give = (json) => stillTheirs().then(() => api.call("PATCH", `faces/${face.id}`, { json }));
    return askName(view, {
      title: "Move this face to…", text: await lastWarning(), action: "Move",
      submit: async (to) => {
        const moved = await giveTo(view, to, give, face.person);
        if (moved === STAY) return STAY;
        toast(`Moved to ${shown(moved.person, moved.display_name)}.`);
        view.replace("people", await api.findPerson(face.person) ? face.person : moved.person);
      },
    });
  };
  const erase = async () =>
    confirmLoss(view, "Erase this face?", ["Its picture and all that was made from it will be erased for good.", await lastWarning()], "Erase", async () => {
      await stillTheirs();
      await api.call("DELETE", `faces/${face.id}`);
      view.replace("people", await api.findPerson(face.person) ? face.person : "");
    });
  const rival = face.rival_person ? keyed(`rival ${face.id}`, view.personLink(face.rival_person, face.rival_display_name)) : "a known stranger";
  return h(".tile", {}, crop(view, face.box && face.id),
    h(".stack.tight.small", {},
      face.threshold === null
        ? muted("Nobody else to compare with.")
        : [h("span", {}, "Looks most like ", rival), h("span.muted", {}, `similarity ${face.threshold.toFixed(2)}`)],
      face.flaws.length > 0 && h("span.muted", {}, flawText(face.flaws)),
      h(".row", {}, keyed(`move ${face.id}`, button("Move", move)), keyed(`erase ${face.id}`, button("Erase", erase, ".danger")))));
}
