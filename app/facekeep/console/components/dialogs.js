// Modal questions. Each belongs to a page, and goes with it, but never before its request has ended.
import { button, fill, h, notice } from "../lib/dom.js";
import { report } from "./tray.js";

/** What `submit` gives to keep its dialog open, as when a further question was declined. */
export const STAY = Symbol("stay");

/**
 * @typedef {{ left: AbortSignal }} Owner
 *
 * @typedef {object} Question
 * @property {string} title
 * @property {unknown} body
 * @property {string} [action] The main button. Without it there is only Close.
 * @property {boolean} [danger]
 * @property {() => unknown} [submit]
 * @property {Record<string, () => unknown>} [others] Further buttons, which act as `submit` does.
 * @property {boolean} [precious] It cannot be shown again, so only its Close button closes it.
 */

/** @type {Map<Promise<unknown>, () => boolean>} The open ones, and whether each must stay. */
const open = new Map();

addEventListener("beforeunload", (event) => {
  if ([...open.values()].some((mustStay) => mustStay())) event.preventDefault();
});

export async function dialogsDone() {
  while (open.size) await Promise.all(open.keys());
}

/**
 * Resolves to what `submit` gives, or to null if it is dismissed. A failure is shown in place.
 * @param {Owner} owner
 * @param {Question} question
 * @returns {Promise<any>}
 */
export function ask({ left }, { title, body, action, danger, submit, others = {}, precious }) {
  if (left.aborted && !precious) return Promise.resolve(null);
  let busy = false;
  /** @type {(result: unknown) => void} */
  let resolve;
  const answer = new Promise((settle) => {
    resolve = settle;
  });
  const mustStay = () => busy || Boolean(precious);

  /** @param {unknown} [result] */
  function close(result = null) {
    open.delete(answer);
    left.removeEventListener("abort", dismiss);
    dialog.close();
    dialog.remove();
    resolve(result);
  }
  const dismiss = () => mustStay() || close();

  /** @param {boolean} now */
  function setBusy(now) {
    busy = now;
    form.ariaBusy = String(now);
    controls.disabled = now;
    dialog.setAttribute("closedby", mustStay() ? "none" : "closerequest");
  }

  /** @param {() => unknown} act */
  async function run(act) {
    if (busy) return;
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    fault.hidden = true;
    setBusy(true);
    try {
      const result = (await act()) ?? true;
      if (result !== STAY) return close(result);
      if (left.aborted) throw new Error("It needed an answer, and the page had been left.");
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      fill(fault, notice(message)).hidden = false;
      if (left.aborted) report(`${title} That failed. ${message}`);
    }
    if (left.aborted) return close();
    setBusy(false);
    focused.focus();
  }

  const fault = h("div", { hidden: true });
  const buttons = h(".row.end", {}, [
    button(action ? "Cancel" : "Close", () => close()),
    ...Object.entries(others).map(([label, act]) => button(label, () => run(act))),
    action && h(`button.primary${danger ? ".danger" : ""}`, {}, action),
  ]);
  const controls = h("fieldset.stack", {}, body, fault, buttons);
  const form = h("form.stack", {}, h("h2", { dir: "auto" }, title), controls);
  const dialog = h("dialog", { ariaLabel: title }, form);
  form.onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (submit) run(submit);
  };
  // Where `closedby` is unknown, Escape closes it whatever the page says.
  dialog.onclose = () => open.has(answer) && (mustStay() ? dialog.showModal() : close());
  left.addEventListener("abort", dismiss);
  open.set(answer, mustStay);
  setBusy(false);
  document.body.append(dialog);
  dialog.showModal();
  return answer;
}

/**
 * @param {Owner} owner
 * @param {string} title
 * @param {string | (string | HTMLElement)[]} text
 * @param {string} action
 * @param {() => unknown} submit
 */
export function confirmLoss(owner, title, text, action, submit) {
  const body = [text]
    .flat()
    .map((part) => (part && typeof part === "string" ? h("p", {}, part) : part));
  return ask(owner, { title, body, action, danger: true, submit });
}
