// @ts-nocheck
import { BACKENDS, api, session } from "./api.js";
import { confirmLoss } from "./dialogs.js";
import { button, count, field, fill, h, heading, load, loading, muted, notice, pause, personLink, select, table } from "./dom.js";
import { askEncoding, importPreview } from "./import_preview.js";
import { onDrop, picker } from "./photos.js";

const PART_BYTES = 8 * 2 ** 20, PART_FILES = 500, FILE_BYTES = 64 * 2 ** 20;
const GROUPS = { "": "Skip the photo", largest: "Take the largest face", center: "Take the central face" };
const STATES = { receiving: "Incomplete", running: "Running", done: "Done", failed: "Failed" };

export function importPage(signal) {
  const { gallery } = session;
  const face = select(GROUPS, "");
  const status = h(".stack", { hidden: true }), list = h(".stack", {}, loading()), cards = new Map();

  const previews = h(".stack");

  function review(job, encoding) {
    const card = importPreview(job, () => ({ face: face.value || null, encoding }), () => card.remove());
    card.dataset.job = job.id;
    previews.querySelector(`[data-job="${job.id}"]`)?.remove();
    previews.append(card);
  }

  async function sendZip(archive, encoding = null) {
    try {
      review(await api("POST", "imports", { gallery, form: { archive, encoding, hold: true } }), encoding);
    } catch (error) {
      if (error.code !== "unclear_encoding" || !error.problem.encodings.length) throw error;
      const chosen = await askEncoding(error.problem.encodings);
      if (chosen) await sendZip(archive, chosen);
    }
  }

  async function sendFiles(entries) {
    let job = null;
    for (const part of parts(entries)) {
      fill(status, loading(`Uploading: ${job?.received ?? 0} of ${count(entries.length, "file")}. Keep this tab open…`));
      const form = { file: part.map(({ file }) => file), path: part.map(({ path }) => path) };
      job = job
        ? await api("POST", `imports/${job.id}/files`, { gallery, form })
        : await api("POST", "imports", { gallery, form: { ...form, hold: true, total: entries.length } });
    }
    if (job) review(job);
  }

  async function send(gather) {
    fill(status, loading("Reading files…")).hidden = false;
    const warn = (event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    try {
      const entries = await gather();
      if (!entries.length) throw new Error("There are no files in that.");
      const zips = entries.filter(({ path }) => /^[^/]*\.zip$/i.test(path));
      const loose = entries.filter((entry) => !zips.includes(entry));
      const large = loose.filter(({ file }) => file.size > FILE_BYTES);
      for (const { file } of zips) await sendZip(file);
      await sendFiles(loose.filter((entry) => !large.includes(entry)));
      fill(status, large.map(({ path }) => notice(`${path} is over 64 MiB, and was left out.`))).hidden = !large.length;
    } catch (error) {
      fill(status, notice(error.message));
    }
    removeEventListener("beforeunload", warn);
  }

  async function watch() {
    for (let shown = null; !signal.aborted; await pause(1000)) {
      try {
        const { items } = await api("GET", "jobs", { gallery });
        if (shown === (shown = JSON.stringify(items))) continue;
        for (const job of items) {
          if (!cards.has(job.id)) cards.set(job.id, jobCard(job, review));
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
      muted("It may hold a folder for each person, files named after people, or a CSV or xlsx table. You see the people first."),
      h(".row", {}, picker("Choose a folder", { webkitdirectory: true }, picked, ".primary"),
        picker("Choose a zip", { accept: ".zip" }, picked))),
    status, previews, list,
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

function jobCard({ id, gallery, kind, backend, created_at }, review) {
  const badge = h("span.badge"), bar = h("progress", { ariaLabel: "Progress" });
  const title = h("h2"), summary = muted(), faceless = notice(""), fault = notice("");
  const [skipped, warnings] = ["skipped", "warnings"].map((list) => {
    const files = h(".stack");
    const details = h("details", { ontoggle: () => details.open && load(files, () => fileTable(id, list, gallery)) }, h("summary"), files);
    return details;
  });
  const remove = () => confirmLoss("Remove this job?",
    "It stops, and its files go. Faces that it has enrolled stay.",
    "Remove", () => api("DELETE", `jobs/${id}`, { gallery }));
  const resume = button("Preview", () => review({ id, gallery }));
  const element = h("article.card.stack", {},
    h(".row", {}, h(".stack.tight.grow", {}, title, h("span.muted.small", {}, new Date(created_at).toLocaleString())),
      badge, resume, button("Remove", remove)),
    bar, summary, faceless, fault, skipped, warnings);

  function update(job) {
    const receiving = job.state === "receiving", whole = job.received >= job.total;
    fill(title, kind === "import" ? `Import of ${count(job.total, "file")}`
      : `${kind === "build" ? "Templates for" : "Move to"} ${BACKENDS[backend] ?? "other weights"}`);
    fill(badge, job.held && whole ? "Not started" : STATES[job.state]).classList.toggle("caution", job.state !== "done");
    resume.hidden = !(job.held && whole);
    Object.assign(bar, { max: job.total, value: job.held ? job.received : job.processed });
    fill(summary, receiving && job.held ? `${job.received} of ${job.total} files have arrived. Nobody is enrolled yet.`
      : `${job.added} added, ${job.unchanged} already there, ${job.skipped} skipped. ` +
        `${count(job.people_made, "person", "people")} made. ${job.notes.join(" ").replaceAll("`", "")}`);
    fill(faceless, `Left with no face: ${job.people_without_faces.join("; ")}`).hidden = !job.people_without_faces.length;
    fill(fault, job.error).hidden = !job.error;
    for (const [details, n, what] of [[skipped, job.skipped, "skipped file"], [warnings, job.warnings, "warning"]]) {
      fill(details.firstChild, `See the ${count(n, what)}`);
      details.hidden = !n;
    }
  }
  return { element, update };
}

async function fileTable(id, list, gallery) {
  const rows = [];
  let cursor = null;
  do {
    const page = await api("GET", `jobs/${id}/${list}`, { gallery, query: { limit: 1000, cursor } });
    rows.push(...page.items.map((file) => [file.path, why(file)]));
    cursor = page.next_cursor;
  } while (cursor);
  return table(["File", "Why"], rows);
}

function why({ code, reason, look_alike }) {
  if (look_alike) return ["The face is almost surely ", personLink(look_alike), "."];
  if (code === "several_faces") return "It shows several people. Add it from the person's page, and click their face.";
  return reason.replace(/ (To enrol it anyway|If it is them after all).*/, "");
}
