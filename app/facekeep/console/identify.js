// @ts-nocheck
import { api, backendsOn, personPath, request, session } from "./api.js";
import { ask, askName } from "./dialogs.js";
import { button, empty, field, fill, h, heading, load, muted, percent, personHref, select, shown } from "./dom.js";
import { enrol, flawText } from "./enrol.js";
import { PHOTO_TYPES, centre, crop, cutOut, imageOf, onDrop, picker, preview, webcam, withBoxes } from "./photos.js";
import { markStranger } from "./strangers.js";

const POLICIES = { calibrated: "Calibrated", paper: "Paper's rule", fixed: "Fixed threshold" };
const REASONS = {
  empty_gallery: "Nobody is enrolled yet. Enrol this face, then try another photo of them.",
  gallery_too_small: "This backend needs at least 10 people before it can tell a stranger.",
  below_threshold: "Not enough like anyone in this gallery.",
  ambiguous: "Two enrolled people look like this. Health lists them, unless you have said that they are two.",
  known_stranger: "More like a known stranger than like anyone enrolled.",
  name_taken: "Another face in this photo matches that person better.",
};

export async function identifyPage(signal) {
  const own = (await api("GET", "me")).backend;
  let file = null;
  const stage = h(".stack", { hidden: true });
  const answers = h(".stack", { ariaLive: "polite" }, introduction());
  const backend = select(backendsOn(), own, () => run());
  // The gallery's own goes unsaid, so that one which is switched off is reported, not replaced.
  const asked = () => (backend.value === first ? null : backend.value), first = backend.value;
  const policy = select(POLICIES, "calibrated", () => run());
  const drop = h(".drop.stack", {},
    h("h2", {}, "Drop or paste a photo"),
    muted("It is not stored, unless you enrol a face from it."),
    h(".row", {},
      picker("Choose a photo", { accept: PHOTO_TYPES }, ([picked]) => run(picked), ".primary"),
      button("Use the webcam", async () => use(await webcam()))));

  const use = (given) => given && run(given);

  function run(given = file) {
    policy.disabled = backend.value === "rsc";
    if (policy.disabled) policy.value = "calibrated";
    if (given !== file) stage.hidden = true;
    if (!(file = given)) return;
    const form = { image: given, backend: asked(), policy: policy.value };
    load(answers, async () => {
      const [photo, { faces, backend: used }] = await Promise.all([preview(given), api("POST", "identify", { form })]);
      const cards = faces.map((face, index) => faceCard(photo, face, index + 1, used, () => run()));
      const marks = faces.map(({ box, person, display_name }, index) => ({
        box, named: person, label: `${index + 1} ${display_name ?? person ?? "Unknown"}`, onclick: () => cards[index].focus(),
      }));
      if (given === file) fill(stage, withBoxes(photo, marks)).hidden = false;
      drop.classList.add("compact");
      const lax = form.policy !== "calibrated" &&
        h("p.notice.caution", {}, "This policy is for comparison. It can name many strangers.");
      return cards.length ? [lax, cards] : empty("No face found", "Try a photo in which a face is larger or clearer.");
    }, "Looking…");
  }

  onDrop(signal, ({ files }) => use(files[0]));
  addEventListener("paste", (event) => use(event.clipboardData.files[0]), { signal });
  return [
    heading("Identify", "See who is in a photo, and why.",
      field("Backend", backend), session.manages && field("Policy", policy)),
    h(".columns", {}, h(".stack", {}, stage, drop), answers),
  ];
}

function introduction() {
  return h(".card.stack", {}, h("h2", {}, "New here?"),
    muted("Give it a photo, and enrol the face under a name. Then try another photo of that person, " +
      "and one of someone else, who should stay unknown."));
}

function faceCard(photo, face, number, backend, again) {
  const title = h(".stack.tight.grow", {},
    h("span.muted.small", {}, `Face ${number}`), h("h2", { dir: "auto" }, shown(face.person, face.display_name) ?? "Unknown"));
  const rarity = face.person && face.confidence !== null && percent(Math.max(1 - face.confidence, 0.0001));
  const reason = face.reason === "poor_quality" ? flawText(face.flaws) : REASONS[face.reason];
  const name = () => askName({
    title: face.person ? `This is not ${face.person}` : "Enrol this face",
    text: face.person && "Enrolling the face under the right name helps to tell the two apart.",
    action: "Enrol",
    submit: async (person) => (await enrol(photo.file, person, { box: face.box })) && again(),
  });
  return h("article.card.stack", { tabIndex: -1 },
    h(".row", {}, cutOut(photo, face.box), title,
      h(`span.badge${face.person ? "" : ".caution"}`, {}, face.person ? "Recognised" : "No name")),
    (reason || rarity) && muted(reason ?? `At most ${rarity} of strangers would score this high.`),
    face.score !== null && face.reason !== "poor_quality" && meter(face),
    face.candidates.length > 0 && h(".candidates.small", { role: "group", ariaLabel: "Nearest people" },
      face.candidates.map(candidate)),
    session.manages && h(".row", {},
      button(face.person ? "Correct the name" : "Enrol this face", name, face.person ? "" : ".primary"),
      face.person && button("Not them", () => ask({
        title: `This is not ${face.person}?`, action: "Keep as a stranger",
        body: h("p", {}, "The face is stored without a name, so that photos of this person stay unknown."),
        submit: () => markStranger(photo.file, face.box).then(again),
      })),
      backend === "rsc" && button("Show alignment", () => showAlignment(photo, face))));
}

function meter({ score, threshold }) {
  const end = Math.max(2 * threshold, 1.05 * score, 0.1);
  const at = (value) => `${(100 * Math.max(0, value)) / end}%`;
  return h(".stack.tight", {},
    h(`.meter${score >= threshold ? ".passed" : ""}`, {},
      h("i", { style: { width: at(score) } }), h("b", { style: { left: at(threshold) } })),
    h("p.muted.small", {}, `Scored ${score.toFixed(2)}, and needed ${threshold.toFixed(2)}`));
}

function candidate({ person, display_name, similarity, face_id }) {
  const picture = crop(session.manages && face_id);
  if (session.manages && !face_id) {  // the rsc backend ranks people, not faces
    api("GET", personPath(person))
      .then(({ cover_face_id }) => picture.replaceWith(crop(cover_face_id)), () => {});
  }
  return h("a.stack.tight", session.manages ? { href: personHref(person) } : {}, picture,
    h("span", { dir: "auto" }, shown(person, display_name)), h("span.muted", {}, `similarity ${similarity.toFixed(2)}`));
}

async function showAlignment(photo, face) {
  const form = { image: photo.file, face: centre(face.box).join(",") };
  const picture = await imageOf(await request("POST", "alignment", { form }),
    "Landmarks, mesh, warped face, final crop and weights");
  picture.className = "wide";
  await ask({ title: "How the face was aligned", body: h(".scroll", {}, picture) });
}
