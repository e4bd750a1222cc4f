// How a gallery's faces score. Strangers stand on the axis and the enrolled hang from it, so that
// neither hides the other.
import { count, h, muted } from "../lib/dom.js";

const BINS = 48;

/**
 * @param {{ strangers: number[], genuine: number[] }} scores
 * @param {number} cut
 */
export function plot({ strangers, genuine }, cut) {
  const meaning = muted(
    "A score says how much a face is like its best match, less an allowance for others who are like it. ",
    `The cut is the score that a name needs: here ${cut.toFixed(2)}. `,
    "Facekeep sets it from the setting above.",
  );
  if (!strangers.length) return [meaning, muted("A plot appears once two people are enrolled.")];
  const all = [...strangers, ...genuine];
  const width = (Math.max(cut + 0.3, ...all) - Math.min(0, ...all)) / BINS;
  /** Counted from the cut, so that no bar lies across it. @param {number} score */
  const binOf = (score) => Math.floor((score - cut) / width);
  const first = binOf(Math.min(0, ...all));
  /** @param {number} bins */
  const across = (bins) => `${(100 * bins) / (BINS + 1)}%`;

  /**
   * @param {number[]} scores
   * @param {string} kind
   */
  function bars(scores, kind) {
    /** @type {Map<number, number>} */
    const counts = new Map();
    for (const bin of scores.map(binOf)) counts.set(bin, (counts.get(bin) ?? 0) + 1);
    const most = Math.max(...counts.values());
    const drawn = [...counts].map(([bin, n]) => {
      const style = {
        left: across(bin - first),
        width: across(0.85),
        height: `${(100 * n) / most}%`,
      };
      const named = kind === "strangers" && bin >= 0;
      return h(`i.${named ? "mistaken" : kind}`, { title: count(n, "face"), style });
    });
    return h(".bars", {}, drawn);
  }

  /** @param {number[]} scores */
  const passing = (scores) =>
    `${scores.filter((score) => score >= cut).length} of ${count(scores.length, "face")} tried`;
  /** @type {(kind: string, text: string) => HTMLElement} */
  const key = (kind, text) => h("p.small", {}, h(`span.swatch.${kind}`), text);
  const ends = [cut + first * width, cut + (first + BINS + 1) * width].map((end) => end.toFixed(2));
  return [
    meaning,
    h(".stack.tight", {}, [
      h(".plot", { role: "img", ariaLabel: "Scores of strangers and of enrolled people" }, [
        bars(strangers, "strangers"),
        bars(genuine, "genuine"),
        h("b", { style: { left: across(-first) } }, "cut"),
      ]),
      h(
        ".row.spread.muted.small",
        {},
        [ends[0], "score", ends[1]].map((text) => h("span", {}, text)),
      ),
    ]),
    h(".stack.tight", {}, [
      key(
        "strangers",
        "Above the line: a sample of faces, each tried as a stranger with its person left out.",
      ),
      key(
        "mistaken",
        `${passing(strangers)} pass the cut. The estimate above allows for more than this sample, so the two may differ.`,
      ),
      key(
        "genuine",
        genuine.length
          ? `Below it: faces of people who have several, each tried against the others. ${passing(genuine)} pass.`
          : "Nothing is below it until someone has two faces.",
      ),
    ]),
  ];
}
