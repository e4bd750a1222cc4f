"""Strangers who resemble someone enrolled: people of one group, and relatives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from facekeep.evaluation.offline import NOBODY, OfflineGallery
from facekeep.evaluation.rows import Rows
from facekeep.evaluation.samples import Samples, progress
from facekeep.matching.decision import Rule, decide
from facekeep.vision.model import EmbeddingModel

SIZES = (1, 5, 20, 100)
OUTNUMBERED = 4  # as a minority, the group is one person in five…
FEWEST_OTHERS = 100  # …or less
STRANGERS_PHOTOS = 3
MIN_STRANGERS = 5


@dataclass(frozen=True)
class Trial:
    samples: Samples
    model: EmbeddingModel
    rate: float
    repeats: int
    seed: int

    def group(self, members: np.ndarray, sizes: Sequence[int], photos: Sequence[int]) -> Rows:
        """Some of the people in `members` are enrolled, and the rest of them are the strangers."""
        outsiders = np.setdiff1d(self.samples.people, members)
        cases = [
            (size, others, count)
            for size, count in product(sizes, photos)
            for others in sorted({0, min(len(outsiders), max(FEWEST_OTHERS, OUTNUMBERED * size))})
            if size + MIN_STRANGERS <= len(members)
        ]
        rows = []
        for size, others, count in progress(cases, "group"):
            outcomes = []
            for random in self._draws(size):
                enrolled, strangers = np.split(random.permutation(members), [size])
                beside = random.choice(outsiders, others, replace=False)
                outcomes.append(self._ask(enrolled, beside, strangers, count, random))
            rows.append({"people": size, "others": others, "photos": count, **_summary(outcomes)})
        return rows

    def relatives(self, pairs: np.ndarray, sizes: Sequence[int]) -> Rows:
        """Of (pairs, 2) people, the first are enrolled, and the second are the strangers."""
        rows = []
        for size in progress(sorted({min(size, len(pairs)) for size in sizes}), "relatives"):
            outcomes = []
            for random in self._draws(len(pairs)):  # each draw deals out all the pairs
                for families in np.array_split(random.permutation(pairs), len(pairs) // size):
                    enrolled = np.unique(families[:, 0])
                    strangers = np.setdiff1d(families[:, 1], enrolled)
                    outcomes.append(self._ask(enrolled, enrolled[:0], strangers, 1, random))
            summary = _summary(outcomes)
            rows.append({"people": size, **{k: v for k, v in summary.items() if k != "right"}})
        return rows

    def _draws(self, size: int) -> Iterator[np.random.Generator]:
        count = max(self.repeats, 40 * self.repeats // size)  # small galleries vary more
        return (np.random.default_rng([self.seed, size, draw]) for draw in range(count))

    def _ask(
        self,
        enrolled: np.ndarray,
        beside: np.ndarray,
        strangers: np.ndarray,
        photos: int,
        random: np.random.Generator,
    ) -> "Outcome":
        samples = self.samples

        def shuffled(people: np.ndarray) -> list[np.ndarray]:
            found = (own[samples.found[own]] for own in (samples.photos_of[p] for p in people))
            return [random.permutation(own) for own in found]

        own, none = shuffled(enrolled), np.empty(0, int)
        faces = np.concatenate([rows[:photos] for rows in own + shuffled(beside)])
        probes = np.concatenate([rows[photos : photos + STRANGERS_PHOTOS] for rows in own])
        others = np.concatenate([none, *(rows[:STRANGERS_PHOTOS] for rows in shuffled(strangers))])
        if not (len(faces) and len(others)):
            return Outcome(none, none, none)
        gallery, asked = OfflineGallery.of(samples, faces, self.model.limits), np.r_[probes, others]
        curves, limits = gallery.calibrate(self.model.prior), self.model.limits
        answers = gallery.ask(samples, asked)
        names = answers.named(Rule.calibrated(curves["identify"], self.rate, limits))
        # Where one person is enrolled, each stranger also claims to be them.
        claimants = answers.evidence[len(probes) :] if len(gallery.templates) == 1 else []
        rule = partial(Rule.for_pairs, curves["verify"], self.rate, limits)
        claims = (replace(one, score=one.similarity, nearest=None) for one in claimants)
        return Outcome(
            right=names[: len(probes)] == samples.people[probes],
            named=names[len(probes) :] != NOBODY,
            verified=np.array([decide(claim, rule(claim.quality)).named for claim in claims]),
        )


@dataclass(frozen=True)
class Outcome:
    """Of one gallery: a truth value for each probe."""

    right: np.ndarray
    named: np.ndarray  # strangers
    verified: np.ndarray  # strangers


def _summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    def share(field: str) -> float | None:
        pooled = np.concatenate([getattr(outcome, field) for outcome in outcomes])
        return float(pooled.mean()) if len(pooled) else None

    by_gallery = [outcome.named.mean() for outcome in outcomes if len(outcome.named)] or [0]
    return {
        "galleries": len(outcomes),
        "right": share("right"),
        "strangers_named": share("named"),
        "19_in_20_galleries_up_to": np.quantile(by_gallery, 0.95),
        "worst_gallery": max(by_gallery),
        "passed_by_verify": share("verified"),
    }
