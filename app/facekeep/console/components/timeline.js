// The log, newest first, with its filters.

import {
  button,
  download,
  empty,
  field,
  h,
  keyed,
  load,
  muted,
  percent,
  select,
  shown,
} from "../lib/dom.js";
import { nameless } from "../lib/messages.js";
import { ask, confirmLoss } from "./dialogs.js";
import { pagedGrid } from "./grid.js";
import { nameField } from "./names.js";
import { stored } from "./photos.js";
import { toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */

/**
 * @typedef {object} Sighting
 * @property {string} id
 * @property {string} outcome
 * @property {string | null} person
 * @property {string | null} display_name
 * @property {string} at
 * @property {string} until
 * @property {string | null} camera
 * @property {string} key
 * @property {string | null} key_label
 * @property {number | null} confidence
 * @property {string | null} reason
 * @property {boolean} has_crop
 */

/** @type {Record<string, string>} */
const REASONS = {
  poor_quality: "never seen clearly",
  ambiguous: "like two enrolled people",
  known_stranger: "a known stranger",
  corrected: "corrected",
  not_live: "a print or a screen",
  liveness_unclear: "not seen well enough to tell if live",
};

/** @param {Sighting} sighting */
export const where = ({ camera, key, key_label }) =>
  camera ?? (key_label || (key === "admin" ? "Admin key" : `Key ${key.slice(0, 8)}`));

/** @param {string} at */
export const when = (at) =>
  new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {View} view */
export async function timeline(view) {
  const { filters } = view;
  const person = nameField(view, "Person", { required: false });
  const inputs = {
    person: person.input,
    outcome: select(
      {
        "": "Any",
        named: "Named",
        unknown: "Unknown",
        unclear: "Unclear",
        nameless: "Unknown or unclear",
      },
      "",
    ),
    camera: h("input", { maxLength: 64, dir: "auto" }),
    from: h("input", { type: "date" }),
    to: h("input", { type: "date" }),
  };
  for (const [name, input] of Object.entries(inputs))
    keyed(name, input).value = filters[name] ?? "";
  const results = h(".stack");

  /** @type {(day: string, later: number) => string | null} */
  const midnight = (day, later) => {
    const date = new Date(`${day}T00:00`);
    return day ? new Date(date.setDate(date.getDate() + later)).toISOString() : null;
  };
  const query = async () => ({
    person: filters.person ? await view.api.nameOf(filters.person) : null,
    ...(filters.outcome === "nameless" ? { unknown: true } : { outcome: filters.outcome || null }),
    camera: filters.camera || null,
    since: midnight(filters.from, 0),
    before: midnight(filters.to, 1),
  });
  function show() {
    for (const [name, input] of Object.entries(inputs)) filters[name] = input.value.trim();
    view.filters = filters;
    const none = Object.values(filters).some(Boolean)
      ? empty("No such sighting", "Try fewer filters.")
      : empty(
          "Nobody has been seen yet",
          "Visits appear once a camera or a program asks about a face. Photos that you try under Identify do not count.",
        );
    const list = { path: "sightings", none, style: ".card.sightings" };
    return load(results, async () =>
      pagedGrid(view, { ...list, query: await query(), tile: (one) => row(view, one) }),
    );
  }
  const csv = async () =>
    download(
      await view.api.request("GET", "sightings/export", { query: await query() }),
      "sightings.csv",
    );
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    show();
  };
  const form = h("form.filters", { onsubmit }, [
    person.element,
    field("Outcome", inputs.outcome),
    field("Camera", inputs.camera),
    field("From", inputs.from),
    field("To", inputs.to),
    h(
      ".row",
      {},
      h("button.primary", { key: "show" }, "Show"),
      button("Export CSV", () => show().then(csv)),
    ),
  ]);
  await show();
  return [form, results];
}

/**
 * @param {View} view
 * @param {Sighting} sighting
 */
function row(view, sighting) {
  const { id, person, display_name, at, until, confidence, reason, has_crop } = sighting;
  const minutes = Math.round((Date.parse(until) - Date.parse(at)) / 60_000);
  const sure =
    confidence === null
      ? reason === "manual"
        ? "checked in by hand"
        : "named by an operator"
      : `at most ${percent(Math.max(1 - confidence, 0.0001))} of strangers would score this high`;
  const facts = [
    when(at),
    minutes > 0 && `for ${minutes} min`,
    where(sighting),
    person ? sure : REASONS[reason ?? ""],
  ];
  const forget = () =>
    confirmLoss(view, "Forget this sighting?", "It will be erased for good.", "Forget", () =>
      view.api
        .call("DELETE", `sightings/${id}`, { query: { was: person ?? "" } })
        .finally(view.refresh),
    );
  const name = person
    ? keyed(`who ${id}`, view.personLink(person, display_name))
    : nameless(sighting);
  return h(".row.sighting", {}, [
    has_crop && stored(view, `sightings/${id}/crop`),
    h(
      ".stack.tight.grow",
      {},
      h("strong", {}, name),
      h("span.muted.small", {}, facts.filter(Boolean).join(" · ")),
    ),
    h(
      ".row",
      {},
      keyed(
        `correct ${id}`,
        button("Correct", () => correct(view, sighting)),
      ),
      button("Forget", forget, ".danger"),
    ),
  ]);
}

/**
 * @param {View} view
 * @param {Sighting} sighting
 */
function correct(view, { id, person, display_name, at }) {
  const { input, element } = nameField(view, "Who was it?");
  /** @param {string | null} to */
  async function save(to) {
    const json = { person: to, was: person ?? "" };
    const now = await view.api.call("PATCH", `sightings/${id}`, { json }).finally(view.refresh);
    toast(`The log now says ${shown(now.person, now.display_name) ?? "unknown"}.`);
  }
  const advice =
    person &&
    muted(
      "This changes the log alone. If it happens again, check the faces of ",
      view.personLink(person, display_name),
      ", or give a photo of the visitor to Identify and press “Not them”.",
    );
  return ask(view, {
    title: `The sighting of ${when(at)}`,
    body: [element, advice],
    others: person ? { "Nobody enrolled": () => save(null) } : {},
    action: "Save",
    submit: async () => save(await view.api.nameOf(input.value)),
  });
}
