// The Sightings page: the log's two switches, above its timeline or its inbox.
import { ask, confirmLoss, STAY } from "../components/dialogs.js";
import { inbox } from "../components/inbox.js";
import { timeline } from "../components/timeline.js";
import { button, count, empty, field, h, heading, muted, option, select } from "../lib/dom.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{ keep_sightings_days: number, keep_unknown_faces: boolean }} Log */

const DAYS = [1, 7, 30, 90, 365];

/**
 * @param {View} view
 * @param {string} part
 */
export async function sightingsPage(view, part) {
  /** @type {Log} */
  const log = await view.api.unscoped.get(`galleries/${view.gallery}`);
  const days = log.keep_sightings_days;
  const settings = button(
    days ? "Settings" : "Switch the log on",
    () => configure(view),
    days ? "" : ".primary",
  );
  if (!days) {
    return [
      heading("Sightings", "Who came by, and when.", settings),
      empty(
        "The log is off",
        "No visits are recorded. Alerts and their pictures are set up apart, under Alerts, and go on without it.",
      ),
    ];
  }
  /** @type {(name: string, title: string) => HTMLElement} */
  const tab = (name, title) =>
    h(
      "a",
      { href: view.href("sightings", name), ariaCurrent: name === part ? "page" : null },
      title,
    );
  const noFaces = empty(
    "Unknown faces are not kept",
    "Settings can keep them, so that you can name them here.",
  );
  const inInbox = part === "inbox";
  return [
    heading("Sightings", `Each is kept for ${count(days, "day")}.`, settings),
    h(".tabs", {}, tab("", "Timeline"), tab("inbox", "Inbox")),
    inInbox ? (log.keep_unknown_faces ? await inbox(view) : noFaces) : await timeline(view),
  ];
}

/** @param {View} view */
async function configure(view) {
  const { api, gallery } = view;
  /** @type {Log} */
  const before = await api.unscoped.get(`galleries/${gallery}`);
  const kept = before.keep_sightings_days || 30;
  const spans = [...DAYS, kept].map((n) => [n, count(n, "day")]);
  const days = select({ 0: "Off", ...Object.fromEntries(spans) }, kept, () => {
    faces.disabled = days.value === "0";
  });
  const faces = h("input", { type: "checkbox", checked: before.keep_unknown_faces });

  async function submit() {
    const keep_sightings_days = Number(days.value);
    const keep_unknown_faces = faces.checked && !faces.disabled;
    const json = { keep_sightings_days, keep_unknown_faces, existing: api.existing };
    const save = () =>
      api.unscoped.call("PATCH", `galleries/${gallery}`, { json }).then(view.refresh);
    const which = keep_sightings_days
      ? `Sightings older than ${count(keep_sightings_days, "day")}`
      : "All sightings";
    const losses = [
      keep_sightings_days < before.keep_sightings_days
        ? `${which} will be erased for good, and attendance for those days with them.`
        : "",
      before.keep_unknown_faces && !keep_unknown_faces
        ? "The faces in the inbox will be erased."
        : "",
    ];
    if (!losses.some(Boolean)) return save();
    losses.push("Enrolled faces, known strangers, and alerts and exports already sent all stay.");
    return (
      (await confirmLoss(view, "Erase what is no longer kept?", losses, "Erase", save)) ?? STAY
    );
  }
  const body = [
    field("Keep sightings for", days),
    muted("Who or unknown, when, at which camera, and how sure. No picture."),
    option(faces, "Also keep unknown visitors' faces", "A small picture of each, for the inbox."),
    h("p.notice.caution", {}, "Recording visitors may need a notice, or their consent."),
  ];
  await ask(view, { title: "The log of sightings", body, action: "Save", submit });
}
