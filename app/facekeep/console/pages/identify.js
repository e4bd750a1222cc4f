// @ts-nocheck
import { CLIP_TYPES, isClip, showClip } from "../components/clip.js";
import { button, empty, field, fill, h, heading, keyed, load, loading, muted, select } from "../lib/dom.js";
import { dropped } from "../lib/folders.js";
import { showGroups } from "../components/groups.js";
import { showPhoto } from "../components/photo.js";
import { PHOTO_TYPES, onDrop, picker, webcam } from "../components/photos.js";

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
    muted("Or a clip, or many photos to sort into people. ", view.manages ? "Nothing is stored, unless you enrol a face." : "Nothing is stored."),
    h(".row", {},
      picker("Choose a photo", { accept: PHOTO_TYPES, multiple: true }, use, ".primary"),
      picker("Choose a clip", { accept: CLIP_TYPES }, use),
      button("Use the webcam", async () => use([await webcam(view)].filter(Boolean)))));
  const columns = h(".columns", {}, h(".stack.source", {}, drop, stage), answers);
  let shown = new AbortController();

  async function use(files) {
    if (!files.length) return;
    Object.assign(memory, { files, chosen: null, time: 0, groups: null });
    stage.hidden = true;
    await run();
    if (memory.files === files && !signal.aborted) reveal(stage.querySelector(".clip") ?? answers.firstChild);
  }

  /** Beside the photo, or under it where the screen is narrow. */
  function reveal(card) {
    const covered = getComputedStyle(stage).position === "sticky" && stage.offsetWidth > 0.8 * innerWidth;
    card.style.scrollMarginTop = `${(covered ? stage.offsetHeight : 0) + 8}px`;
    card.scrollIntoView({ block: covered ? "start" : "nearest" });
  }

  async function run() {
    const { files = [] } = memory, many = files.length > 1, clip = files.length === 1 && isClip(files[0]);
    policy.disabled = backend.value === "rsc" || many || clip;
    if (policy.disabled) policy.value = "calibrated";
    if (!files.length) return;
    shown.abort();
    const part = view.part((shown = new AbortController()).signal);
    // The gallery's own backend goes unsaid, so that one which is switched off is reported, not replaced.
    const options = { backend: memory.backend, policy: policy.value };
    columns.classList.toggle("one", many);
    drop.classList.add("compact");
    await load(answers, async () => {
      if (many) return showGroups(part, files, options.backend, (text) => part.left.aborted || fill(answers, loading(text)));
      const result = await (clip ? showClip(part, files[0], options.backend) : showPhoto(part, files[0], options, reveal));
      if (!part.left.aborted) fill(stage, result.stage).hidden = false;
      const lax = options.policy !== "calibrated" &&
        h("p.notice.caution", {}, "This policy is for comparison. It can name many strangers.");
      return result.cards.length ? [lax, result.cards] : empty("No face found", "Try one in which a face is larger or clearer.");
    }, "Looking…");
  }

  const visible = (entries) => entries.filter(({ path }) => !/(^|\/)(\.|thumbs\.db$|desktop\.ini$)/i.test(path)).map(({ file }) => file);
  onDrop(signal, async (transfer) => use(visible(await dropped(transfer))));
  addEventListener("paste", (event) => document.querySelector("dialog") || use([...event.clipboardData.files]), { signal });
  await run();
  return [
    heading("Identify", "See who is in a photo or a clip, and why.",
      field("Backend", backend), view.manages && field("Policy", policy)),
    columns,
  ];
}

function introduction({ manages }) {
  return h(".card.stack", {}, h("h2", {}, "New here?"),
    muted(manages
      ? "Give it a photo, and enrol the face under a name. Then try another photo of that person, and one of someone else, who should stay unknown."
      : "Give it a photo. Each face gets a name, or stays unknown."));
}
