// @ts-nocheck
import { button, empty, field, fill, h, heading, keyed, load, muted, select } from "./dom.js";
import { faceCard } from "./face_card.js";
import { PHOTO_TYPES, onDrop, picker, preview, webcam } from "./photos.js";
import { withBoxes } from "./stage.js";

const POLICIES = { calibrated: "Calibrated", paper: "Paper's rule", fixed: "Fixed threshold" };

export async function identifyPage(view) {
  const { api, memory, signal } = view;
  const own = (await api.get("me")).backend;
  const stage = h(".stack.stage", { hidden: true });
  const answers = h(".stack.answers", { ariaLive: "polite" }, introduction(view));
  const backend = keyed("backend", select(view.backends, memory.backend ?? own, () => ((memory.backend = backend.value), run())));
  const policy = keyed("policy", select(POLICIES, memory.policy ?? "calibrated", () => ((memory.policy = policy.value), run())));
  const drop = h(".drop.stack", {},
    h("h2", {}, "Drop or paste a photo"),
    muted(view.manages ? "It is not stored, unless you enrol a face from it." : "It is not stored."),
    h(".row", {},
      picker("Choose a photo", { accept: PHOTO_TYPES }, ([picked]) => use(picked), ".primary"),
      button("Use the webcam", async () => use(await webcam(view)))));

  let shown = new AbortController();

  async function use(file) {
    if (!file) return;
    Object.assign(memory, { file, chosen: null });
    stage.hidden = true;
    await run();
    if (memory.file === file && !signal.aborted) reveal(answers.firstChild);
  }

  /** Beside the photo, or under it where the screen is narrow. */
  function reveal(card) {
    const covered = getComputedStyle(stage).position === "sticky" && stage.offsetWidth > 0.8 * innerWidth;
    card.style.scrollMarginTop = `${(covered ? stage.offsetHeight : 0) + 8}px`;
    card.scrollIntoView({ block: covered ? "start" : "nearest" });
  }

  async function run() {
    const { file } = memory;
    policy.disabled = backend.value === "rsc";
    if (policy.disabled) policy.value = "calibrated";
    if (!file) return;
    shown.abort();
    const part = view.part((shown = new AbortController()).signal);
    // The gallery's own backend goes unsaid, so that one which is switched off is reported, not replaced.
    const form = { image: file, backend: memory.backend, policy: policy.value };
    await load(answers, async () => {
      const [photo, { faces, backend: used }] = await Promise.all([preview(view, file), api.call("POST", "identify", { form })]);
      const cards = faces.map((face, index) => faceCard(part, { photo, face, number: index + 1, backend: used }));
      const marks = faces.map(({ box, person, display_name }) => ({ box, named: person, label: display_name ?? person ?? "Unknown" }));
      const marked = withBoxes(photo, marks, (index) => {
        cards[index].focus({ preventScroll: true });
        reveal(cards[index]);
      });
      const mark = (index) => {
        memory.chosen = index;
        marked.querySelectorAll(".box").forEach((box, at) => [box, cards[at]].forEach((one) => one.classList.toggle("chosen", at === index)));
      };
      cards.forEach((card, index) => card.addEventListener("focusin", () => mark(index)));
      mark(memory.chosen);
      if (file === memory.file) fill(stage, marked).hidden = false;
      drop.classList.add("compact");
      const lax = form.policy !== "calibrated" &&
        h("p.notice.caution", {}, "This policy is for comparison. It can name many strangers.");
      return cards.length ? [lax, cards] : empty("No face found", "Try a photo in which a face is larger or clearer.");
    }, "Looking…");
  }

  onDrop(signal, ({ files }) => use(files[0]));
  addEventListener("paste", (event) => document.querySelector("dialog") || use(event.clipboardData.files[0]), { signal });
  await run();
  return [
    heading("Identify", "See who is in a photo, and why.",
      field("Backend", backend), view.manages && field("Policy", policy)),
    h(".columns", {}, h(".stack.source", {}, drop, stage), answers),
  ];
}

function introduction({ manages }) {
  return h(".card.stack", {}, h("h2", {}, "New here?"),
    muted(manages
      ? "Give it a photo, and enrol the face under a name. Then try another photo of that person, and one of someone else, who should stay unknown."
      : "Give it a photo. Each face gets a name, or stays unknown."));
}
