// Unknown visitors, grouped by face. One step names one, marks a stranger, or forgets them.

import { button, count, empty, h, muted, shown } from "../lib/dom.js";
import { ask } from "./dialogs.js";
import { DOUBTS, doubtTexts } from "./enrol.js";
import { showMore } from "./grid.js";
import { namingForm } from "./names.js";
import { stored } from "./photos.js";
import { when, where } from "./timeline.js";
import { toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @import { Sighting } from "./timeline.js" */

const SHOWN = 5;

/** @param {View} view */
export async function inbox(view) {
  const { items } = await view.api.get("visitors");
  if (!items.length)
    return empty(
      "The inbox is empty",
      "Unknown visitors appear here, each once, however often they come.",
    );
  return showMore(view, items, ({ sightings }) => card(view, sightings));
}

/**
 * @param {View} view
 * @param {Sighting[]} sightings
 */
function card(view, sightings) {
  const sighting_ids = sightings.map(({ id }) => id);
  /** @type {(path: string, done: string) => () => Promise<void>} */
  const step = (path, done) => async () => {
    await view.api.call("POST", `visitors/${path}`, { json: { sighting_ids } });
    toast(done);
    view.refresh();
  };
  const pictures = sighting_ids.slice(0, SHOWN).map((id) => stored(view, `sightings/${id}/crop`));
  const others = h(".row", {}, [
    button("Known stranger", step("stranger", "Kept as a known stranger.")),
    button("Forget", step("forget", "Forgotten."), ".danger"),
  ]);
  return h("article.card.stack", {}, [
    h("h3", {}, count(sightings.length, "visit")),
    h(".row", {}, pictures),
    muted(`Last: ${when(sightings[0].at)} · ${where(sightings[0])}`),
    namingForm(view, (person) => name(view, sighting_ids, person)),
    others,
  ]);
}

/**
 * @param {View} view
 * @param {string[]} sighting_ids
 * @param {string} person
 */
async function name(view, sighting_ids, person) {
  const { api } = view;
  /** @param {object} more */
  const send = (more) =>
    api.call("POST", "visitors/name", {
      json: { sighting_ids, person, existing: api.existing, ...more },
    });
  const face = await send({}).catch((error) => {
    if (!DOUBTS.includes(error.code) || view.left.aborted) throw error;
    const other = error.problem.look_alike;
    return ask(view, {
      title: `Enrol as ${person}?`,
      body: doubtTexts(error.problem, person).map((text) => h("p", {}, text)),
      others: other
        ? { [`Add to ${other}`]: () => send({ person: other, existing: true, force: true }) }
        : {},
      action: "Enrol anyway",
      danger: true,
      submit: () => send({ force: true }),
    });
  });
  if (!face) return;
  toast(`Enrolled as ${shown(face.person, face.display_name)}.`);
  view.refresh();
}
