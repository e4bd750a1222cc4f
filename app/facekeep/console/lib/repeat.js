// Asking again and again, for as long as a page is open.
import { pause } from "./dom.js";

/**
 * It rests while the tab is hidden.
 * @param {AbortSignal} until
 * @param {() => Promise<number>} step Resolves to the milliseconds before the next step.
 */
export async function repeat(until, step) {
  while (!until.aborted) await pause(document.hidden ? 500 : await step());
}
