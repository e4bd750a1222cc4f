// Listing, adding, trying and removing webhooks.

import { button, field, h, muted, option, pause, section, select, table } from "../lib/dom.js";
import { ask, confirmLoss } from "./dialogs.js";
import { showSecret } from "./keys.js";
import { report, toast } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{ id: string, gallery: string, url: string, events: string[], waiting: number, last_error: string | null }} Webhook */

/** @type {Record<string, string>} */
const EVENTS = {
  "person.seen": "Someone known is seen",
  "unknown.seen": "Someone is seen who is unknown, or too unclear to name",
  "camera.offline": "A camera has stopped",
  "camera.online": "A camera works again",
};
const TEST_LOOKS = 40;

/**
 * @param {View} view
 * @param {Webhook[]} webhooks
 * @param {string[]} galleries
 */
export function webhooksSection(view, webhooks, galleries) {
  const rows = webhooks.map((hook) => [
    shownUrl(hook),
    hook.gallery,
    hook.events.map((event) => EVENTS[event]).join("; "),
    `${hook.last_error ?? "No failure."} ${hook.waiting ? `${hook.waiting} waiting.` : ""}`,
    h(
      ".row.end",
      {},
      button("Test", () => test(view, hook)),
      button("Remove", () => remove(view, hook), ".danger"),
    ),
  ]);
  const list = rows.length
    ? table(["Address", "Gallery", "When", "State", ""], rows)
    : muted("A webhook tells another program of each visit, as for an alert on a phone.");
  const add = button("New webhook", () => newWebhook(view, galleries), ".primary");
  return section("Webhooks", add, list);
}

/** @param {Webhook} webhook */
const shownUrl = ({ url }) => url.replace(/\/\/[^/]*@/, "//");

/**
 * @param {View} view
 * @param {Webhook} webhook
 */
async function test(view, { id, waiting }) {
  const api = view.api.unscoped;
  await api.call("POST", `webhooks/${id}/test`);
  for (let looks = 0; looks < TEST_LOOKS; looks++) {
    await pause(500);
    const now = (await api.get("webhooks")).items.find(
      (/** @type {Webhook} */ one) => one.id === id,
    );
    if (!now) break;
    if (now.waiting > (now.last_error ? waiting : 0)) continue;
    if (now.last_error) report(`The test failed. ${now.last_error}`);
    else toast("The receiver took the test.");
    return view.refresh();
  }
  report("The test is still waiting. Its result will show in the list.", "caution");
}

/**
 * @param {View} view
 * @param {Webhook} webhook
 */
function remove(view, webhook) {
  const text = `Nothing more goes to ${shownUrl(webhook)}, and what is waiting is dropped.`;
  return confirmLoss(view, "Remove this webhook?", text, "Remove", () =>
    view.api.unscoped.call("DELETE", `webhooks/${webhook.id}`).then(view.refresh),
  );
}

/**
 * @param {View} view
 * @param {string[]} galleries
 */
function newWebhook(view, galleries) {
  const url = h("input", { type: "url", required: true, maxLength: 2000, placeholder: "https://" });
  const gallery = select(
    Object.fromEntries(["default", ...galleries].map((name) => [name, name])),
    view.gallery,
  );
  const ticks = Object.keys(EVENTS).map((value) =>
    h("input", { type: "checkbox", value, checked: true }),
  );
  async function submit() {
    const events = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
    if (!events.length) throw new Error("Tick when it should be told.");
    const json = { url: url.value, gallery: gallery.value, events };
    const { secret } = await view.api.unscoped.call("POST", "webhooks", { json });
    showSecret(view, secret, "Secret").then(view.refresh);
  }
  const body = [
    field("Address", url),
    field("Gallery", gallery),
    ...ticks.map((tick) => option(tick, EVENTS[tick.value])),
    muted("It gets names and times, and never a picture."),
  ];
  return ask(view, { title: "New webhook", body, action: "Create", submit });
}
