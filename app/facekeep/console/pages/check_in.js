// The page for a tablet at the entrance. It speaks only to, and of, whoever stands nearest.
import { KioskCamera } from "../components/kiosk_camera.js";
import { button, h } from "../lib/dom.js";
import { repeat } from "../lib/repeat.js";

/** @import { View } from "../lib/view.js" */
/**
 * @typedef {object} Track
 * @property {string | null} person
 * @property {string | null} display_name
 * @property {boolean | null} active
 * @property {string} outcome
 * @property {string | null} reason
 * @property {string[]} flaws
 * @property {number} start
 * @property {number} end
 * @property {{ width: number, height: number }} last_box
 *
 * @typedef {[text: string, tone: string]} Message
 */

const [BUSY_MS, IDLE_MS, RETRY_MS, ANSWER_MS] = [60, 200, 2000, 10_000];
const LINGER_MS = 1000; // a message outlasts a frame in which the face was missed
const [UNKNOWN_SECONDS, UNCLEAR_SECONDS] = [1.5, 6]; // before someone is sent to the desk
const [FAR, NEAR] = [0.14, 0.55]; // a face's size, in the picture's shorter sides
const DESK = "Please ask at the desk.";
/** @type {Message} */
const WAITING = ["Look at the camera to check in.", ""];

/** @param {Track} track */
const size = ({ last_box: { width, height } }) => Math.sqrt(width * height);

/**
 * @param {Track} track
 * @param {number} side
 * @returns {Message}
 */
function messageFor(track, side) {
  const name = track.display_name ?? track.person;
  if (name && track.active) return [`Welcome, ${name}`, "welcome"];
  if (name) return [`${name}, your membership is not active. ${DESK}`, "caution"];
  if (track.outcome === "unclear" && size(track) < FAR * side) return ["Please come closer.", ""];
  if (track.outcome === "unclear" && size(track) > NEAR * side)
    return ["Please step back a little.", ""];
  const patience = track.outcome === "unknown" ? UNKNOWN_SECONDS : UNCLEAR_SECONDS;
  return track.end - track.start > patience
    ? [DESK, "caution"]
    : ["Look straight at the camera.", ""];
}

/** @param {View} view */
export async function checkInPage(view) {
  const { keeps_log } = await view.api.get("me");
  const unrecorded = !keeps_log && h("p.small", {}, "Nothing is recorded, because the log is off.");
  const camera = new KioskCamera();
  const words = h("h1", { dir: "auto", ariaLive: "polite" });
  const fillScreen = button("Full screen", () => document.documentElement.requestFullscreen());
  const warning =
    view.manages &&
    h(
      "p.small",
      {},
      "This key can also read and change the gallery. Give a tablet an identify key.",
    );
  const page = h(
    ".kiosk",
    {},
    camera.video,
    words,
    h(".row.corner", {}, unrecorded, warning, fillScreen),
  );
  /** @type {string | undefined} */
  let state;
  let lastSeen = 0;

  /** @param {Message} message */
  function say([text, tone]) {
    if (words.textContent !== text) words.textContent = text;
    page.dataset.tone = tone;
  }

  /**
   * @param {Blob} image
   * @returns {Promise<Track[]>}
   */
  async function send(image) {
    const form = { image, at: performance.now() / 1000, state, liveness: true };
    const signal = AbortSignal.any([view.signal, AbortSignal.timeout(ANSWER_MS)]);
    const answer = await view.api.call("POST", "track/live", { form, signal });
    state = answer.state;
    return answer.tracks;
  }

  async function look() {
    if (!state) await send(await camera.blank());
    const image = await camera.frame();
    if (view.signal.aborted) camera.close();
    const [nearest] = (image ? await send(image) : []).sort((a, b) => size(b) - size(a));
    if (nearest) {
      lastSeen = performance.now();
      say(messageFor(nearest, Math.min(camera.video.videoWidth, camera.video.videoHeight)));
    } else if (performance.now() - lastSeen > LINGER_MS) say(WAITING);
    return nearest || !image ? BUSY_MS : IDLE_MS;
  }

  repeat(view.signal, () =>
    look().catch((error) => {
      if (error.problem?.stale) state = undefined;
      say([`Check-in is paused. ${error.message} ${DESK}`, "caution"]);
      return RETRY_MS;
    }),
  );
  say(WAITING);
  view.signal.addEventListener("abort", () => camera.close());
  keepAwake(view.signal);
  return page;
}

/**
 * The browser gives the lock up whenever the tab is hidden.
 * @param {AbortSignal} until
 */
function keepAwake(until) {
  /** @type {WakeLockSentinel | undefined} */
  let lock;
  until.addEventListener("abort", () => lock?.release());
  repeat(until, async () => {
    if (!lock || lock.released) lock = await navigator.wakeLock?.request().catch(() => undefined);
    return 5000;
  });
}
