// @ts-nocheck
// Getting photos from the user, and showing photos and crops.

import { ask } from "./dialogs.js";
import { button, h } from "../lib/dom.js";

export const PHOTO_TYPES = "image/*,.heic,.heif,.pgm";

export const imageOf = async (response, alt = "") => pictureOf(await response.blob(), alt);
export const blobOf = (base64) => new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);

export async function pictureOf(blob, alt = "") {
  const image = h("img", { alt, src: URL.createObjectURL(blob) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

const whenVisible = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    whenVisible.unobserve(target);
    target.fetchCrop()
      .then(imageOf)
      .then((image) => target.append(image), () => (target.title = "No picture"));
  }
}, { rootMargin: "300px" });

export const crop = (view, faceId) => stored(view, faceId && `faces/${faceId}/crop`);

/** A stored picture. It needs the key, so it is fetched, and only once it is about to be seen. */
export function stored({ api, left }, path) {
  const frame = h("span.crop");
  if (path) {
    frame.fetchCrop = () => api.request("GET", path);
    whenVisible.observe(frame);
    left.addEventListener("abort", () => whenVisible.unobserve(frame));
  }
  return frame;
}

/** The photo as the service decodes it, since browsers cannot show HEIC or TIFF. */
export async function preview({ api }, file) {
  const response = await api.unscoped.request("POST", "preview", { form: { image: file } });
  const [width, height] = response.headers.get("Photo-Size").split("x").map(Number);
  return { file, width, height, image: await imageOf(response, "The photo") };
}

export function cutOut(photo, box) {
  const canvas = h("canvas", { width: 112, height: 112 });
  const scale = photo.image.naturalWidth / photo.width;
  const side = 1.4 * Math.max(box.width, box.height) * scale;
  const [x, y] = centre(box).map((value) => value * scale - side / 2);
  canvas.getContext("2d").drawImage(photo.image, x, y, side, side, 0, 0, 112, 112);
  return h("span.crop", {}, canvas);
}

export const centre = (box) => [box.x + box.width / 2, box.y + box.height / 2];

export function picker(label, properties, onfiles, style = "") {
  const input = h("input", { type: "file", hidden: true, ...properties });
  input.onchange = () => {
    if (input.files.length) onfiles([...input.files]);
    input.value = "";
  };
  return [button(label, () => input.click(), style), input];
}

/** Takes drops anywhere on the page, until `signal` aborts. */
export function onDrop(signal, handle) {
  const mark = (on) => document.body.classList.toggle("dragging", on);
  addEventListener("dragover", (event) => { event.preventDefault(); mark(true); }, { signal });
  addEventListener("dragleave", () => mark(false), { signal });
  addEventListener("drop", (event) => {
    event.preventDefault();
    mark(false);
    if (!document.querySelector("dialog")) handle(event.dataTransfer);
  }, { signal });
}

/** Gives `use` a video element that plays the webcam, and switches that off afterwards. */
export async function withWebcam(use) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow the webcam only over HTTPS or on localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280 } }).catch(() => {
    throw new Error("No webcam is available, or this page may not use it.");
  });
  const video = h("video.wide", { srcObject: stream, muted: true, playsInline: true });
  try {
    await video.play();
    return await use(video);
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}

/** Resolves to a photo, or null. */
export const webcam = (view) => withWebcam((video) => {
  const snap = () => new Promise((resolve) => {
    const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob(resolve, "image/jpeg", 0.92);
  });
  return ask(view, { title: "Webcam", body: video, action: "Take photo", submit: snap });
});
