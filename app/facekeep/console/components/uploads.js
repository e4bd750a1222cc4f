// Sending an import's files. It goes on when the page is left, and reports in the tray.

import { button, count, field, h, muted, select } from "../lib/dom.js";
import { ask } from "./dialogs.js";
import { Task } from "./tray.js";

/** @import { View } from "../lib/view.js" */
/** @typedef {{ file: File, path: string }} Entry */

const PART_BYTES = 8 * 2 ** 20;
const PART_FILES = 500;
const FILE_BYTES = 64 * 2 ** 20;

/** @type {Map<string, string | undefined>} This tab's imports that await a preview, with encodings. */
export const arrived = new Map();

/**
 * @param {View} view
 * @param {() => Entry[] | Promise<Entry[]>} gather
 */
export async function upload(view, gather) {
  const task = new Task(`Uploading to ${view.gallery}`);
  /** @type {Entry[]} */
  let entries = [];
  const again = () => {
    task.abandon();
    upload(view, () => entries);
  };
  try {
    task.progress("Reading files…");
    entries = await gather();
    const slow = "This is taking long. If the connection has stalled, start again.";
    task.whenStalled(h("span.grow", {}, slow), button("Start again", again));
    if (!entries.length) throw new Error("There are no files in that.");
    const zips = entries.filter(({ path }) => /^[^/]*\.zip$/i.test(path));
    const loose = entries.filter((entry) => !zips.includes(entry));
    for (const { path } of loose.filter(({ file }) => file.size > FILE_BYTES)) {
      task.note(`${path} is over 64 MiB, and was left out.`);
    }
    const sent = [];
    for (const { file } of zips) sent.push(!task.stopped && (await sendZip(view, task, file)));
    const small = loose.filter(({ file }) => file.size <= FILE_BYTES);
    if (small.length) sent.push(await sendFiles(view, task, small));
    const link = h("a", { href: view.href("import") }, "Import");
    if (sent.some(Boolean)) task.finish("The files have arrived, and are listed under ", link, ".");
    else
      task.finish(task.stopped ? "Stopped. Nothing was imported." : "Nothing has been imported.");
    if (!view.left.aborted && !task.hasNotes && !task.stopped) task.dismiss();
  } catch (error) {
    task.fail(`The upload failed. ${/** @type {Error} */ (error).message}`);
    if (entries.length) task.note(button("Try again", again));
  }
}

/**
 * @param {View} view
 * @param {Task} task
 * @param {File} archive
 */
async function sendZip(view, task, archive) {
  /** @param {string} [encoding] */
  async function send(encoding) {
    const form = { archive, encoding, hold: true, existing: view.api.existing };
    const job = await view.api.call("POST", "imports", { form, signal: task.signal });
    if (task.stopped) await view.api.call("DELETE", `jobs/${job.id}`);
    else arrived.set(job.id, encoding);
    return !task.stopped;
  }
  task.progress(`Sending ${archive.name}…`);
  try {
    return await send();
  } catch (/** @type {any} */ error) {
    if (!error.code) throw error; // the connection, not the zip
    if (!error.problem?.encodings?.length) {
      task.note(`${archive.name}: ${error.message}`);
      return false;
    }
    const { encodings } = error.problem;
    if (await askEncoding(view, encodings, send)) return true;
    const later = async () => (await askEncoding(view.here, encodings, send)) && note.remove();
    const text = h("span.grow", {}, `${archive.name}: Its file names can be read in several ways.`);
    const note = task.note(text, button("Choose", later));
    return false;
  }
}

/**
 * @param {View} view
 * @param {{ encoding: string, label: string, names: string[] }[]} encodings
 * @param {(encoding: string) => Promise<unknown>} send
 */
function askEncoding(view, encodings, send) {
  const texts = encodings.map((one) => [one.encoding, `${one.names.join(", ")} (${one.label})`]);
  const choice = select(Object.fromEntries(texts), "");
  return ask(view, {
    title: "Which names are right?",
    body: [muted("The zip does not say which encoding its names are in."), field("Names", choice)],
    action: "Use these",
    submit: () => send(choice.value),
  });
}

/**
 * @param {View} view
 * @param {Task} task
 * @param {Entry[]} entries
 */
async function sendFiles({ api }, task, entries) {
  const total = entries.length;
  /** @type {{ id: string, received: number } | undefined} */
  let job;
  // One that cannot be deleted now fails by itself, once nothing more arrives.
  task.signal.onabort = () => job && api.call("DELETE", `jobs/${job.id}`).catch(() => {});
  for (const part of parts(entries)) {
    if (task.stopped) break;
    const received = job?.received ?? 0;
    task.progress(`${received} of ${count(total, "file")}. Keep this tab open.`, received / total);
    const form = { file: part.map(({ file }) => file), path: part.map(({ path }) => path) };
    const first = { ...form, hold: true, total, existing: api.existing };
    job = await (job
      ? api.call("POST", `imports/${job.id}/files`, { form, signal: task.signal })
      : api.call("POST", "imports", { form: first, signal: task.signal }));
  }
  if (job && task.stopped) await api.call("DELETE", `jobs/${job.id}`);
  else if (job) arrived.set(job.id, undefined);
  return !task.stopped;
}

/** @param {Entry[]} entries */
function parts(entries) {
  /** @type {Entry[][]} */
  const all = [];
  let bytes = Infinity;
  for (const entry of entries.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    if (bytes > PART_BYTES || all[all.length - 1].length === PART_FILES) {
      all.push([]);
      bytes = 0;
    }
    all[all.length - 1].push(entry);
    bytes += entry.file.size;
  }
  return all;
}
