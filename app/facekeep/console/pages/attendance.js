// The Attendance page: who came on which day, who did not, and checking someone in by hand.
import { ask } from "../components/dialogs.js";
import { nameField } from "../components/names.js";
import { toast } from "../components/tray.js";
import {
  button,
  count,
  download,
  empty,
  field,
  h,
  heading,
  keyed,
  load,
  muted,
  option,
  select,
  shown,
  table,
} from "../lib/dom.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{ day: string, person: string, display_name: string | null, active: boolean, first: string | null, last: string | null, visits: number, by_hand: number }} Day */
/** @typedef {{ time_zone: string, require_liveness: boolean, keep_sightings_days: number }} Gallery */

const SHOWN = 1000;

/** @param {View} view */
export async function attendancePage(view) {
  /** @type {Gallery} */
  const gallery = await view.api.unscoped.get(`galleries/${view.gallery}`);
  const logging = gallery.keep_sightings_days > 0;
  const head = heading(
    "Attendance",
    `Days and times are in ${gallery.time_zone}.`,
    button("Settings", () => configure(view, gallery)),
    logging && button("Check someone in", () => checkIn(view, gallery), ".primary"),
  );
  if (logging) return [head, ...(await report(view))];
  const link = h("a", { href: view.href("sightings") }, "Switch it on");
  return [head, empty("The log is off", "Attendance comes from the log of sightings. ", link, ".")];
}

/** @param {View} view */
async function report(view) {
  /** @type {Record<string, string>} */
  let filters = view.filters;
  const inputs = {
    since: h("input", { type: "date" }),
    until: h("input", { type: "date" }),
    absent: select({ false: "Who came", true: "Who was absent" }, false),
  };
  for (const [name, input] of Object.entries(inputs))
    keyed(name, input).value = filters[name] ?? input.value;
  const results = h(".stack");

  function show() {
    const entries = Object.entries(inputs).map(([name, { value }]) => [name, value]);
    view.filters = filters = Object.fromEntries(entries.filter(([, value]) => value));
    return load(results, async () => {
      const answer = await view.api.get("attendance", filters);
      [inputs.since.value, inputs.until.value] = [answer.since, answer.until];
      return listing(view, answer);
    });
  }
  const csv = async () =>
    download(
      await view.api.request("GET", "attendance/export", { query: filters }),
      "attendance.csv",
    );
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    show();
  };
  const form = h("form.filters", { onsubmit }, [
    field("From", inputs.since),
    field("To", inputs.until),
    field("List", inputs.absent),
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
 * @param {{ items: Day[], time_zone: string, since: string, complete_from: string }} answer
 */
function listing(view, { items, time_zone, since, complete_from }) {
  const clock = new Intl.DateTimeFormat([], { timeStyle: "short", timeZone: time_zone });
  /** @param {string | null} at */
  const time = (at) => at && clock.format(new Date(at));
  const rows = items
    .slice(0, SHOWN)
    .map((one) => [
      h(
        "span",
        {},
        keyed(`${one.day} ${one.person}`, view.personLink(one.person, one.display_name)),
        one.active ? "" : " (inactive)",
      ),
      one.day,
      time(one.first),
      time(one.last),
      one.visits ? `${one.visits}${one.by_hand ? `, ${one.by_hand} by hand` : ""}` : "Absent",
    ]);
  return [
    since < complete_from &&
      h("p.notice.caution", {}, `The log is complete only from ${complete_from}.`),
    items.length > SHOWN &&
      muted(`These are the first ${SHOWN} of ${count(items.length, "row")}. The CSV has all.`),
    rows.length
      ? h(".card", {}, table(["Person", "Day", "First", "Last", "Visits"], rows))
      : empty("Nobody", "Try other days."),
  ];
}

/**
 * @param {View} view
 * @param {Gallery} gallery
 */
function checkIn(view, { time_zone }) {
  const person = nameField(view, "Person");
  const at = h("input", { type: "datetime-local" });
  async function submit() {
    const json = { person: await view.api.nameOf(person.input.value), at: at.value || undefined };
    const sighting = await view.api.call("POST", "attendance", { json });
    toast(`${shown(sighting.person, sighting.display_name)} is checked in.`);
    view.refresh();
  }
  const body = [
    person.element,
    field(`When, in ${time_zone}, if not now`, at),
    muted("It is marked as done by hand."),
  ];
  return ask(view, { title: "Check someone in", body, action: "Check in", submit });
}

/**
 * @param {View} view
 * @param {Gallery} gallery
 */
function configure(view, { time_zone, require_liveness }) {
  const names = [time_zone, "UTC", ...Intl.supportedValuesOf("timeZone")];
  const zone = select(Object.fromEntries(names.map((name) => [name, name])), time_zone);
  const live = h("input", { type: "checkbox", checked: require_liveness });
  function submit() {
    const json = {
      time_zone: zone.value,
      require_liveness: live.checked,
      existing: view.api.existing,
    };
    return view.api.unscoped
      .call("PATCH", `galleries/${view.gallery}`, { json })
      .then(view.refresh);
  }
  const body = [
    field("Time zone", zone),
    option(
      live,
      "Require liveness everywhere",
      "Every camera, program and enrolment in this gallery is then checked. The check-in page always is.",
    ),
  ];
  return ask(view, { title: "Attendance settings", body, action: "Save", submit });
}
