// The Alerts page: who is told of a gallery's events, with what, and how that has gone.
import { ask, confirmLoss } from "../components/dialogs.js";
import { followDelivery, receiverName, receiversSection } from "../components/receivers.js";
import { button, h, heading, muted, section, table } from "../lib/dom.js";

/** @import { View } from "../lib/view.js" */
/** @import { Receiver } from "../components/receivers.js" */
/** @typedef {{ id: string, receiver_id: string, type: string, at: string, camera: string | null, person: string | null, display_name: string | null, state: string, tries: number, error: string | null }} Delivery */

const SHOWN = 50;
/** @type {Record<string, string>} */
const TYPES = {
  "unknown.seen": "Someone unknown",
  "unclear.seen": "Someone unclear",
  "not_live.seen": "A picture of a face",
  "camera.offline": "Camera offline",
  "camera.online": "Camera online",
  "webhook.test": "A test",
};
/** @type {Record<string, string>} */
const STATES = { waiting: "Waiting.", delivered: "Delivered.", failed: "Failed." };

/** @param {View} view */
export async function alertsPage(view) {
  const [gallery, notifiers, webhooks, deliveries] = await Promise.all([
    view.api.unscoped.get(`galleries/${view.gallery}`),
    view.api.get("notifiers"),
    view.api.get("webhooks"),
    view.api.get("deliveries", { limit: SHOWN }),
  ]);
  return [
    heading("Alerts", "Be told who comes by, and when a camera stops."),
    receiversSection(view, "notifier", notifiers.items),
    picturesSection(view, gallery.event_pictures),
    receiversSection(view, "webhook", webhooks.items),
    deliveriesSection(view, deliveries.items, [...notifiers.items, ...webhooks.items]),
  ];
}

/**
 * @param {View} view
 * @param {boolean} on
 */
function picturesSection(view, on) {
  const json = { event_pictures: !on, existing: view.api.existing };
  const submit = () =>
    view.api.unscoped.call("PATCH", `galleries/${view.gallery}`, { json }).then(view.refresh);
  const body = [
    h(
      "p",
      {},
      "Each alert then shows the visitor, with some surroundings. Facekeep keeps that picture for a day.",
    ),
    h(
      "p.notice.caution",
      {},
      "Recording visitors may need a notice, or their consent. A picture that has been sent cannot be taken back.",
    ),
  ];
  const text = "The pictures that are kept will be erased, and their links will stop working.";
  const action = on
    ? button("Stop sending pictures", () =>
        confirmLoss(view, "Stop sending pictures?", text, "Stop", submit),
      )
    : button("Send pictures", () =>
        ask(view, { title: "Send pictures?", body, action: "Send pictures", submit }),
      );
  return section(
    "Pictures",
    action,
    muted(on ? "Alerts show the visitor." : "Alerts have no picture."),
  );
}

/**
 * @param {View} view
 * @param {Delivery[]} deliveries
 * @param {Receiver[]} receivers
 */
function deliveriesSection(view, deliveries, receivers) {
  const names = new Map(receivers.map((one) => [one.id, receiverName(one)]));
  /** @param {Delivery} delivery */
  async function resend({ id }) {
    await view.api.unscoped.call("POST", `deliveries/${id}/resend`);
    await followDelivery(view, `deliveries/${id}`, "event");
  }
  const rows = deliveries.map((one) => [
    new Date(one.at).toLocaleString(),
    [one.display_name ?? one.person ?? TYPES[one.type], one.camera].filter(Boolean).join(", "),
    names.get(one.receiver_id),
    [STATES[one.state], one.error, one.tries > 1 && `${one.tries} tries.`]
      .filter(Boolean)
      .join(" "),
    button("Send again", () => resend(one)),
  ]);
  const list = rows.length
    ? table(["When", "Event", "To", "Result", ""], rows)
    : muted("Nothing has been sent in the last day.");
  return section("Recent deliveries", button("Refresh", view.refresh), list);
}
