// @ts-nocheck
import { button, count, field, h, heading, load, muted, notice, pause, percent, section, select } from "../lib/dom.js";
import { findingRow } from "../components/findings.js";
import { plot } from "../components/plot.js";
import { report, toast } from "../components/tray.js";
import { BACKENDS, plain } from "../lib/messages.js";

const RATES = [0.001, 0.005, 0.01, 0.02, 0.05];
const BASES = {
  prior: "This rests on measurements from public photos, with a safety margin, until the gallery is larger.",
  mixed: "This rests partly on this gallery's own faces, and partly on measurements from public photos.",
  gallery: "This rests mainly on this gallery's own faces.",
};
const PATIENCE_MS = 1500;  // after which the page is shown, and its slow parts follow

export async function healthPage(view) {
  const { api } = view, gallery = await api.unscoped.get(`galleries/${view.gallery}`);
  const own = gallery.calibration[gallery.backend], cut = gallery.backend !== "rsc" && own;
  const scores = h(".stack"), review = h(".stack");
  const parts = Promise.all([
    cut && load(scores, async () => plot(await api.get("scores"), cut.cut)),
    load(review, async () => {
      const { items } = await api.get("review");
      return items.length ? items.map((finding) => findingRow(view, finding)) : muted("Nothing looks wrong: no likely duplicates or wrong labels.");
    }),
  ]);
  await Promise.race([parts, pause(PATIENCE_MS)]);
  return [
    heading("Gallery health", `${count(gallery.people, "person", "people")}, ${count(gallery.faces, "face")}`),
    gallery.fault && notice(`Nobody can be named. ${plain(gallery.fault)}`),
    setting(view, gallery, own ?? gallery.calibration.rsc),
    cut && section("Strangers and enrolled people", null, scores),
    section("To review", null, review),
    backendCard(view, gallery),
  ];
}

const configure = ({ api, gallery }, json) => api.unscoped.call("PATCH", `galleries/${gallery}`, { json: { ...json, existing: api.existing } });

function setting(view, { stranger_rate }, cut) {
  const rates = [...new Set([...RATES, stranger_rate])].sort((a, b) => a - b);
  const label = (rate) => `1 in ${Math.round(1 / rate).toLocaleString()} (${percent(rate)})`;
  const choice = select(Object.fromEntries(rates.map((rate) => [rate, label(rate)])), stranger_rate);
  const save = async () => {
    await configure(view, { stranger_rate: Number(choice.value) });
    toast("Saved.");
    view.refresh();
  };
  return section("How often may a stranger get a name?", null,
    muted("A stricter setting names fewer strangers, and more often says “unknown” to someone who is enrolled."),
    h(".row.bottom", {}, field("At most", choice), button("Save", save, ".primary")),
    cut && muted(`The estimate now is ${percent(cut.estimated_stranger_rate)}. ${BASES[cut.basis]}`,
      cut.prior === "cautious" && " These weights have not been measured, so the gallery is stricter than it may need to be.",
      cut.stale && " The gallery has just changed, so it is stricter for a moment."));
}

function backendCard(view, { backend, calibration, move }) {
  const [usual] = view.me.backends, on = view.me.backends.includes(backend), admin = view.me.role === "admin";
  const choice = select(view.backends, usual);
  const start = async () => {
    const changed = await configure(view, { backend: choice.value });
    if (!changed.move) toast(`This gallery uses ${BACKENDS[changed.backend]}.`);
    view.refresh();
  };
  const progress = move && h("progress", { max: move.total, value: move.processed, ariaLabel: "Progress" });
  if (move) follow(view, move, progress).catch((error) => {
    if (error.code !== "not_found") return report(error.message);
    report("The move has been called off.", "caution");
    view.refresh();
  });
  return section("Backend", null,
    muted(`This gallery uses ${BACKENDS[backend]}.`, backend !== usual && ` New galleries use ${BACKENDS[usual]}.`,
      admin ? " A move reads the stored faces again, and the gallery goes on answering meanwhile." : " An administrator can change that."),
    !on && notice(`${BACKENDS[backend]} is off on this service.`),
    on && !calibration[backend] && notice("Its faces were read with other weights, or are still being read."),
    move && [h("p", { role: "status" }, `Moving to ${BACKENDS[move.backend]}…`), progress],
    !move && admin && h(".row.bottom", {}, field("Move to", choice), button("Move gallery", start)));
}

async function follow(view, { id }, progress) {
  for (let job; !view.signal.aborted; await pause(500)) {
    job = await view.api.get(`jobs/${id}`);
    progress.value = job.processed;
    if (job.state === "running") continue;
    if (job.error) report(`The move failed. ${plain(job.error)}`);
    else toast(`This gallery now uses ${BACKENDS[job.backend]}.`);
    return view.refresh();
  }
}
