// Signing in and out. The key travels in a header, and is kept only as long as the tab.
import { Client, Failure } from "../lib/client.js";
import { brand, field, fill, h, muted, notice } from "../lib/dom.js";
import { keyFault } from "../lib/messages.js";

/** @import { Account } from "../lib/client.js" */

/** @type {Account | null} */
let account = null;
let whyOut = "";
const announce = () => dispatchEvent(new Event("account"));

/** @param {string} key */
async function open(key) {
  const controller = new AbortController();
  /** @type {Account} */
  const opened = {
    key,
    me: { id: "", role: "identify", galleries: [], backends: [] },
    ended: controller.signal,
    end(reason = "") {
      if (account !== opened) return;
      controller.abort();
      sessionStorage.clear();
      account = null;
      whyOut = reason;
      announce();
    },
  };
  const fault = keyFault(key);
  if (fault) throw new Failure(fault);
  opened.me = await new Client(opened, null).get("me");
  sessionStorage.setItem("key", key);
  account = opened;
  whyOut = "";
}

/** Null until someone signs in. The window's "account" event tells of a change. */
export async function signedIn() {
  const key = sessionStorage.getItem("key");
  if (key && !account) {
    await open(key).catch((error) => {
      if (error.code !== "unauthorized") throw error;
      sessionStorage.clear();
      whyOut = "You were signed out: your key has been revoked, or its gallery has been erased.";
    });
  }
  return account;
}

export function signInForm() {
  const key = h("input", { type: "password", required: true, autocomplete: "off" });
  const fault = h("div", { hidden: !whyOut }, notice(whyOut));
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    open(key.value.trim()).then(announce, (error) => {
      fill(fault, notice(error.message)).hidden = false;
    });
  };
  requestAnimationFrame(() => key.focus());
  const where = muted(
    "Whoever runs this service has the keys. If that is you, ",
    h("code", {}, "facekeep keys admin"),
    " prints yours.",
  );
  return h("form.card.stack.sign-in", { onsubmit }, [
    brand(),
    h("h1", {}, "Sign in"),
    where,
    field("API key", key),
    fault,
    h("button.primary", {}, "Sign in"),
  ]);
}
