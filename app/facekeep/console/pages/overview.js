// The first page: how things stand in a gallery, or the first steps while it is empty.
import { crop, stored } from "../components/photos.js";
import { when, where } from "../components/timeline.js";
import { count, h, heading, keyed, load, muted, notice, pause, section } from "../lib/dom.js";
import { enrolmentText, nameless, plain } from "../lib/messages.js";

/** @import { View } from "../lib/view.js" */
/** @import { Sighting } from "../components/timeline.js" */
/** @typedef {{ people: number, faces: number, keep_sightings_days: number, keep_unknown_faces: boolean, fault: string | null }} Gallery */

const SHOWN = 6;
const EXAMINED = 1000; // people
const PATIENCE_MS = 1000; // after which the page is shown, and its slow parts follow

/** @type {(view: View, text: string, page: string, name?: string) => HTMLElement} */
const link = (view, text, page, name) =>
  h("a", { href: view.href(page, name), dir: "auto", key: `${page} ${name} ${text}` }, text);

/** @param {View} view */
export async function overviewPage(view) {
  /** @type {Gallery} */
  const gallery = await view.api.unscoped.get(`galleries/${view.gallery}`);
  const { people, faces, keep_sightings_days } = gallery;
  /** @type {[string, unknown, (view: View, gallery: Gallery) => Promise<unknown>][]} */
  const all = [
    ["Who came lately", faces || keep_sightings_days, lately],
    ["Cameras", true, cameras],
    ["Waiting for you", faces || keep_sightings_days, waiting],
    ["People who need a better photo", people, poorlyEnrolled],
  ];
  const parts = all
    .filter(([, wanted]) => wanted)
    .map(([title, , build]) => {
      const body = h(".stack");
      return { card: section(title, null, body), done: load(body, () => build(view, gallery)) };
    });
  await Promise.race([Promise.all(parts.map(({ done }) => done)), pause(PATIENCE_MS)]);
  return [
    heading("Overview", `${count(people, "person", "people")}, ${count(faces, "face")}`),
    gallery.fault && notice(`Nobody can be named. ${plain(gallery.fault)}`),
    !faces && firstSteps(view),
    h(
      ".overview",
      {},
      parts.map(({ card }) => card),
    ),
  ];
}

/** @param {View} view */
function firstSteps(view) {
  const admin = view.me.role === "admin";
  const steps = [
    [
      link(view, "Enrol a face from a photo", "identify"),
      ", or ",
      link(view, "import a folder", "import"),
      ".",
    ],
    [link(view, "Try another photo", "identify"), " of that person, and one of someone else."],
    [link(view, "Switch the log on", "sightings"), ", if you want to see who came."],
    admin && [
      link(view, "Add a camera", "cameras"),
      ", and ",
      link(view, "get alerts", "alerts"),
      " on your phone.",
    ],
  ];
  const items = steps.map((step) => step && h("li", {}, step));
  return section("First steps", null, h("ol", {}, items));
}

/**
 * @param {View} view
 * @param {Gallery} gallery
 */
async function lately(view, { keep_sightings_days }) {
  if (!keep_sightings_days)
    return muted("The log is off. ", link(view, "Switch it on", "sightings"), ".");
  /** @type {{ items: Sighting[] }} */
  const { items } = await view.api.get("sightings", { limit: SHOWN });
  if (!items.length) return muted("Nobody has been seen yet.");
  const rows = items.map((one) =>
    h(".row", {}, [
      one.has_crop && stored(view, `sightings/${one.id}/crop`),
      h(".stack.tight.grow", {}, [
        one.person ? keyed(one.id, view.personLink(one.person, one.display_name)) : nameless(one),
        h("span.muted.small", {}, `${when(one.at)} · ${where(one)}`),
      ]),
    ]),
  );
  return [rows, link(view, "The whole log", "sightings")];
}

/** @param {View} view */
async function cameras(view) {
  /** @type {{ items: { name: string, status: string }[] }} */
  const { items } = await view.api.get("cameras");
  if (!items.length) return muted("This gallery has no camera.");
  const watching = items.filter(({ status }) => status === "online").length;
  const troubled = items
    .filter(({ status }) => status !== "online")
    .map(({ name, status }) =>
      h(".row.spread", {}, link(view, name, "cameras", name), h("span.badge.caution", {}, status)),
    );
  return [muted(`${watching} of ${count(items.length, "camera")} online.`), troubled];
}

/**
 * @param {View} view
 * @param {Gallery} gallery
 */
async function waiting(view, { faces, keep_unknown_faces }) {
  /** @type {(wanted: unknown, path: string) => Promise<number>} */
  const length = async (wanted, path) => (wanted ? (await view.api.get(path)).items.length : 0);
  const [visitors, findings] = await Promise.all([
    length(keep_unknown_faces, "visitors"),
    length(faces, "review"),
  ]);
  if (!visitors && !findings) return muted("Nothing waits.");
  return [
    visitors > 0 && link(view, `${count(visitors, "unknown visitor")}`, "sightings", "inbox"),
    findings > 0 && link(view, `${count(findings, "finding")} to review`, "health"),
  ];
}

/** @param {View} view */
async function poorlyEnrolled(view) {
  /** @type {{ items: any[], next_cursor: string | null }} */
  const { items, next_cursor } = await view.api.get("people", { limit: EXAMINED });
  const needy = items.filter(({ enrolment }) => ["none", "weak"].includes(enrolment.level));
  const rows = needy
    .slice(0, SHOWN)
    .map((one) =>
      h(".row", {}, [
        crop(view, one.cover_face_id),
        h(".stack.tight.grow", {}, [
          view.personLink(one.name, one.display_name),
          h("span.muted.small", {}, one.faces ? enrolmentText(one.enrolment) : "No photo yet."),
        ]),
      ]),
    );
  const among = next_cursor ? ` among the first ${EXAMINED.toLocaleString()}` : "";
  return [muted(`${count(needy.length, "person", "people")}${among}.`), rows];
}
