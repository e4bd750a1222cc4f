// A clip, played above a timeline of the people in it.
import { count, h, keyed, muted, shown } from "../lib/dom.js";
import { nameless } from "../lib/messages.js";
import { cropCard } from "./face_card.js";

/** @import { View } from "../lib/view.js" */
/** @import { Answer } from "./face_card.js" */
/** @typedef {Answer & { at: number, start: number, end: number, crop: string, spans: { start: number, end: number }[] }} Track */

const MAX_BYTES = 128 * 2 ** 20;
export const CLIP_TYPES = "video/*,.mkv,.mts,.m2ts,.ts,.flv,.mjpeg,.mjpg";

/** @param {File} file */
export const isClip = (file) =>
  file.type.startsWith("video/") ||
  /\.(mp4|m4v|mov|webm|mkv|avi|m?ts|m2ts|flv|mpe?g|mjpe?g)$/i.test(file.name ?? "");

/** @param {number} seconds */
const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

/**
 * @param {View} view
 * @param {File} file
 * @param {string | undefined} backend
 */
export async function showClip(view, file, backend) {
  if (file.size > MAX_BYTES) throw new Error("The clip is over 128 MiB. Cut it into parts.");
  const form = { video: file, backend, crops: true, sighting: false };
  /** @type {{ tracks: Track[], duration: number, backend: string }} */
  const answer = await view.api.call("POST", "track", { form, signal: view.left });
  const cards = await Promise.all(
    answer.tracks.map((track, index) => {
      const caption = `Person ${index + 1}, ${clock(track.start)} to ${clock(track.end)}`;
      return cropCard(view, track, track.crop, {
        number: index + 1,
        caption,
        backend: answer.backend,
      });
    }),
  );
  return { stage: player(view, file, answer), cards };
}

/**
 * @param {View} view
 * @param {File} file
 * @param {{ tracks: Track[], duration: number }} answer
 */
function player({ memory, signal, left }, file, { tracks, duration }) {
  const src = URL.createObjectURL(file);
  AbortSignal.any([signal, left]).addEventListener("abort", () => URL.revokeObjectURL(src));
  const video = h("video", { src, controls: true, muted: true, playsInline: true });
  video.currentTime = memory.time ?? 0;
  const unplayable = muted("This browser cannot play this kind of clip. The answers still hold.");
  unplayable.hidden = true;
  /** @param {number} seconds */
  const share = (seconds) => `${Math.min(100, (100 * seconds) / (duration || 1))}%`;

  const rows = tracks.map((track, index) => {
    const name = `${index + 1} ${shown(track.person, track.display_name) ?? nameless(track)}`;
    const spans = track.spans.map(({ start, end }, at) => {
      const style = { left: share(start), width: share(end - start) };
      const onclick = () => {
        video.currentTime = start <= track.at && track.at <= end ? track.at : start;
      };
      const ariaLabel = `${name}, ${clock(start)} to ${clock(end)}`;
      return keyed(
        `span ${index} ${at}`,
        h("button", { type: "button", style, ariaLabel, onclick }),
      );
    });
    const lane = h(`.lane${track.person ? ".named" : ""}`, {}, spans, h("b"));
    return h(".stack.tight", {}, h("span.small", { dir: "auto" }, name), lane);
  });
  const timeline = h(".timeline.stack", { role: "group", ariaLabel: "Timeline" }, rows);
  video.ontimeupdate = () => {
    memory.time = video.currentTime;
    timeline.style.setProperty("--now", share(video.currentTime));
  };
  const giveUp = () => {
    video.hidden = true;
    unplayable.hidden = false;
  };
  video.onerror = giveUp;
  video.onloadedmetadata = () => video.videoWidth || giveUp(); // it may know only the sound's codec
  const summary = h(
    "p.muted.small",
    {},
    `${count(tracks.length, "person", "people")} in ${clock(duration)}`,
  );
  return h(".stack.clip", {}, video, unplayable, timeline, summary);
}
