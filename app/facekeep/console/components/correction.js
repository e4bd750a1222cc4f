// Mending a wrong name where it comes from: a stored face, the person's name, or a look-alike.
import { personPath } from "../lib/client.js";
import { field, figure, h, muted, option, shown } from "../lib/dom.js";
import { ask, STAY } from "./dialogs.js";
import { enrol, eraseCopy } from "./enrol.js";
import { keepAsStranger } from "./known_stranger.js";
import { confirmMerge, giveTo, nameField, requireOwner } from "./names.js";
import { centre, crop, cutOut } from "./photos.js";
import { offerUndo, report, toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @import { Candidate, Seen } from "./face_card.js" */
/** @import { Person } from "./names.js" */

const MOST_FACES = 24;

/**
 * @param {View} view
 * @param {Seen} seen
 * @param {Candidate} candidate Whose name is wrong.
 * @param {"move" | "rename" | "other"} [chosen]
 */
export async function correct(view, seen, candidate, chosen) {
  const { person: name, face_id } = candidate;
  const [person, { items }] = await Promise.all([
    view.api.get(personPath(name)),
    view.api.get("faces", { person: name, limit: MOST_FACES }),
  ]);
  /** @type {string[]} The matched face first. */
  const ids = [...new Set([face_id, ...items.map((/** @type {any} */ one) => one.id)])].filter(
    Boolean,
  );
  const ticks = ids.map((value, index) =>
    h("input", { type: "checkbox", value, checked: !index, ariaLabel: `Stored face ${index + 1}` }),
  );
  const who = shown(name, person.display_name);
  const ways = {
    move: ["Move the stored face", `It was given to ${who} by mistake. Tick any others like it.`],
    rename: ["Rename the person", `All these faces are one person, who is not called ${name}.`],
    other: ["Not them", `The stored faces are right. This photo shows someone else.`],
  };
  const radios = Object.keys(ways).map((value) =>
    h("input", { type: "radio", name: "way", value, required: true, checked: value === chosen }),
  );
  const way = () => radios.find((radio) => radio.checked)?.value;
  const { input, element } = nameField(view, "The right name");
  const optional = muted(
    "Leave the name empty to keep them as a known stranger, who gets no name.",
  );
  const shownAs = h("input", { maxLength: 200, dir: "auto" });
  const display = field(`Display name, in place of “${person.display_name}” (optional)`, shownAs);
  const emptied = h("p.notice.caution", {}, `${who} would have no face left, and may be dropped.`);
  const ticked = () => ticks.filter((tick) => tick.checked).map((tick) => tick.value);
  function adapt() {
    display.hidden = way() !== "rename" || !person.display_name;
    emptied.hidden = way() !== "move" || ticked().length < person.faces;
    input.required = way() !== "other";
    optional.hidden = input.required;
    for (const tick of ticks) tick.hidden = way() !== "move" || ticks.length === 1;
  }
  adapt();

  async function submit() {
    const to = input.value.trim();
    const mend = {
      move: () => move(view, person, ticked(), to),
      rename: () => rename(view, person, to, shownAs.value.trim() || null),
      other: () => notThem(view, seen, candidate, to),
    }[/** @type {keyof typeof ways} */ (way())];
    const right = await mend();
    if (right === STAY) return STAY;
    view.refresh();
    await confirmAnswer(view, seen, right);
  }

  const [first, ...rest] = ids.map((id, at) =>
    h("label.tick", { onchange: adapt }, crop(view, id), ticks[at]),
  );
  const choices = Object.values(ways).map(([title, text], at) => option(radios[at], title, text));
  const body = [
    h(".row.top.compared", {}, [
      figure("This photo", cutOut(seen.photo, seen.face.box)),
      figure(face_id ? "The matched face" : "A stored face", first),
    ]),
    rest.length > 0 && figure(`Other faces of ${who}`, rest),
    h(".stack", { role: "radiogroup", ariaLabel: "What is wrong", onchange: adapt }, choices),
    element,
    display,
    optional,
    emptied,
  ];
  await ask(view, { title: `Correct “${who}”`, body, action: "Correct", submit });
}

/**
 * Each way resolves to the name that the photo should now get.
 * @param {View} view
 * @param {Person} person
 * @param {string[]} face_ids
 * @param {string} to
 */
async function move(view, person, face_ids, to) {
  if (!face_ids.length) throw new Error("Tick the faces to move.");
  /** @param {object} target */
  const give = async (target) => {
    await requireOwner(view, person.name, face_ids);
    return view.api.call("POST", "splits", { json: { face_ids, ...target } });
  };
  const moved = await giveTo(view, to, give, person.name);
  return moved === STAY ? STAY : moved.name;
}

/**
 * @param {View} view
 * @param {Person} person
 * @param {string} to
 * @param {string | null} display_name The old one is part of the wrong name, and so goes.
 */
async function rename(view, person, to, display_name) {
  if (to === person.name && display_name === person.display_name) {
    throw new Error("That is their name already.");
  }
  const holder = await view.api.meant(to);
  /** @type {(name: string, json: Record<string, unknown>) => Promise<Person>} */
  const change = (name, json) => view.api.call("PATCH", personPath(name), { json });
  if (!holder || holder.name === person.name) {
    return (await change(person.name, { name: to, display_name })).name;
  }
  const merged = await confirmMerge(view, person, holder);
  if (!merged) return STAY;
  return (await change(merged.name, { display_name: holder.display_name ?? display_name })).name;
}

/**
 * @param {View} view
 * @param {Seen} seen
 * @param {Candidate} wrong
 * @param {string} typed Empty for a stranger.
 */
async function notThem(view, { photo, face }, wrong, typed) {
  const [image, { box }] = [photo.file, face];
  if (!typed) {
    const photos = [{ image, face: centre(box).join(",") }];
    const stranger = await keepAsStranger(view, {
      picture: cutOut(photo, box),
      nearest: wrong,
      photos,
    });
    if (!stranger) return STAY;
    if (await eraseCopy(view, stranger)) stranger.withdrawUndo(); // it is the only copy now
    return null;
  }
  const person = await view.api.nameOf(typed);
  if (person === wrong.person) {
    throw new Error("That is the same person. To change the spelling, rename them.");
  }
  const stored = await enrol(view, { image, person, box, not: wrong.person });
  if (!stored) return STAY;
  const undo = () => view.api.call("DELETE", `faces/${stored.id}`).then(view.here.refresh);
  if (stored.created && !stored.onlyCopy)
    offerUndo(`The photo is enrolled under its new name in ${view.gallery}.`, undo);
  return stored.person;
}

/**
 * For one person who is enrolled under two names. The user says which stays.
 * @param {View} view
 * @param {Seen} seen
 * @param {Candidate[]} pair
 */
export async function mergePair(view, seen, pair) {
  const radios = pair.map(() => h("input", { type: "radio", name: "stays", required: true }));
  const names = pair.map((one) => shown(one.person, one.display_name));
  async function submit() {
    const people = await Promise.all(pair.map((one) => view.api.get(personPath(one.person))));
    const [into, person] = radios[0].checked ? people : people.toReversed();
    const merged = await confirmMerge(view, person, into);
    if (!merged) return STAY;
    view.refresh();
    await confirmAnswer(view, seen, merged.name);
  }
  const body = [
    h(
      ".row.top.compared",
      {},
      pair.map((one, at) => figure(names[at], crop(view, one.face_id))),
    ),
    h(
      ".stack",
      { role: "radiogroup", ariaLabel: "The name that stays" },
      names.map((name, at) => option(radios[at], name)),
    ),
  ];
  await ask(view, { title: "Which name stays?", body, action: "Next", submit });
}

/**
 * Claims success only once the photo really gets the right answer.
 * @param {View} view
 * @param {Seen} seen
 * @param {string | null} right
 */
async function confirmAnswer({ api }, { photo, face, backend }, right) {
  // All of the photo, since another face in it may have the name.
  const form = { image: photo.file, backend, sighting: false };
  const answer = await api.call("POST", "identify", { form }).catch(() => null);
  const [x, y] = centre(face.box);
  /** @param {Seen["face"]} other */
  const away = ({ box }) => Math.hypot(centre(box)[0] - x, centre(box)[1] - y);
  /** @type {Seen["face"][]} */
  const faces = answer?.faces ?? [];
  const person = faces.toSorted((a, b) => away(a) - away(b))[0]?.person;
  if (person === right) return toast(`Corrected. This face is now ${right ?? "unknown"}.`);
  const still = answer ? `this face gets ${person ?? "no name"}` : "it could not be checked";
  report(`The change is saved, but ${still}. Health lists what else looks wrong.`, "caution");
}
