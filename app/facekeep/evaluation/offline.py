"""A gallery in memory that gathers the same evidence as the service, for the same `decide`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from facekeep.evaluation.samples import Samples
from facekeep.matching import adaptive, sample_strangers, scores
from facekeep.matching.arrays import unit
from facekeep.matching.calibration import Curve, Prior, pick_samples
from facekeep.matching.decision import Evidence, Reason, Rule, decide
from facekeep.matching.limits import Limits
from facekeep.vision.model import EmbeddingModel

NOBODY = -1


@dataclass(frozen=True)
class Answers:
    """For each probe: its best candidate, and the evidence for them."""

    people: np.ndarray
    evidence: Sequence[Evidence]

    def named(self, rule: Rule) -> np.ndarray:
        return np.where([decide(one, rule).named for one in self.evidence], self.people, NOBODY)

    def scores(self, rule: Rule) -> np.ndarray:
        """As the rule judges them, with −inf where no cut would give a name."""
        verdicts = [decide(one, rule) for one in self.evidence]
        possible = (None, Reason.BELOW_THRESHOLD)
        return np.array([v.score if v.reason in possible else -np.inf for v in verdicts])


class OfflineGallery:
    def __init__(
        self,
        faces: np.ndarray,
        people: np.ndarray,
        flawed: np.ndarray,
        limits: Limits,
        turned: np.ndarray | None = None,
    ) -> None:
        self._faces, self._owners, self._flawed = faces, people, flawed
        self._people, self._rows = np.unique(people, return_inverse=True)
        self._comparable, good = limits.comparable, ~flawed
        if turned is not None:
            good |= turned & np.isin(people, people[good])
        sums = np.zeros((2, len(self._people), faces.shape[1]), np.float32)
        np.add.at(sums, (good.astype(int), self._rows), faces)
        self.templates = self._comparable(unit(sums.sum(axis=0)))
        self._good_templates = self._comparable(unit(sums[1]))

    @classmethod
    def of(cls, samples: Samples, rows: np.ndarray, limits: Limits) -> Self:
        held = samples.subset(rows)
        return cls(held.vectors, held.people, held.flawed, limits, held.turned)

    @cached_property
    def thresholds(self) -> list[float | None]:
        return [as_h(value) for value in adaptive.thresholds(self._faces, self._owners).tolist()]

    def calibrate(self, prior: Prior) -> dict[str, Curve]:
        good = np.flatnonzero(~self._flawed)
        picked = good[pick_samples(self._rows[good], sample_strangers.MAX_SAMPLES)]
        samples, own_rows = self._comparable(self._faces[picked]), self._rows[picked]
        return sample_strangers.calibrate(prior, self.templates, samples, own_rows)

    def ask(self, samples: Samples, rows: np.ndarray) -> Answers:
        return self.by_template(samples.vectors[rows], samples.flawed[rows], samples.quality[rows])

    def by_template(self, probes: np.ndarray, flawed: np.ndarray, quality: np.ndarray) -> Answers:
        """For the calibrated policy."""
        ranking = scores.rank(comparable := self._comparable(probes), self.templates)
        similarities = adaptive.similarity(probes, self._faces)
        similarities[self._rows != ranking.rows] = adaptive.NO_RIVAL
        answers = self._answers(ranking.scores, flawed, similarities, ranking.similarities[:, 0])
        good = self._good_templates[ranking.rows[:, 0]]
        evidence = [
            replace(one, to_good_faces=float(own @ probe) if own.any() else None, quality=view)
            if one.flawed or view < 1
            else one
            for one, own, probe, view in zip(
                answers.evidence, good, comparable, quality, strict=True
            )
        ]
        return Answers(answers.people, evidence)

    def by_best_face(self, probes: np.ndarray, flawed: np.ndarray) -> Answers:
        """For the paper's policy and the fixed one."""
        similarities = adaptive.similarity(probes, self._faces)
        best = similarities.max(axis=1)
        return self._answers(best, flawed, similarities, best)

    def _answers(
        self, values: np.ndarray, flawed: np.ndarray, similarities: np.ndarray, plain: np.ndarray
    ) -> Answers:
        """`similarities` are to each face, and `plain` is each probe's to its candidate."""
        best, nearest = adaptive.best_match(similarities), similarities.max(axis=1).tolist()
        hs = [self.thresholds[face] for face in best]
        columns = zip(values.tolist(), flawed.tolist(), nearest, hs, plain.tolist(), strict=True)
        return Answers(self._owners[best], [Evidence(*row) for row in columns])


def as_h(value: float) -> float | None:
    return None if value == adaptive.NO_RIVAL else value


def names(model: EmbeddingModel, rate: float, enrolled: Samples, probes: Samples) -> np.ndarray:
    """Each probe's person under the calibrated policy, or NOBODY."""
    gallery = OfflineGallery(
        enrolled.vectors, enrolled.people, enrolled.flawed, model.limits, enrolled.turned
    )
    rule = Rule.calibrated(gallery.calibrate(model.prior)["identify"], rate, model.limits)
    return gallery.by_template(probes.vectors, probes.flawed, probes.quality).named(rule)
