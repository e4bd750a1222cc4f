// Unknown visitors, grouped by face. One step names one, marks a stranger, or forgets them.

import { button, count, empty, h, muted, shown } from "../lib/dom.js";
import { ask, confirmLoss } from "./dialogs.js";
import { DOUBTS, doubtTexts } from "./enrol.js";
import { showMore } from "./grid.js";
import { keepAsStranger } from "./known_stranger.js";
import { namingForm } from "./names.js";
import { stored } from "./photos.js";
import { when, where } from "./timeline.js";
import { toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @import { Sighting } from "./timeline.js" */

const SHOWN = 5;
const KEPT_AS_STRANGER = 3;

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
  const pictures = () =>
    h(
      ".row",
      {},
      sighting_ids.slice(0, SHOWN).map((id) => stored(view, `sightings/${id}/crop`)),
    );
  const text = `${count(sightings.length, "visit")} and these pictures will be erased for good.`;
  const forget = () =>
    confirmLoss(view, "Forget this visitor?", [pictures(), text], "Forget", async () => {
      await view.api
        .call("POST", "visitors/forget", { json: { sighting_ids } })
        .finally(view.refresh);
      toast("Forgotten.");
    });
  const others = h(".row", {}, [
    button("Known stranger", () => markStranger(view, sighting_ids)),
    button("Forget", forget, ".danger"),
  ]);
  return h("article.card.stack", {}, [
    h("h2", {}, count(sightings.length, "visit")),
    pictures(),
    muted(`Last: ${when(sightings[0].at)} · ${where(sightings[0])}`),
    namingForm(view, sighting_ids, (person) => name(view, sighting_ids, person)),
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

/**
 * The visitor's pictures stay, hidden by the known stranger, for as long as undo is on offer.
 * @param {View} view
 * @param {string[]} sighting_ids
 */
async function markStranger(view, sighting_ids) {
  const { api } = view;
  const paths = sighting_ids.slice(0, KEPT_AS_STRANGER).map((id) => `sightings/${id}/crop`);
  const photos = await Promise.all(
    paths.map(async (path) => ({
      image: await (await api.request("GET", path)).blob(),
      face: "center",
    })),
  );
  const { faces } = await api.call("POST", "identify", { form: { ...photos[0], sighting: false } });
  const picture = stored(view, paths[0]);
  async function waits() {
    /** @type {{ items: { sightings: Sighting[] }[] }} */
    const { items } = await api.get("visitors");
    const listed = new Set(items.flatMap(({ sightings }) => sightings.map(({ id }) => id)));
    return sighting_ids.every((id) => listed.has(id));
  }
  async function check() {
    if (await waits()) return;
    view.refresh();
    throw new Error("This visitor has been dealt with since you saw them, so nothing was changed.");
  }
  const settle = () =>
    api.call("POST", "visitors/stranger", { json: { sighting_ids } }).catch((error) => {
      if (!["not_found", "conflict"].includes(error.code)) throw error;
    });
  const nearest = faces[0]?.candidates[0];
  if (!(await keepAsStranger(view, { picture, nearest, photos, check, settle }))) return;
  if (await waits()) await settle(); // a backend without embeddings cannot hide them
  view.refresh();
}
