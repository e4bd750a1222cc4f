// Listing, making and revoking keys.

import { button, field, fill, h, muted, option, section, table } from "../lib/dom.js";
import { ask, confirmLoss } from "./dialogs.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{ id: string, label: string, role: string, galleries: string[], require_liveness: boolean, created_at: string }} Key */

/** @type {Record<string, [string, string]>} */
const ROLES = {
  identify: [
    "Identify only",
    "Asks who is in a photo, and sees nobody else. For a camera or kiosk.",
  ],
  manage: ["Manage", "Also sees, enrols, changes and erases everyone in its galleries."],
  admin: ["Admin", "Does everything in every gallery, and makes keys."],
};

/** @param {Key} key */
export const keyName = ({ id, label }) => label || id.slice(0, 8);

/**
 * @param {View} view
 * @param {Key[]} keys
 */
export function keysSection(view, keys) {
  const rows = keys.map((key) => [
    keyName(key),
    ROLES[key.role][0] + (key.require_liveness ? ", live faces only" : ""),
    key.galleries.join(", ") || "All",
    new Date(key.created_at).toLocaleDateString(),
    button("Revoke", () => revoke(view, key), ".danger"),
  ]);
  const list = keys.length
    ? table(["Label", "Role", "Galleries", "Made", ""], rows)
    : muted("There is only the admin key. Give each camera or program a key of its own.");
  const add = button("New key", () => newKey(view), ".primary");
  return section("Keys", add, list);
}

/**
 * @param {View} view
 * @param {Key} key
 */
function revoke(view, key) {
  const own = key.id === view.me.id;
  const text = [
    `Whatever uses ${keyName(key)} will be refused at once.`,
    own ? "You are signed in with this key, and will be signed out." : "",
  ];
  return confirmLoss(view, "Revoke this key?", text, "Revoke", async () => {
    await view.api.unscoped.call("DELETE", `keys/${key.id}`);
    if (own) view.api.account.end("You have revoked the key that you were signed in with.");
    else view.refresh();
  });
}

/** @param {View} view */
async function newKey(view) {
  const api = view.api.unscoped;
  /** @type {{ items: { name: string }[] }} */
  const { items } = await api.get("galleries");
  const names = [...new Set(["default", ...items.map(({ name }) => name)])];
  const ticks = names.map((value) => h("input", { type: "checkbox", value }));
  const radios = Object.keys(ROLES).map((value, index) =>
    h("input", { type: "radio", name: "role", value, checked: !index }),
  );
  const live = h("input", { type: "checkbox" });
  const role = () => radios.find((radio) => radio.checked).value;
  const label = h("input", { maxLength: 200, placeholder: "Front door" });
  /** @type {(legend: string, options: unknown[]) => HTMLElement} */
  const group = (legend, options) =>
    h("fieldset.stack", {}, h("legend.muted.small", {}, legend), options);
  const roles = group(
    "Role",
    radios.map((radio) => option(radio, ...ROLES[radio.value])),
  );
  const reach = group(
    "Galleries that it reaches",
    ticks.map((tick) => option(tick, tick.value)),
  );
  roles.onchange = () => {
    reach.hidden = role() === "admin";
  };

  async function submit() {
    const galleries = ticks
      .filter((tick) => tick.checked && !reach.hidden)
      .map((tick) => tick.value);
    if (!reach.hidden && !galleries.length)
      throw new Error("Tick the galleries that it may reach.");
    const json = { label: label.value, role: role(), galleries, require_liveness: live.checked };
    showSecret(view, (await api.call("POST", "keys", { json })).key).then(view.refresh);
  }
  const body = [
    field("Label", label),
    roles,
    reach,
    option(live, "Require liveness", "For a check-in tablet. Prints and screens get no name."),
  ];
  await ask(view, { title: "New key", action: "Create", body, submit });
}

/**
 * @param {View} view
 * @param {string} value
 */
export function showSecret(view, value, what = "Key") {
  const secret = h("input", { readOnly: true, value, onfocus: () => secret.select() });
  const outcome = h("span.muted", { role: "status" });
  const copy = () => {
    secret.select();
    // The newer clipboard is missing on plain HTTP, where a home network often serves this page.
    fill(outcome, document.execCommand("copy") ? "Copied." : "It is selected: copy it yourself.");
  };
  const row = h(".row", {}, button("Copy", copy, ".primary"), outcome);
  const body = [muted("It is never shown again."), field(what, secret), row];
  return ask(view, { title: `Copy the ${what.toLowerCase()} now`, body, precious: true });
}
