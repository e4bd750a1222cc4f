// Listing, trying and removing phone alerts and webhooks.
import { button, h, muted, pause, section, table } from "../lib/dom.js";
import { confirmLoss } from "./dialogs.js";
import { EVENTS, receiverForm } from "./receiver_form.js";
import { report, toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/**
 * @typedef {"webhook" | "notifier"} Kind
 *
 * @typedef {object} Receiver
 * @property {string} id
 * @property {string} url
 * @property {string | null} label
 * @property {string[]} events
 * @property {string[] | null} cameras
 * @property {string[] | null} people
 * @property {number} quiet_minutes
 * @property {boolean} enabled
 * @property {number} waiting
 * @property {string | null} last_error
 */

const WORDS = {
  notifier: {
    title: "Phones",
    add: "New phone alert",
    none: "Get a message for each visit, through ntfy, Telegram, Pushover, Signal, e-mail and more.",
  },
  webhook: {
    title: "Webhooks",
    add: "New webhook",
    none: "A webhook tells another program of each visit.",
  },
};
const LOOKS = 100;

/** @param {Receiver} receiver */
export const receiverName = ({ label, url }) => label ?? url.replace(/\/\/[^/]*@/, "//");

/** @param {Receiver} receiver */
function wishes({ events, cameras, people, quiet_minutes }) {
  const parts = [
    ...events.map((event) => EVENTS[event]),
    cameras && `Only at ${cameras.join(", ")}`,
    people && `Of the known, only ${people.join(", ") || "nobody"}`,
    quiet_minutes && `Quiet for ${quiet_minutes} minutes`,
  ];
  return `${parts.filter(Boolean).join(". ")}.`;
}

/**
 * @param {View} view
 * @param {Kind} kind
 * @param {Receiver[]} receivers
 */
export function receiversSection(view, kind, receivers) {
  const rows = receivers.map((one) => [
    receiverName(one),
    wishes(one),
    `${one.enabled ? "" : "Off. "}${one.last_error ?? "No failure."} ${one.waiting ? `${one.waiting} waiting.` : ""}`,
    actions(view, kind, one),
  ]);
  const { title, add, none } = WORDS[kind];
  const list = rows.length ? table(["To", "When", "State", ""], rows) : muted(none);
  return section(
    title,
    button(add, () => receiverForm(view, kind), ".primary"),
    list,
  );
}

/**
 * @param {View} view
 * @param {Kind} kind
 * @param {Receiver} receiver
 */
function actions(view, kind, receiver) {
  const api = view.api.unscoped;
  const path = `${kind}s/${receiver.id}`;
  async function test() {
    const { headers } = await api.request("POST", `${path}/test`);
    await followDelivery(view, `${headers.get("Location")}`.slice(1), "test");
  }
  const json = { enabled: !receiver.enabled };
  const flip = () => api.call("PATCH", path, { json }).then(view.refresh);
  const text = `Nothing more goes to ${receiverName(receiver)}, and what is waiting is dropped.`;
  const remove = () =>
    confirmLoss(view, "Remove it?", text, "Remove", () =>
      api.call("DELETE", path).then(view.refresh),
    );
  return h(
    ".row.end",
    {},
    button("Test", test),
    button("Change", () => receiverForm(view, kind, receiver)),
    receiver.enabled
      ? button("Switch off", () => confirmLoss(view, "Switch it off?", text, "Switch off", flip))
      : button("Switch on", flip),
    button("Remove", remove, ".danger"),
  );
}

/**
 * Says how this very delivery went, whatever else its receiver is sent meanwhile.
 * @param {View} view
 * @param {string} path
 * @param {string} what
 */
export async function followDelivery(view, path, what) {
  for (let looks = 0; looks < LOOKS; looks++) {
    await pause(500);
    const { state, error } = await view.api.unscoped.get(path);
    if (state === "waiting" && !error) continue;
    if (error) report(`The ${what} failed. ${error}`);
    else toast(`The receiver took the ${what}.`);
    return view.refresh();
  }
  report(`The ${what} is still waiting. Its result will show among the deliveries.`, "caution");
}
