// Each entry of the browser's history remembers what Back should bring back.
// That may be a photo, so it is kept in memory alone, and the history holds only a number.

const REMEMBERED = 12;

/**
 * @typedef {object} Entry
 * @property {any} memory The page's own.
 * @property {number} scroll
 * @property {string} [focus] The `data-key` of what last had it.
 */

/** @type {Map<number, Entry>} */
const entries = new Map();
/** @type {Entry | null} The one on screen; null while another is being drawn. */
let showing = null;
let leaving = new AbortController();
history.scrollRestoration = "manual";

addEventListener("focusin", noteFocus);
addEventListener("click", noteFocus, { capture: true }); // a tap moves no focus in Safari

/** @param {Event} event */
function noteFocus({ target }) {
  if (!showing || !(target instanceof Element) || !target.closest("main")) return;
  showing.focus = target.closest("[data-key]")?.getAttribute("data-key") ?? undefined;
}

/** Aborts when the user leaves the page that they are on now. */
export const pageLeft = () => leaving.signal;

export function leave() {
  suspend();
  leaving.abort();
  leaving = new AbortController();
}

/** Notes where the user is, before the page is taken away or drawn again. */
export function suspend() {
  if (showing) showing.scroll = scrollY;
  showing = null;
}

export function currentEntry() {
  if (!history.state) history.replaceState(Math.random(), "");
  const entry = entries.get(history.state) ?? { memory: {}, scroll: 0 };
  entries.delete(history.state);
  entries.set(history.state, entry);
  for (const old of [...entries.keys()].slice(0, -REMEMBERED)) entries.delete(old);
  return entry;
}

/**
 * Puts scroll and focus back, once the page is drawn.
 * @param {Entry} entry
 * @param {HTMLElement} main
 */
export function resume(entry, main) {
  const keyed = entry.focus && main.querySelector(`[data-key="${CSS.escape(entry.focus)}"]`);
  (keyed instanceof HTMLElement ? keyed : main).focus({ preventScroll: true });
  scrollTo(0, entry.scroll);
  showing = entry;
}

export const forgetEntries = () => entries.clear();
