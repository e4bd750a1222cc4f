// Adding a phone alert or a webhook, or changing what it is told.
import { button, field, fill, h, muted, option, select } from "../lib/dom.js";
import { ask } from "./dialogs.js";
import { showSecret } from "./keys.js";
import { nameField } from "./names.js";

/** @import { View } from "../lib/view.js" */
/** @import { Kind, Receiver } from "./receivers.js" */

/** @type {Record<string, string>} */
export const EVENTS = {
  "person.seen": "Someone known is seen",
  "unknown.seen": "Someone is seen who is unknown, or too unclear to name",
  "unclear.seen": "Someone is seen who is too unclear to name",
  "not_live.seen": "A picture of a face is held up",
  "camera.offline": "A camera has stopped",
  "camera.online": "A camera works again",
};
const USUAL = Object.keys(EVENTS).filter(
  (event) => !["unclear.seen", "not_live.seen"].includes(event),
);
const QUIET = {
  0: "Tell of every visit",
  5: "5 minutes",
  30: "30 minutes",
  240: "4 hours",
  1440: "A day",
};
const ADDRESSES = {
  notifier: {
    placeholder: "ntfys://ntfy.sh/a-long-secret-topic",
    help: "For ntfy, subscribe to the same topic in its app. Use ntfy://host:port/topic for your own server without TLS. Any other Apprise address works too, as for Telegram, Pushover, Signal or e-mail. It is not shown again.",
  },
  webhook: { placeholder: "https://", help: "Each event is posted there as signed JSON." },
};

/**
 * @param {string[]} values
 * @param {string[]} chosen
 */
const ticks = (values, chosen) =>
  [...new Set([...values, ...chosen])].map((value) =>
    h("input", { type: "checkbox", value, checked: chosen.includes(value) }),
  );

/** @param {HTMLInputElement[]} inputs */
const ticked = (inputs) => inputs.filter((one) => one.checked).map((one) => one.value);

/** @type {(legend: string, ...content: unknown[]) => HTMLElement} */
const group = (legend, ...content) =>
  h("fieldset.stack.tight", {}, h("legend.muted.small", {}, legend), ...content);

/**
 * @param {View} view
 * @param {string[] | null} before
 */
function peopleChoice(view, before) {
  const only = h("input", { type: "checkbox", checked: before !== null });
  const inputs = ticks([], before ?? []);
  const list = h(".stack.tight");
  const name = nameField(view, "Person", { required: false });
  const draw = () =>
    fill(
      list,
      inputs.map((one) => option(one, one.value)),
    );
  function add() {
    if (name.input.value.trim()) inputs.push(...ticks([], [name.input.value.trim()]));
    name.input.value = "";
    draw();
  }
  const more = h(
    ".stack.tight",
    { hidden: !only.checked },
    draw(),
    h(".row.bottom", {}, name.element, button("Add", add)),
  );
  only.onchange = () => {
    more.hidden = !only.checked;
  };
  function value() {
    add();
    return only.checked ? ticked(inputs) : null;
  }
  return { element: [option(only, "Of the known people, only some"), more], value };
}

/**
 * @param {View} view
 * @param {Kind} kind
 * @param {Receiver} [receiver]
 */
export async function receiverForm(view, kind, receiver) {
  const { placeholder, help } = ADDRESSES[kind];
  const url = h("input", {
    required: true,
    maxLength: 2000,
    placeholder,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
  });
  const label = h("input", { maxLength: 200, value: receiver?.label ?? "" });
  const events = ticks(USUAL, receiver?.events ?? USUAL);
  /** @type {{ items: { name: string }[] }} */
  const { items } = await view.api.get("cameras");
  const cameras = ticks(
    items.map(({ name }) => name),
    receiver?.cameras ?? [],
  );
  const people = peopleChoice(view, receiver?.people ?? null);
  const minutes = receiver?.quiet_minutes ?? 0;
  const quiet = select({ [minutes]: `${minutes} minutes`, ...QUIET }, minutes);

  async function submit() {
    if (!ticked(events).length) throw new Error("Tick when it should be told.");
    const json = {
      label: label.value,
      events: ticked(events),
      cameras: ticked(cameras).length ? ticked(cameras) : null,
      people: people.value(),
      quiet_minutes: Number(quiet.value),
    };
    if (receiver)
      return view.api.unscoped
        .call("PATCH", `${kind}s/${receiver.id}`, { json })
        .then(view.refresh);
    const { secret } = await view.api.call("POST", `${kind}s`, {
      json: { ...json, url: url.value },
    });
    if (secret) showSecret(view, secret, "Secret").then(view.refresh);
    else view.refresh();
  }
  const narrowing = [
    cameras.length > 0 &&
      group(
        "Only at these cameras, if any is ticked",
        cameras.map((one) => option(one, one.value)),
      ),
    ...people.element,
    field("Stay quiet about the same known person for", quiet),
  ];
  const body = [
    ...(receiver ? [] : [field("Address", url), muted(help)]),
    field("Label", label),
    group(
      "Tell it when",
      events.map((one) => option(one, EVENTS[one.value])),
    ),
    h(
      "details",
      { open: Boolean(receiver) },
      h("summary", {}, "Cameras, people and quiet time"),
      h(".stack", {}, narrowing),
    ),
  ];
  const title = `${receiver ? "Change this" : "New"} ${kind === "webhook" ? "webhook" : "phone alert"}`;
  return ask(view, { title, body, action: receiver ? "Save" : "Create", submit });
}
