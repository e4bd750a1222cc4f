// The console's own words for what the API reports. The API's advice is for programs.

/**
 * @typedef {object} Problem
 * @property {string} code
 * @property {string} detail
 * @property {string} [fact] `detail` without its advice.
 * @property {string} [advice] Which advice that was.
 * @property {string[]} [flaws]
 * @property {number} [progress]
 */

/** @type {Record<string, string>} */
export const BACKENDS = {
  sface: "SFace",
  arcface: "ArcFace",
  facenet: "FaceNet",
  rsc: "Mesh warp, RSC",
};

/** @type {Record<string, string>} */
const FLAWS = {
  too_small: "too small",
  blurred: "blurred",
  too_dark: "too dark",
  low_contrast: "washed out",
  blocky: "heavily compressed",
  turned_away: "turned away",
  covered: "partly covered",
  unclear: "hidden, or not a face",
};

/** @type {Record<string, string>} */
const FIELDS = { expires_at: "That date", display_name: "The display name", image: "The file" };
const FOR_PROGRAMS = /`|FACEKEEP_| --[a-z]|\b(GET|POST|PATCH|DELETE) \/|See \/docs/;

/** @type {Record<string, string>} The API's advice, as it is followed here. */
const NEXT_STEPS = {
  force: "Try a better photo.",
  same_person: "Add the photo to that person instead.",
  namesakes:
    "If they are namesakes, give each a name of their own, such as a number, and the shared one as their display name.",
  pick_face: "Cut the photo down to one, or give it to Identify and enrol the right face there.",
  pick_box: "Choose one of the marked faces.",
  fewer_faces: "Cut it into parts.",
  send_as_clip: "To see who is in it, press “Choose a clip” under Identify.",
  one_expiry: "Give both the same date under Details, then merge them.",
};
/** @type {Record<string, string>} A job's report keeps only a code, which stands for its advice. */
const USUAL_ADVICE = { look_alike: "same_person", poor_quality: "force" };

/** @param {string[]} flaws */
export const flawText = (flaws) => `The face is ${flaws.map((one) => FLAWS[one]).join(" and ")}.`;

/**
 * For text without structured advice: drops the sentences that name an option or a command.
 * @param {string} text
 */
export function plain(text) {
  const labelled = text.replace(/^`(\w+)`/, (_, name) => FIELDS[name] ?? `The ${name}`);
  const sentences = labelled.split(/(?<=\.)\s+(?=[A-Z`])|\n/);
  return sentences.filter((sentence) => !FOR_PROGRAMS.test(sentence)).join(" ");
}

/**
 * What went wrong, and what someone with this role can do about it here.
 * @param {Problem} problem
 * @param {string} role
 */
export function explain({ code, detail, fact, advice, flaws, progress }, role) {
  const move = role === "admin" ? "Move the gallery on the Health page." : "Tell an administrator.";
  const done = progress ? ` It is ${Math.floor(100 * progress)}% done.` : "";
  /** @type {Record<string, string | undefined>} */
  const own = {
    forbidden: "Your key does not allow that.",
    backend_off: `That backend is off on this service, or its weights are missing. ${move}`,
    model_mismatch: `This gallery was built with other weights than the service has now. ${move}`,
    liveness_off: "Liveness cannot be checked, since its weights are missing. So nobody is named.",
    not_ready: `The backend is getting ready.${done} Try again shortly.`,
    several_faces: `The photo shows several people. ${NEXT_STEPS.pick_face}`,
    too_many_faces: `The photo shows too many faces. ${NEXT_STEPS.fewer_faces}`,
  };
  const what = code === "poor_quality" && flaws ? flawText(flaws) : (fact ?? plain(detail));
  const next = NEXT_STEPS[advice ?? USUAL_ADVICE[code]];
  return own[code] ?? [what || "Facekeep could not do that.", next].filter(Boolean).join(" ");
}

/**
 * What stands in place of a name.
 * @param {{ outcome: string, reason?: string | null }} face
 */
export const nameless = ({ outcome, reason }) =>
  reason === "not_live" ? "Not live" : outcome === "unclear" ? "Unclear" : "Unknown";

/**
 * Why a face has no name.
 * @param {{ outcome: string, reason: string, flaws: string[] }} face
 * @param {boolean} manages Whether the reader may change the gallery.
 */
export function whyUnknown({ outcome, reason, flaws }, manages) {
  /** @type {Record<string, [string, string?]>} The fact, and what a manager can do. */
  const reasons = {
    empty_gallery: ["Nobody is enrolled yet.", "Enrol this face, then try another photo of them."],
    gallery_too_small: ["This backend needs at least 10 people before it can tell a stranger."],
    below_threshold: [
      outcome === "unclear"
        ? "Not enough for a name, but nobody can be ruled out. Another photo may settle it."
        : "Not enough like anyone in this gallery.",
    ],
    poor_quality: [`${flawText(flaws)} A better photo may get a name.`],
    ambiguous: [
      "Two enrolled people look like this.",
      "Merge them if they are one, or correct the one that is wrong.",
    ],
    known_stranger: ["More like a known stranger than like anyone enrolled."],
    not_live: ["This seems to be a print or a screen, and only a live face gets a name here."],
    liveness_unclear: [
      "The face is too small, too close or too briefly seen to tell if it is live.",
    ],
    name_taken: ["Another face here matches that person better."],
  };
  return reasons[reason].slice(0, manages ? 2 : 1).join(" ");
}

/**
 * Why what was pasted cannot be a key, if that shows. A header would not even carry most of these.
 * @param {string} key
 */
export function keyFault(key) {
  if (/^["'`‘’“”„«»]|["'`‘’“”«»]$/.test(key)) {
    return "The key has quotes around it. Paste it without them.";
  }
  const [odd] = key.match(/[^ -~]/u) ?? [];
  if (!odd) return null;
  const what = /[\p{C}\p{Z}]/u.test(odd) ? "an invisible character" : `“${odd}”`;
  return `The key has ${what} in it, which no key has. Copy it again from plain text.`;
}

/** @type {Record<string, string>} */
const LEVELS = { weak: "Barely enrolled.", fair: "Fairly well enrolled.", good: "Well enrolled." };
/** @type {Record<string, string>} */
const ADVICE = {
  another_photo: "Another clear photo from the front, from a different day, would help most.",
  newer_photo: "A newer photo would help most.",
  side_view: "A view from the side would help most.",
};

/** @param {{ level: string, advice: string | null }} enrolment */
export const enrolmentText = ({ level, advice }) =>
  [LEVELS[level], advice && ADVICE[advice]].filter(Boolean).join(" ");
