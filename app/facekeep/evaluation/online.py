"""The paper's online protocol (Chou, Lee, Chan and Chen, 2019).

Shuffle all photos; identify each against those before it; then enrol it under its true name.
"""

from typing import Any

import numpy as np

from facekeep.evaluation.offline import NOBODY, OfflineGallery, as_h
from facekeep.evaluation.samples import Samples, progress
from facekeep.matching import adaptive, scores
from facekeep.matching.arrays import unit
from facekeep.matching.calibration import Curve, wary
from facekeep.matching.decision import Evidence, Policy, Rule, decide
from facekeep.matching.stranger_rate import DEFAULT_STRANGER_RATE
from facekeep.recognition.backends.embedding import RENEWAL
from facekeep.vision.model import EmbeddingModel

POLICIES = (Policy.FIXED, Policy.PAPER, Policy.CALIBRATED)


class GrowingGallery:
    def __init__(self, capacity: int, dimensions: int, model: EmbeddingModel) -> None:
        self._prior, self._limits, self.size = model.prior, model.limits, 0
        self._faces, self._sums, self._templates = np.zeros((3, capacity, dimensions), np.float32)
        self._rows, self._flawed = np.zeros(capacity, int), np.zeros(capacity, bool)
        self._h = np.full(capacity, adaptive.NO_RIVAL)
        self.people: list[int] = []
        self.row_of: dict[int, int] = {}
        self._calibrated: tuple[int, Curve] | None = None

    def enrol(self, face: np.ndarray, person: int, flawed: bool) -> None:
        if person not in self.row_of:
            self.row_of[person] = len(self.people)
            self.people.append(person)
        row, new = self.row_of[person], self.size
        [rivals] = adaptive.rival_similarities(
            face[None], np.array([row]), self._faces[:new], self._rows[:new]
        )
        np.maximum(self._h[:new], rivals, out=self._h[:new])
        self._h[new] = rivals.max(initial=adaptive.NO_RIVAL)
        self._faces[new], self._rows[new], self._flawed[new] = face, row, flawed
        self._sums[row] += face
        self._templates[row] = self._limits.comparable(unit(self._sums[row]))
        self.size += 1

    def identify(
        self, probe: np.ndarray, fixed_threshold: float, flawed: bool = False, quality: float = 1
    ) -> list[int]:
        """The answer of each of POLICIES."""
        rows, similarities = self._rows[: self.size], self._faces[: self.size] @ probe
        best = int(adaptive.best_match(similarities))
        ranking = scores.rank(
            self._limits.comparable(probe)[None], self._templates[: len(self.people)]
        )
        winner = ranking.rows[0, 0]
        nearest = int(np.where(rows == winner, similarities, adaptive.NO_RIVAL).argmax())
        good = self._faces[: self.size][(rows == winner) & ~self._flawed[: self.size]]
        by_face = Evidence(similarities[best], flawed, h=as_h(self._h[best]))
        by_template = Evidence(
            ranking.scores[0],
            flawed,
            to_good_faces=self._limits.similarity(scores.template(good), probe)
            if len(good)
            else None,
            nearest=similarities[nearest],
            h=as_h(self._h[nearest]),
            similarity=ranking.similarities[0, 0],
            quality=quality,
        )
        calibrated = Rule.calibrated(self._curve(), DEFAULT_STRANGER_RATE, self._limits)
        cases = (
            (rows[best], by_face, Rule(Policy.FIXED, fixed_threshold)),
            (rows[best], by_face, Rule(Policy.PAPER)),
            (winner, by_template, calibrated),
        )
        return [
            self.people[row] if decide(evidence, rule).named else NOBODY
            for row, evidence, rule in cases
        ]

    def _curve(self) -> Curve:
        """As a service that is never idle would have it: often a little stale."""
        change = 1 - self._calibrated[0] / self.size if self._calibrated else 1
        if self._calibrated is None or RENEWAL.waits(self.size, change):
            held = np.s_[: self.size]
            gallery = OfflineGallery(
                self._faces[held], self._rows[held], self._flawed[held], self._limits
            )
            self._calibrated, change = (self.size, gallery.calibrate(self._prior)["identify"]), 0
        return wary(self._calibrated[1], change)


def run(
    samples: Samples, model: EmbeddingModel, fixed_threshold: float, repeats: int, seed: int
) -> list[dict[str, Any]]:
    vectors, results = samples.vectors, []
    for shuffle in progress(range(repeats), "online"):
        gallery = GrowingGallery(len(vectors), vectors.shape[1], model)
        answers, truths, counted = [], [], []
        for row in np.random.default_rng([seed, shuffle]).permutation(len(vectors)):
            person, usable = int(samples.people[row]), gallery.size and samples.found[row]
            answers.append(
                gallery.identify(
                    vectors[row], fixed_threshold, samples.flawed[row], samples.quality[row]
                )
                if usable
                else [NOBODY] * 3
            )
            truths.append(person if person in gallery.row_of else NOBODY)
            counted.append(samples.found[row])  # no face is a miss, even for a stranger
            if samples.found[row]:
                gallery.enrol(vectors[row], person, samples.flawed[row])
        given, truth = np.array(answers).T, np.array(truths)
        named = (given[:, truth == NOBODY] != NOBODY).mean(axis=1)
        results.append([((given == truth) & counted).mean(axis=1), named])
    (accuracy, named), deviation = np.mean(results, axis=0), np.std(results, axis=0)[0]
    return [
        {
            "policy": policy.value,
            "accuracy": accuracy[i],
            "deviation": deviation[i],
            "strangers_named": named[i],
        }
        for i, policy in enumerate(POLICIES)
    ]
