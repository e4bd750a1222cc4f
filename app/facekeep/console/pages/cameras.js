// The Cameras page: the list, or one camera with its live picture.
import { areaEditor, drawAreas } from "../components/camera_areas.js";
import { cameraForm, cameraPath, offerToTrust } from "../components/camera_form.js";
import { CameraPicture, TOO_SMALL } from "../components/camera_picture.js";
import { confirmLoss } from "../components/dialogs.js";
import { toast } from "../components/tray.js";
import { button, empty, fill, h, heading, loading, muted, notice, table } from "../lib/dom.js";
import { plain } from "../lib/messages.js";
import { repeat } from "../lib/repeat.js";

/** @import { View } from "../lib/view.js" */
/**
 * @typedef {object} CameraFields
 * @property {string} id
 * @property {string} name
 * @property {string} source
 * @property {boolean} enabled
 * @property {string} status
 * @property {string | null} last_error
 * @property {string | null} cause
 * @property {string | null} last_frame_at
 * @property {number | null} frame_rate
 * @property {boolean} faces_too_small
 * @property {number} min_face
 * @property {boolean} require_liveness
 * @property {string | null} aspect_ratio
 * @property {number} rotation
 * @property {string | null} fingerprint
 * @property {string | null} offered_fingerprint
 *
 * @typedef {CameraFields & import("../components/camera_areas.js").Areas} Camera
 */

/** @type {Record<string, string>} */
const STATUSES = {
  off: "Off",
  connecting: "Connecting",
  online: "Online",
  overloaded: "Overloaded",
  offline: "Offline",
};
const [PICTURE_MS, STATUS_MS] = [200, 2000];

/** @type {(view: View, name: string) => Promise<unknown[]>} */
export const camerasPage = (view, name) => (name ? cameraPage(view, name) : listPage(view));

/** @param {Camera} camera */
const badge = ({ status }) =>
  h(`span.badge${status === "online" ? "" : ".caution"}`, {}, STATUSES[status]);

/** @param {Camera} camera */
function remarks({ status, last_error, cause, last_frame_at, frame_rate, faces_too_small }) {
  const since = last_frame_at && `Last picture: ${new Date(last_frame_at).toLocaleString()}.`;
  return [
    frame_rate && `${Math.round(frame_rate)} frames a second.`,
    status === "overloaded" && "This machine cannot keep up, so its cameras skip some frames.",
    last_error && plain(last_error),
    cause === "login" && "It is tried again in 15 minutes, or when you save its settings.",
    status === "offline" && since,
    faces_too_small && TOO_SMALL,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Keeps `element` true, and leaves it alone while its text stays the same.
 * @param {View} view
 * @param {HTMLElement} element
 * @param {() => Promise<HTMLElement>} build
 */
function keepCurrent(view, element, build) {
  repeat(view.signal, async () => {
    const content = await build().catch((error) => notice(error.message));
    const focused = element.contains(document.activeElement);
    if (content.textContent !== element.textContent && !focused) fill(element, content);
    return STATUS_MS;
  });
  return element;
}

/** @param {View} view */
async function listPage(view) {
  async function add() {
    const camera = await cameraForm(view);
    if (camera) location.hash = view.href("cameras", camera.name);
  }
  async function list() {
    /** @type {Camera[]} */
    const cameras = (await view.api.get("cameras")).items;
    const rows = cameras.map((camera) => [
      h("a", { href: view.href("cameras", camera.name), dir: "auto" }, camera.name),
      badge(camera),
      remarks(camera),
    ]);
    if (rows.length) return h(".card", {}, table(["Name", "Status", "Details"], rows));
    return empty(
      "No camera yet",
      admin ? "Paste a camera's address, and see its picture." : "An administrator can add one.",
    );
  }
  const admin = view.me.role === "admin";
  return [
    heading(
      "Cameras",
      "Facekeep watches these, and tells you who comes by.",
      admin && button("Add a camera", add, ".primary"),
    ),
    keepCurrent(view, h("div", {}, await list()), list),
  ];
}

/**
 * @param {View} view
 * @param {string} name
 */
async function cameraPage(view, name) {
  const path = cameraPath(name);
  /** @type {Camera} */
  const camera = await view.api.get(path);
  const admin = view.me.role === "admin";
  /** @param {Record<string, unknown>} json */
  const change = (json) =>
    requireSame(view, camera)
      .then(() => view.api.call("PATCH", path, { json }))
      .then(view.refresh);

  async function status() {
    /** @type {Camera} */
    const now = await view.api.get(path);
    const fingerprint = now.offered_fingerprint;
    const offer = admin && fingerprint && offerToTrust(fingerprint, () => change({ fingerprint }));
    return h(".stack", {}, h(".row", {}, badge(now), muted(remarks(now))), offer);
  }
  const head = [
    heading(camera.name, camera.source, admin && controls(view, camera, change)),
    keepCurrent(view, h("div", {}, await status()), status),
  ];
  if (!camera.enabled)
    return [...head, empty("The camera is switched off", "Facekeep does not connect to it.")];

  const picture = livePicture(view, path);
  const layer = h(".layer");
  picture.frame.append(layer);
  if (!admin) {
    drawAreas(layer, camera);
    return [...head, picture.element];
  }
  view.memory.areas ??= { watch_areas: camera.watch_areas, ignore_areas: camera.ignore_areas };
  async function save() {
    await change(view.memory.areas);
    toast("The areas are saved.");
  }
  return [...head, picture.element, areaEditor(layer, view.memory.areas, save)];
}

/**
 * @param {View} view
 * @param {string} path
 */
function livePicture(view, path) {
  const picture = new CameraPicture();
  fill(picture.words, loading("Connecting…"));
  repeat(view.signal, async () => {
    try {
      await picture.show(await view.api.call("GET", `${path}/picture`, { signal: view.signal }));
      return PICTURE_MS;
    } catch (error) {
      picture.fail(/** @type {Error} */ (error).message);
      return STATUS_MS;
    }
  });
  return picture;
}

/**
 * @param {View} view
 * @param {Camera} camera
 * @param {(json: Record<string, unknown>) => Promise<void>} change
 */
function controls(view, camera, change) {
  async function settings() {
    await requireSame(view, camera);
    const saved = await cameraForm(view, camera);
    if (saved) view.replace("cameras", saved.name);
  }
  const text = "Its address and areas are deleted. Its sightings stay in the log.";
  const remove = () =>
    confirmLoss(view, `Remove ${camera.name}?`, text, "Remove", async () => {
      await requireSame(view, camera);
      await view.api.call("DELETE", cameraPath(camera.name));
      view.replace("cameras");
    });
  return [
    button("Settings", settings),
    button(camera.enabled ? "Switch off" : "Switch on", () => change({ enabled: !camera.enabled })),
    button("Remove", remove, ".danger"),
  ];
}

/**
 * The page may be old, and the name another camera's by now.
 * @param {View} view
 * @param {Camera} camera
 */
async function requireSame({ api }, { id, name }) {
  if ((await api.get(cameraPath(name))).id !== id)
    throw new Error("Another camera has this name now. Reload the page.");
}
