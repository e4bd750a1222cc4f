// What must outlast a page: work under way, and failures, which stay until they are dismissed.
import { button, fill, h, notice } from "../lib/dom.js";

const STALLED_MS = 20_000;
const tray = /** @type {HTMLElement} */ (document.querySelector("#tray"));
/** @type {Set<Task>} */
const running = new Set();

addEventListener("beforeunload", (event) => tasksRunning() && event.preventDefault());
addEventListener("failure", (event) => report(/** @type {CustomEvent} */ (event).detail));

/** Or waiting, with files that only this tab has, for the user to decide. */
export const tasksRunning = () => running.size > 0 || Boolean(tray.querySelector(".note button"));

/** For a change of key. The next user may not see names, so it only says that work was cut short. */
export function clearTray() {
  const unfinished = tasksRunning();
  running.clear();
  fill(tray);
  if (unfinished)
    report("Some photos had not been sent or decided yet. Add them again.", "caution");
}

/** @param {HTMLElement} message */
function show(message) {
  tray.prepend(message);
  tray.scrollTop = 0;
}

/**
 * For good news alone, since it soon goes.
 * @param {string} text
 */
export function toast(text) {
  const message = h("p.toast", { role: "status" }, text);
  show(message);
  setTimeout(() => message.remove(), 4000 + 40 * text.length);
}

/**
 * @param {string} text
 * @param {"failure" | "caution"} [kind]
 */
export function report(text, kind = "failure") {
  if ([...tray.querySelectorAll(".notice")].some((one) => one.textContent === text)) return;
  const message = notice(text);
  message.classList.add("grow", kind);
  const card = h(".card.row", {}, [message, button("Dismiss", () => card.remove())]);
  show(card);
}

/**
 * It stays until it is used or dismissed. Gives a function that withdraws it.
 * @param {string} text
 * @param {() => Promise<unknown>} undo
 * @param {() => Promise<unknown>} [settle] What is left to do once there is no way back.
 */
export function offerUndo(text, undo, settle) {
  const withdraw = () => card.remove();
  /** @type {(label: string, act: () => unknown) => HTMLElement} */
  const ending = (label, act) =>
    button(label, async () => {
      await act();
      withdraw();
    });
  const card = h(".card.row", {}, [
    h("p.grow", { role: "status" }, text),
    ending("Undo", () => undo().then(() => toast("Undone."))),
    ending("Done", () => settle?.()),
  ]);
  show(card);
  return withdraw;
}

/**
 * Takes away the messages that may name someone who has been erased.
 * @param {string} name
 */
export function forgetName(name) {
  for (const message of tray.querySelectorAll(".toast, .task")) {
    if (message.matches(".toast") || message.ariaLabel?.includes(` to ${name} in `))
      message.remove();
  }
}

/** Work of many steps, with its progress and what went wrong on the way. */
export class Task {
  stopped = false;
  #bar = h("progress", { ariaLabel: "Progress" });
  #status = h("p", { role: "status" });
  #notes = h(".stack.tight.small");
  #end = h(".row", {}, [button("Stop", () => this.#stop())]);
  #card;
  #requests = new AbortController();
  /** Aborts when the task is abandoned. */
  signal = this.#requests.signal;
  #stalled = h(".row.note");
  #timer = 0;

  /** @param {string} title */
  constructor(title) {
    const text = h(".stack.tight.grow", {}, h("strong", { dir: "auto" }, title), this.#status);
    const head = h(".row", {}, text, this.#end);
    this.#card = h("section.card.stack.task", { ariaLabel: title }, head, this.#bar, this.#notes);
    show(this.#card);
    running.add(this);
  }

  #stop() {
    this.stopped = true;
    fill(this.#end, "Stopping…");
  }

  /**
   * @param {string} text
   * @param {number} [share] From 0 to 1, where it is known.
   */
  progress(text, share) {
    fill(this.#status, text);
    this.#watch();
    if (share !== undefined) this.#bar.value = share;
  }

  /**
   * What to show whenever there has been no progress for long.
   * @param {...unknown} content
   */
  whenStalled(...content) {
    fill(this.#stalled, content);
    this.#watch();
  }

  #watch() {
    clearTimeout(this.#timer);
    this.#stalled.remove();
    if (running.has(this) && this.#stalled.hasChildNodes())
      this.#timer = setTimeout(() => this.#card.append(this.#stalled), STALLED_MS);
  }

  abandon() {
    this.stopped = true;
    this.#requests.abort();
    this.dismiss();
  }

  /**
   * @param {...unknown} content
   * @returns {HTMLElement}
   */
  note(...content) {
    return this.#notes.appendChild(h(".row.note", {}, content));
  }

  /** @param {...unknown} outcome */
  finish(...outcome) {
    running.delete(this);
    this.#watch();
    this.#bar.remove();
    fill(this.#status, outcome);
    fill(this.#end, [button("Dismiss", () => this.dismiss())]);
  }

  /** @param {string} reason */
  fail(reason) {
    this.finish();
    this.#status.append(notice(reason));
  }

  get hasNotes() {
    return this.#notes.hasChildNodes();
  }

  dismiss() {
    running.delete(this);
    this.#card.remove();
  }
}
