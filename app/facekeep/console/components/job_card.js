// One job in the Import page's list, with the files that it skipped.

import { button, count, fill, h, muted, notice, table } from "../lib/dom.js";
import { BACKENDS, explain, plain } from "../lib/messages.js";
import { confirmLoss } from "./dialogs.js";
import { enrol } from "./enrol.js";
import { PHOTO_TYPES, picker } from "./photos.js";
import { report } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{ path: string, person: string, code: string, reason: string, look_alike: string | null }} Skipped */

/** @type {Record<string, string>} */
const STATES = { receiving: "Incomplete", running: "Running", done: "Done", failed: "Failed" };
const ABOUT_THE_FACE = [
  "several_faces",
  "poor_quality",
  "no_face",
  "look_alike",
  "unlike_person",
  "not_found",
  "bad_image",
];
const PAGE = 100;

/**
 * @param {View} view
 * @param {{ id: string, kind: string, backend: string, created_at: string }} job
 * @param {() => unknown} review
 */
export function jobCard(view, { id, kind, backend, created_at }, review) {
  const what = kind === "import" ? "import" : "job";
  let begun = false;
  const remove = () => view.api.call("DELETE", `jobs/${id}`);
  const stop = () => (begun ? view.api.call("POST", `jobs/${id}/cancel`) : remove());
  /** @type {(label: string, title: string, text: string, act: () => unknown) => HTMLElement} */
  const ending = (label, title, text, act) =>
    button(label, () => confirmLoss(view, title, text, label, act));
  const stays = kind === "import" ? "Faces that it has enrolled stay." : "No face is lost.";
  const cancel = ending(`Cancel the ${what}`, `Cancel this ${what}?`, `It stops. ${stays}`, stop);
  const clear = ending("Clear", "Clear this report?", `Only the report goes. ${stays}`, remove);
  const resume = button("Preview", review, ".primary");
  const [title, badge, summary] = [h("h2"), h("span.badge"), muted()];
  const bar = h("progress", { ariaLabel: "Progress" });
  const [faceless, fault] = [notice(""), notice("")];
  const skipped = fileList(view, `jobs/${id}/skipped`, "skipped file");
  const warnings = fileList(view, `jobs/${id}/warnings`, "warning");
  const when = h("span.muted.small", {}, new Date(created_at).toLocaleString());
  const head = h(".row", {}, h(".stack.tight.grow", {}, title, when), badge, resume, cancel, clear);
  const lists = [skipped.element, warnings.element];
  const element = h("article.card.stack", {}, head, bar, summary, faceless, fault, lists);
  let before = "";

  /** @param {any} job */
  function update(job) {
    skipped.update(job.skipped);
    warnings.update(job.warnings);
    if (JSON.stringify(job) === before) return;
    before = JSON.stringify(job);
    begun = kind === "import" && !job.held;
    const cancelled = job.error === "The import was cancelled.";
    const waits = job.held && job.received >= job.total;
    const other = `${kind === "build" ? "Preparing" : "Move to"} ${BACKENDS[backend] ?? "new weights"}`;
    fill(title, kind === "import" ? `Import of ${count(job.total, "file")}` : other);
    fill(badge, waits ? "Not started" : cancelled ? "Cancelled" : STATES[job.state]);
    badge.classList.toggle("caution", job.state !== "done");
    resume.hidden = !waits;
    cancel.hidden = ["done", "failed"].includes(job.state);
    clear.hidden = !cancel.hidden;
    Object.assign(bar, { max: job.total, value: job.held ? job.received : job.processed });
    fill(summary, kind === "import" ? outcome(job) : `${job.processed} of ${job.total} faces.`);
    const names = job.people_without_faces;
    fill(faceless, `Left with no face: ${names.join("; ")}`).hidden = !names.length;
    fill(fault, plain(job.error ?? "") || "It failed.").hidden = !job.error || cancelled;
  }
  return { element, update };
}

/** @param {any} job */
function outcome({ held, received, total, added, unchanged, skipped, people_made, notes }) {
  const stalled = received < total ? " If no more come, cancel it and choose the files again." : "";
  if (held) return `${received} of ${total} files have arrived. Nobody is enrolled yet.${stalled}`;
  const files = `${added} added, ${unchanged} already there, ${skipped} skipped.`;
  return `${files} ${count(people_made, "person", "people")} made. ${plain(notes.join(" "))}`;
}

/**
 * A list that follows the job while it is open.
 * @param {View} view
 * @param {string} path
 * @param {string} noun
 */
function fileList(view, path, noun) {
  const [summary, files] = [h("summary", { key: path }), h(".stack")];
  const element = h("details", { open: Boolean(view.memory[path]) }, summary, files);
  let wanted = view.memory[path] || PAGE;
  let turn = 0;
  let drawn = "";

  async function draw() {
    view.memory[path] = element.open && wanted;
    if (!element.open) return;
    const mine = ++turn;
    /** @type {Skipped[]} */
    const rows = [];
    let cursor = null;
    do {
      const page = await view.api.get(path, {
        limit: Math.min(1000, wanted - rows.length),
        cursor,
      });
      rows.push(...page.items);
      cursor = page.next_cursor;
    } while (cursor && rows.length < wanted);
    const more = button("Show more", () => {
      wanted *= 4;
      return draw();
    });
    if (mine !== turn || drawn === JSON.stringify([rows, cursor])) return;
    drawn = JSON.stringify([rows, cursor]);
    const cells = rows.map((file) => row(view, file, path));
    fill(
      files,
      rows.length ? table(["File", "Why", ""], cells) : muted("Their people have been erased."),
      cursor && more,
    );
  }
  const redraw = () =>
    draw().catch((error) => {
      drawn = "";
      fill(files, notice(error.message));
    });
  element.ontoggle = redraw;

  /** @param {number} n */
  function update(n) {
    const text = `See the ${count(n, noun)}`;
    if (summary.textContent !== text) fill(summary, text);
    element.hidden = !n;
    redraw();
  }
  return { element, update };
}

/**
 * The photo itself is gone from the service, and its person may never have been made.
 * @param {View} view
 * @param {Skipped} file
 * @param {string} list
 */
function row(view, { path, person, code, reason, look_alike }, list) {
  const why = look_alike
    ? [
        `The face is ${reason.startsWith("This very") ? "already enrolled as" : "almost surely"} `,
        view.personLink(look_alike),
        ".",
      ]
    : explain({ code, detail: reason }, view.me.role);
  /** @param {File[]} files */
  const add = ([image]) => enrol(view, { image, person }).catch((error) => report(error.message));
  const mendable = person && list.endsWith("skipped") && ABOUT_THE_FACE.includes(code);
  return [path, why, mendable && picker(`Add a photo of ${person}`, { accept: PHOTO_TYPES }, add)];
}
