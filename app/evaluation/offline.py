"""A gallery in memory that decides with the same functions as the service."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.matching import adaptive, decision, scores, strangers
from app.matching.arrays import unit
from app.matching.calibration import Curve, Prior, pick_samples
from app.matching.decision import Verdict

NOBODY = -1


@dataclass(frozen=True)
class Answers:
    """For each probe: its best person, and the score with which a policy could name them."""

    people: np.ndarray
    scores: np.ndarray  # −inf where no threshold would give a name

    def named(self, cut: float) -> np.ndarray:
        return np.where(self.scores >= cut, self.people, NOBODY)


class OfflineGallery:
    def __init__(self, faces: np.ndarray, people: np.ndarray, flawed: np.ndarray) -> None:
        self._faces, self._owners, self._flawed = faces, people, flawed
        self._people, self._rows = np.unique(people, return_inverse=True)
        sums = np.zeros((len(self._people), faces.shape[1]), np.float32)
        np.add.at(sums, self._rows, faces)
        self.templates = unit(sums)

    @cached_property
    def thresholds(self) -> np.ndarray:
        h = adaptive.thresholds(self._faces, self._owners)
        return np.where(h == adaptive.NO_RIVAL, 0, h)

    def calibrate(self, prior: Prior) -> dict[str, Curve]:
        good = np.flatnonzero(~self._flawed)
        picked = good[pick_samples(self._rows[good], strangers.MAX_SAMPLES)]
        return strangers.calibrate(prior, self.templates, self._faces[picked], self._rows[picked])

    def calibrated(self, probes: np.ndarray, flawed: np.ndarray) -> Answers:
        ranking = scores.rank(probes, self.templates)
        similarities = adaptive.similarity(probes, self._faces)
        similarities[self._rows != ranking.rows] = adaptive.NO_RIVAL
        best = adaptive.best_match(similarities)
        verdicts = [
            decision.unless_ambiguous(Verdict(None), similarities[row, face], self.thresholds[face])
            for row, face in enumerate(best)
        ]
        return _answers(self._owners[best], ranking.scores, verdicts, flawed)

    def by_best_face(self, probes: np.ndarray, flawed: np.ndarray) -> tuple[Answers, Answers]:
        """Under the paper's rule, and under any fixed threshold."""
        similarities = adaptive.similarity(probes, self._faces)
        best, values = adaptive.best_match(similarities), similarities.max(axis=1)
        paper = [
            decision.by_paper(*pair) for pair in zip(values, self.thresholds[best], strict=True)
        ]
        return (
            _answers(self._owners[best], values, paper, flawed),
            _answers(self._owners[best], values, [Verdict(None)] * len(best), flawed),
        )


def _answers(
    people: np.ndarray, values: np.ndarray, verdicts: list[Verdict], flawed: np.ndarray
) -> Answers:
    allowed = np.array([verdict.named for verdict in verdicts]) & ~flawed
    return Answers(people, np.where(allowed, values, -np.inf))
