// @ts-nocheck
import { BACKENDS, api, session } from "./api.js";
import { confirmLoss } from "./dialogs.js";
import { button, count, field, fill, h, heading, load, loading, muted, notice, pause, personLink, select, table } from "./dom.js";
import { onDrop, picker } from "./photos.js";

const PART_BYTES = 170 * 2 ** 20, PART_FILES = 20000, FILE_BYTES = 64 * 2 ** 20;
const GROUPS = { "": "Skip the photo", largest: "Take the largest face", center: "Take the central face" };
const STATES = { receiving: "Receiving", running: "Running", done: "Done", failed: "Failed" };

export function importPage(signal) {
  const { gallery } = session;
  const face = select(GROUPS, "");
  const status = h(".stack", { hidden: true }), list = h(".stack", {}, loading()), cards = new Map();

  async function send(gather) {
    fill(status, loading("Reading files…")).hidden = false;
    try {
      const entries = await gather();
      const zips = entries.filter(({ path }) => /^[^/]*\.zip$/i.test(path));
      const loose = entries.filter((entry) => !zips.includes(entry));
      const large = loose.filter(({ file }) => file.size > FILE_BYTES);
      const packs = parts(loose.filter((entry) => !large.includes(entry)));
      const uploads = [
        ...zips.map(({ file }) => ({ archive: file })),
        ...packs.map((part) => ({ file: part.map(({ file }) => file), path: part.map(({ path }) => path) })),
      ];
      if (!entries.length) throw new Error("There are no files in that.");
      for (const [index, upload] of uploads.entries()) {
        fill(status, loading(`Uploading ${index + 1} of ${uploads.length}. Keep this tab open…`));
        await api("POST", "imports", { gallery, form: { ...upload, face: face.value } });
      }
      fill(status, large.map(({ path }) => notice(`${path} is over 64 MiB, and was left out.`))).hidden = !large.length;
    } catch (error) {
      fill(status, notice(error.message));
    }
  }

  async function watch() {
    for (let shown = null; !signal.aborted; await pause(1000)) {
      try {
        const { items } = await api("GET", "jobs", { gallery });
        if (shown === (shown = JSON.stringify(items))) continue;
        for (const job of items) {
          if (!cards.has(job.id)) cards.set(job.id, jobCard(job));
          cards.get(job.id).update(job);
        }
        const wanted = items.map((job) => cards.get(job.id).element);
        const same = wanted.length === list.children.length && wanted.every((card, at) => card === list.children[at]);
        if (!same) fill(list, wanted);
      } catch (error) {
        shown = null;
        fill(list, notice(error.message));
      }
    }
  }

  const picked = (files) => send(() => files.map((file) => ({ file, path: file.webkitRelativePath || file.name })));
  onDrop(signal, ({ items, files }) => {
    const roots = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (roots.length) send(async () => (await Promise.all(roots.map(walk))).flat());
    else picked([...files]);
  });
  watch();
  return [
    heading("Import", "Enrol many people at once. Importing again adds nothing twice.", field("If a photo shows several people", face)),
    h(".drop.stack", {}, h("h2", {}, "Drop a folder or a zip"),
      muted("It should hold a folder for each person, named after them."),
      h(".row", {}, picker("Choose a folder", { webkitdirectory: true }, picked, ".primary"),
        picker("Choose a zip", { accept: ".zip" }, picked))),
    status, list,
  ];
}

async function walk(entry) {
  const promised = (call) => new Promise(call);
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await promised(entry.file.bind(entry)) }];
  const reader = entry.createReader(), found = [];
  for (let batch; (batch = await promised(reader.readEntries.bind(reader))).length;) {
    for (const child of batch) found.push(await walk(child));
  }
  return found.flat();
}

function parts(entries) {
  const all = [];
  let bytes = Infinity;
  for (const entry of entries.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    if (bytes > PART_BYTES || all.at(-1).length === PART_FILES) {
      all.push([]);
      bytes = 0;
    }
    all.at(-1).push(entry);
    bytes += entry.file.size;
  }
  return all;
}

function jobCard({ id, kind, backend, total, created_at }) {
  const badge = h("span.badge"), bar = h("progress", { max: total, ariaLabel: "Progress" });
  const summary = muted(), fault = notice(""), label = h("summary"), files = h(".stack");
  const details = h("details", { ontoggle: () => details.open && load(files, () => skippedTable(id)) }, label, files);
  const remove = () => confirmLoss("Remove this job?",
    "It stops, and its list of skipped files goes. Faces that it has enrolled stay.",
    "Remove", () => api("DELETE", `jobs/${id}`));
  const title = kind === "import" ? `Import of ${count(total, "file")}` 
    : `${kind === "build" ? "Templates for" : "Move to"} ${BACKENDS[backend] ?? "other weights"}`;
  const element = h("article.card.stack", {},
    h(".row", {}, h(".stack.tight.grow", {}, h("h2", {}, title), h("span.muted.small", {}, new Date(created_at).toLocaleString())),
      badge, button("Remove", remove)),
    bar, summary, fault, details);
  function update(job) {
    fill(badge, STATES[job.state]).classList.toggle("caution", job.state !== "done");
    bar.value = job.processed;
    fill(summary, `${job.added} added, ${job.unchanged} already there, ${job.skipped} skipped`);
    fill(fault, job.error).hidden = !job.error;
    fill(label, `See the ${count(job.skipped, "skipped file")}`);
    details.hidden = !job.skipped;
  }
  return { element, update };
}

async function skippedTable(id) {
  const rows = [];
  let cursor = null;
  do {
    const page = await api("GET", `jobs/${id}/skipped`, { query: { limit: 1000, cursor } });
    rows.push(...page.items.map((file) => [file.path, why(file)]));
    cursor = page.next_cursor;
  } while (cursor);
  return table(["File", "Why"], rows);
}

function why({ code, reason, look_alike }) {
  if (look_alike) return ["The face is almost surely ", personLink(look_alike), "."];
  if (code === "several_faces") return "It shows several people. Add it from the person's page, and click their face.";
  return reason.replace(/ To enrol it anyway.*/, "");
}
