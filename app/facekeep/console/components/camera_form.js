// Adding a camera, or changing one. A new address is tested before it is saved.
import { button, field, fill, h, loading, muted, notice, option, select } from "../lib/dom.js";
import { CameraPicture } from "./camera_picture.js";
import { ask, STAY } from "./dialogs.js";

/** @import { View } from "../lib/view.js" */
/** @import { Failure } from "../lib/client.js" */
/** @import { Camera } from "../pages/cameras.js" */

const SHAPES = { "": "As it arrives", "16:9": "16:9", "4:3": "4:3", "1:1": "1:1", "9:16": "9:16" };
const TURNS = {
  0: "No",
  90: "A quarter to the right",
  180: "Upside down",
  270: "A quarter to the left",
};

/** @param {string} name */
export const cameraPath = (name) => `cameras/${encodeURIComponent(name)}`;

/**
 * @param {string} fingerprint
 * @param {() => unknown} trust
 */
export const offerToTrust = (fingerprint, trust) =>
  h(
    ".stack",
    {},
    muted("Cameras often make their own certificate. Its SHA-256 fingerprint is:"),
    h("code", {}, fingerprint),
    h(".row", {}, button("Trust this certificate", trust)),
  );

/**
 * Resolves to the saved camera, or to null.
 * @param {View} view
 * @param {Camera} [camera]
 */
export function cameraForm(view, camera) {
  const name = h("input", {
    required: true,
    maxLength: 64,
    value: camera?.name ?? "",
    placeholder: "Front door",
  });
  const source = h("input", {
    required: !camera,
    maxLength: 2000,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    placeholder: camera?.source ?? "rtsp://user:password@192.168.1.20:554/stream",
  });
  const ownShape = camera?.aspect_ratio ?? "";
  const shape = select({ [ownShape]: ownShape, ...SHAPES }, ownShape);
  const rotation = select(TURNS, camera?.rotation ?? 0);
  const smallest = h("input", { type: "number", min: 0, max: 1000, value: camera?.min_face ?? 0 });
  const live = h("input", { type: "checkbox", checked: camera?.require_liveness ?? false });
  const result = h(".stack");
  let fingerprint = camera?.fingerprint ?? null;
  let passed = "";

  const settings = () => ({
    source: source.value.trim() || undefined,
    aspect_ratio: shape.value || null,
    rotation: Number(rotation.value),
    min_face: Number(smallest.value),
    require_liveness: live.checked,
    fingerprint,
  });

  async function test() {
    const json = settings();
    if (!json.source) throw new Error("Paste the camera's address first.");
    fill(result, loading("Connecting…"));
    try {
      const picture = new CameraPicture();
      await picture.show(await view.api.call("POST", "cameras/test", { json }));
      fill(result, picture.element);
      passed = json.source;
    } catch (error) {
      passed = "";
      fill(result, failure(/** @type {Failure} */ (error)));
    }
    return STAY;
  }

  /** @param {Failure} error */
  function failure({ message, code, problem }) {
    const trust = () => {
      fingerprint = problem.fingerprint;
      return test();
    };
    const anyway = button("Save without a picture", () => {
      passed = source.value.trim();
      source.form.requestSubmit();
    });
    const next = problem.fingerprint
      ? offerToTrust(problem.fingerprint, trust)
      : h(".row", {}, anyway);
    return [notice(message), code === "no_picture" && next];
  }

  async function submit() {
    const tested = () => [passed, ""].includes(source.value.trim());
    if (!tested()) await test();
    if (!tested()) return STAY;
    const json = { ...settings(), name: name.value };
    return view.api.call(camera ? "PATCH" : "POST", camera ? cameraPath(camera.name) : "cameras", {
      json,
    });
  }

  const more = [
    field("Shape of the picture", shape),
    field("Turn the picture", rotation),
    field("Ignore faces under so many pixels", smallest),
    option(live, "Require liveness", "Prints and screens get no name. Nor do small faces."),
  ];
  const body = [
    field("Name", name),
    field("Address", source),
    muted(
      camera
        ? "Leave the address empty to keep it."
        : "A stream (RTSP or HTTP), or a JPEG snapshot. The camera's manual has it.",
    ),
    h(
      "details",
      { open: Boolean(camera) },
      h("summary", {}, "More settings"),
      h(".stack", {}, more),
    ),
    result,
  ];
  const title = camera ? "Camera settings" : "Add a camera";
  return ask(view, { title, body, action: "Save", submit, others: { Test: test } });
}
