// The check-in page's webcam, which is opened again whenever it is lost.
import { h } from "../lib/dom.js";

const WANTED = { video: { facingMode: "user", width: { ideal: 640 }, height: { ideal: 480 } } };
const STALLED_MS = 4000;
const QUALITY = 0.92; // less would blur the texture by which a print is told

/** @type {Record<string, string>} */
const FAULTS = {
  NotAllowedError: "The browser does not allow the camera. Allow it in the site's settings.",
  TypeError: "The browser offers its camera only on https, or on localhost.",
};

export class KioskCamera {
  /** @type {HTMLVideoElement} */
  video = h("video.mirrored", {
    muted: true,
    playsInline: true,
    ariaLabel: "You, as the camera sees you",
  });
  #canvas = h("canvas");
  /** @type {MediaStream | null} */
  #stream = null;
  #last = { time: -1, at: 0 };

  /** Resolves to null if there is no new frame yet. */
  async frame() {
    const { video } = this;
    const stalled = performance.now() - this.#last.at > STALLED_MS;
    if (!this.#stream?.active || stalled) await this.#open();
    if (!video.videoWidth || video.currentTime === this.#last.time) return null;
    this.#last = { time: video.currentTime, at: performance.now() };
    return this.#jpeg(video.videoWidth, video.videoHeight, video);
  }

  /** A stream takes a face in its first frame for a picture on the wall, so it begins with this. */
  blank() {
    return this.#jpeg(64, 64, null);
  }

  close() {
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
    this.#stream = null;
  }

  async #open() {
    this.close();
    try {
      this.#stream = await navigator.mediaDevices.getUserMedia(WANTED);
    } catch (error) {
      throw new Error(FAULTS[/** @type {Error} */ (error).name] ?? "The camera cannot be opened.");
    }
    this.video.srcObject = this.#stream;
    this.#last = { time: -1, at: performance.now() };
    this.video.play().catch(() => {}); // it then stalls, and is opened again
  }

  /**
   * @param {number} width
   * @param {number} height
   * @param {HTMLVideoElement | null} source
   * @returns {Promise<Blob>}
   */
  #jpeg(width, height, source) {
    const context = Object.assign(this.#canvas, { width, height }).getContext("2d");
    if (source) context.drawImage(source, 0, 0);
    return new Promise((resolve) => this.#canvas.toBlob(resolve, "image/jpeg", QUALITY));
  }
}
