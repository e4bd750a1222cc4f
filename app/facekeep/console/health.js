// @ts-nocheck
import { BACKENDS, api, backendsOn, refresh, session, unscoped } from "./api.js";
import { button, count, field, h, heading, load, muted, notice, pause, percent, select, toast } from "./dom.js";
import { findingRow } from "./findings.js";

const RATES = [0.001, 0.005, 0.01, 0.02, 0.05];
const BINS = 48;
const BASES = {
  prior: "This rests on measurements from public photos, with a safety margin, until the gallery is larger.",
  mixed: "This rests partly on this gallery's own faces, and partly on measurements from public photos.",
  gallery: "This rests mainly on this gallery's own faces.",
};

export async function healthPage(signal) {
  const gallery = await unscoped("GET", `galleries/${session.gallery}`);
  const own = gallery.calibration[gallery.backend], cut = gallery.backend !== "rsc" && own;
  const scores = h(".stack"), review = h(".stack");
  if (cut) load(scores, async () => plot(await api("GET", "scores"), cut.cut));
  load(review, async () => {
    const { items } = await api("GET", "review");
    return items.length ? items.map(findingRow) : muted("Nothing looks wrong: no likely duplicates or wrong labels.");
  });
  return [
    heading("Gallery health", `${count(gallery.people, "person", "people")}, ${count(gallery.faces, "face")}`),
    setting(gallery, own ?? gallery.calibration.rsc),
    backendCard(gallery, signal),
    cut && h("section.card.stack", {}, h("h2", {}, "Strangers and enrolled people"), scores),
    h("section.card.stack", {}, h("h2", {}, "To review"), review),
  ];
}

// The default gallery reads as an empty one before it is made. Any other must not come back once erased.
const existing = (id) => /[^0-]/.test(id);

function setting({ id, name, stranger_rate }, cut) {
  const rates = [...new Set([...RATES, stranger_rate])].sort((a, b) => a - b);
  const label = (rate) => `1 in ${Math.round(1 / rate).toLocaleString()} (${percent(rate)})`;
  const choice = select(Object.fromEntries(rates.map((rate) => [rate, label(rate)])), stranger_rate);
  const save = async () => {
    await unscoped("PATCH", `galleries/${name}`, { stranger_rate: Number(choice.value), existing: existing(id) });
    toast("Saved.");
    refresh();
  };
  return h("section.card.stack", {}, h("h2", {}, "How often may a stranger get a name?"),
    muted("A stricter setting names fewer strangers, and more often says “unknown” to someone who is enrolled."),
    h(".row.bottom", {}, field("At most", choice), button("Save", save, ".primary")),
    cut && muted(`The estimate now is ${percent(cut.estimated_stranger_rate)}. ${BASES[cut.basis]}`,
      cut.prior === "cautious" && " These weights have not been measured, so the gallery is stricter than it may need to be.",
      cut.stale && " The gallery has just changed, so it is stricter for a moment."));
}

function backendCard({ id, name, backend, calibration, move }, signal) {
  const [usual] = session.me.backends, on = session.me.backends.includes(backend);
  const choice = select(backendsOn(), usual);
  const start = async () => {
    const report = await unscoped("PATCH", `galleries/${name}`, { backend: choice.value, existing: existing(id) });
    if (!report.move) toast(`This gallery uses ${BACKENDS[report.backend]}.`);
    refresh();
  };
  const progress = move && h("progress", { max: move.total, value: move.processed, ariaLabel: "Progress" });
  if (move) follow(move, progress, signal).catch((error) => toast(error.message));
  return h("section.card.stack", {}, h("h2", {}, "Backend"),
    muted(`This gallery uses ${BACKENDS[backend]}.`, backend !== usual && ` New galleries use ${BACKENDS[usual]}.`,
      " A move builds new templates from the stored crops, and the gallery goes on answering meanwhile."),
    !on && notice(`${BACKENDS[backend]} is off on this service.`),
    on && !calibration[backend] && notice("Its templates were made with other weights, or are still being built."),
    move && [h("p", { role: "status" }, `Moving to ${BACKENDS[move.backend]}…`), progress],
    !move && session.me.role === "admin" && h(".row.bottom", {}, field("Move to", choice), button("Move gallery", start)));
}

async function follow({ id, gallery }, progress, signal) {
  for (let job; !signal.aborted; await pause(500)) {
    job = await api("GET", `jobs/${id}`, { gallery });
    progress.value = job.processed;
    if (job.state === "running") continue;
    toast(job.error ?? `This gallery now uses ${BACKENDS[job.backend]}.`);
    return signal.aborted || refresh();
  }
}

function plot({ strangers, genuine }, cut) {
  if (!strangers.length) return muted("The plot appears once two people are enrolled.");
  const low = Math.floor(10 * Math.min(0, ...strangers, ...genuine)) / 10;
  const high = Math.max(cut + 0.3, ...strangers, ...genuine) + 0.01;
  const place = (score) => (score - low) / (high - low);
  const bars = (scores, kind) => {
    const counts = Array(BINS).fill(0);
    for (const score of scores) counts[Math.floor(BINS * place(score))]++;
    return counts.map((n, bin) => n > 0 && h(`i.${kind}`, { title: count(n, "face"), style: {
      left: `${(100 * bin) / BINS}%`, width: `${88 / BINS}%`, height: `${(100 * n) / Math.max(...counts)}%`,
    } }));
  };
  const passing = (scores) => `${scores.filter((score) => score >= cut).length} of ${scores.length} pass the cut`;
  const key = (kind, ...text) => h("p.small", {}, h(`span.swatch.${kind}`), text);
  return [
    h(".stack.tight", {},
      h(".plot", { role: "img", ariaLabel: "Histograms of scores, with the cut between them" },
        bars(strangers, "strangers"), bars(genuine, "genuine"),
        h("b", { style: { left: `${100 * place(cut)}%` } }, `cut ${cut.toFixed(2)}`)),
      h(".row.spread.muted.small", {}, h("span", {}, low.toFixed(2)), h("span", {}, "score"), h("span", {}, high.toFixed(2)))),
    h(".stack.tight", {},
      key("strangers", `Faces scored as strangers, with their own person left out: ${passing(strangers)}.`),
      key("genuine", "Faces scored against their person's other faces: ",
        genuine.length ? `${passing(genuine)}.` : "nobody has two yet.")),
  ];
}
