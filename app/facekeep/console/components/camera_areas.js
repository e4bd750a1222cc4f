// Drawing the areas that a camera watches and ignores, by dragging or by typing.
import { button, field, fill, h, muted, section, select } from "../lib/dom.js";
import { placed } from "./camera_picture.js";

/**
 * @typedef {import("./marked_photo.js").Box} Box
 * @typedef {{ watch_areas: Box[], ignore_areas: Box[] }} Areas
 */

const KINDS = /** @type {const} */ ({ watch_areas: "Watch", ignore_areas: "Ignore" });
const EDGES = /** @type {const} */ ({ x: "Left", y: "Top", width: "Width", height: "Height" });
const SMALLEST = 0.02; // of the picture: anything less was a click

/** @type {<T extends object>(object: T) => (keyof T)[]} */
const keys = (object) => /** @type {any} */ (Object.keys(object));

/**
 * @param {HTMLElement} layer
 * @param {Areas} areas
 */
export function drawAreas(layer, areas) {
  const boxes = keys(KINDS).map((kind) =>
    areas[kind].map((area) => h(`.area.${kind}`, { style: placed(area) }, KINDS[kind])),
  );
  return fill(layer, boxes);
}

/**
 * @param {HTMLElement} layer Lies over the picture.
 * @param {Areas} areas It is changed in place.
 * @param {() => Promise<unknown>} save
 */
export function areaEditor(layer, areas, save) {
  const choice = select({ watch_areas: "An area to watch", ignore_areas: "An area to ignore" }, "");
  const chosen = () => areas[/** @type {keyof Areas} */ (choice.value)];
  const list = h(".stack");

  function redraw() {
    drawAreas(layer, areas);
    const rows = keys(KINDS).map((kind) => areas[kind].map((area) => row(kind, area)));
    fill(list, rows);
  }

  /**
   * @param {keyof Areas} kind
   * @param {Box} area
   */
  function row(kind, area) {
    const inputs = keys(EDGES).map((edge) => {
      const input = h("input", {
        type: "number",
        min: 0,
        max: 100,
        value: Math.round(100 * area[edge]),
      });
      input.oninput = () => {
        area[edge] = Number(input.value) / 100;
        drawAreas(layer, areas);
      };
      return field(`${EDGES[edge]}, %`, input);
    });
    const remove = button("Delete", () => {
      areas[kind] = areas[kind].filter((one) => one !== area);
      redraw();
    });
    return h(".row.bottom.edges", {}, h("span.badge", {}, KINDS[kind]), inputs, remove);
  }

  onDrag(layer, (area, done) => {
    drawAreas(layer, { ...areas, [choice.value]: [...chosen(), area] });
    if (!done) return;
    if (Math.min(area.width, area.height) >= SMALLEST) chosen().push(area);
    redraw();
  });
  const add = button("Add by numbers", () => {
    chosen().push({ x: 0.25, y: 0.25, width: 0.5, height: 0.5 });
    redraw();
  });
  redraw();
  return section(
    "Areas",
    button("Save areas", save, ".primary"),
    muted("Drag on the picture to draw. Without an area to watch, the whole picture is watched."),
    h(".row.bottom", {}, field("Draw", choice), add),
    list,
  );
}

/**
 * @param {HTMLElement} layer
 * @param {(area: Box, done: boolean) => void} report
 */
function onDrag(layer, report) {
  /** @param {PointerEvent} event */
  function point({ clientX, clientY }) {
    const { left, top, width, height } = layer.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    return shares.map((share) => Math.round(100 * Math.max(0, Math.min(1, share))));
  }
  layer.classList.add("drawable");
  layer.onpointerdown = (down) => {
    const [x, y] = point(down);
    layer.setPointerCapture(down.pointerId);
    layer.onpointermove = layer.onpointerup = (event) => {
      const [toX, toY] = point(event);
      const done = event.type === "pointerup";
      if (done) layer.onpointermove = layer.onpointerup = null;
      const corner = { x: Math.min(x, toX) / 100, y: Math.min(y, toY) / 100 };
      report({ ...corner, width: Math.abs(toX - x) / 100, height: Math.abs(toY - y) / 100 }, done);
    };
  };
}
