// @ts-nocheck
import { field, fill, h, heading, muted, notice, pause, select } from "../lib/dom.js";
import { dropped, picked } from "../lib/folders.js";
import { importPreview } from "../components/import_preview.js";
import { jobCard } from "../components/job_card.js";
import { onDrop, picker } from "../components/photos.js";
import { arrived, upload } from "../components/uploads.js";

const GROUPS = { "": "Skip the photo", largest: "Take the largest face", center: "Take the central face" };
const POLL_MS = 600;

export async function importPage(view) {
  const { signal } = view;
  const face = select(GROUPS, sessionStorage.getItem("face") ?? "", () => sessionStorage.setItem("face", face.value));
  const fault = h("div", { hidden: true }), list = h(".stack"), cards = new Map(), previews = new Map();

  function review(job) {
    const { id } = job;
    const done = () => (arrived.delete(id), previews.delete(id), look());
    previews.set(id, importPreview(view, job, () => ({ face: face.value || null, encoding: arrived.get(id) }), done));
  }

  /** A held import shows as its preview, once that has been asked for. */
  function elementOf(job) {
    if (job.held && arrived.has(job.id) && !previews.has(job.id)) review(job);
    if (job.held && previews.has(job.id)) return previews.get(job.id);
    if (!cards.has(job.id)) cards.set(job.id, jobCard(view, job, () => (arrived.set(job.id), look())));
    cards.get(job.id).update(job);
    return cards.get(job.id).element;
  }

  let looks = 0;
  async function look() {
    const mine = ++looks;
    try {
      const { items } = await view.api.get("jobs");
      if (mine !== looks) return;
      const wanted = items.map(elementOf);
      if (wanted.length !== list.children.length || wanted.some((card, at) => card !== list.children[at])) fill(list, wanted);
      fault.hidden = true;
    } catch (error) {
      fill(fault, notice(error.message)).hidden = false;
    }
  }

  async function watch() {
    while ((await pause(POLL_MS), !signal.aborted)) await look();
  }

  const send = (files) => upload(view, () => picked(files));
  onDrop(signal, (transfer) => upload(view, () => dropped(transfer)));
  await look();
  watch();
  return [
    heading("Import", "Enrol many people at once. Importing again adds nothing twice.", field("If a photo shows several people", face)),
    h(".drop.stack", {}, h("h2", {}, "Drop a folder or a zip"),
      muted("It may hold a folder for each person, files named after people, or a CSV or xlsx table. You see the people first."),
      h(".row", {}, picker("Choose a folder", { webkitdirectory: true }, send, ".primary"),
        picker("Choose a zip", { accept: ".zip" }, send))),
    fault, list,
  ];
}
