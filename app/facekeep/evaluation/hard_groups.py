"""Protocols for real photos of hard cases: profiles, masks and small children.

A file's name says what it shows: it holds "profile" or "mask", or starts with the age in years.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from facekeep.errors import InvalidInputError
from facekeep.evaluation.offline import NOBODY, OfflineGallery
from facekeep.evaluation.rows import Rows
from facekeep.evaluation.samples import Samples
from facekeep.matching import common_direction, scores
from facekeep.matching.decision import Rule
from facekeep.matching.limits import Limits
from facekeep.vision.model import EmbeddingModel

PHOTOS, CHILD_PHOTOS = 3, 2
LEARNT_UP_TO = 6  # years
ENROLLED_SHARE = 0.8  # of the people, at most; the rest are strangers
Draw = tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]  # enrolled, probes, strangers


@dataclass(frozen=True)
class Trial:
    samples: Samples
    model: EmbeddingModel
    rate: float
    repeats: int
    seed: int

    def profiles(self, sizes: Sequence[int]) -> Rows:
        side = self._showing("profile")
        return [
            {"people": size, "profiles_enrolled": count} | self._against_frontal(side, size, count)
            for size, count in product(self._sizes(sizes), (0, 2))
        ]

    def masks(self, sizes: Sequence[int]) -> Rows:
        masked, samples = self._showing("mask"), self.samples
        covered = {
            "masks_covered": samples.covered[masked & samples.found].mean(),
            "bare_covered": samples.covered[~masked & samples.found].mean(),
        }
        sized = self._sizes(sizes)
        return [{"people": n} | self._against_frontal(masked, n, 0) | covered for n in sized]

    def children(self) -> Rows:
        """The direction is learnt from half of the people, and tried on the other half."""
        limits, years = self.model.limits, ages(self.samples)
        odd = self.samples.people % 2 == 1
        share = limits.common.share if limits.common else 1
        learnt = [
            replace(limits, common=common_direction.CommonDirection(self.direction(rows), share))
            for rows in (odd, ~odd)
        ]
        rows: Rows = []
        for under, children, adults in ((5, 1, 4), (8, 1, 4), (8, 8, 0), (13, 1, 4)):
            for label, by_half in (
                ("kept", [replace(limits, common=None)] * 2),
                ("shrunk", learnt),
            ):
                results = [
                    self._children(years < under, years >= 18, half, children, adults, own)
                    for half, own in zip((~odd, odd), by_half, strict=True)
                ]
                head = {"under": under, "children": children, "adults": adults, "direction": label}
                rows.append(head | {k: np.mean([one[k] for one in results]) for k in results[0]})
        return rows

    def direction(self, among: np.ndarray | bool = True) -> np.ndarray:
        samples = self.samples
        young = (ages(samples) <= LEARNT_UP_TO) & samples.found & among
        means = [samples.vectors[rows].mean(axis=0) for rows in self._each(young)]
        if len(means) < 10:  # or the direction would be much like one child's own face
            raise InvalidInputError(f"This needs photos of more children up to {LEARNT_UP_TO}.")
        return common_direction.learn(np.array(means))

    def _against_frontal(self, hard: np.ndarray, size: int, extra: int) -> dict[str, float]:
        """People are enrolled from plain photos, and from so many hard ones as pass the checks."""
        samples, limits = self.samples, self.model.limits
        people = [own for own in samples.photos_of if (~hard & ~samples.flawed)[own].any()]

        def draw(random: np.random.Generator) -> Draw:
            order = [random.permutation(people[at]) for at in random.permutation(len(people))]
            enrolled, probes = [], []
            for own in order[:size]:
                plain, offered = own[~hard[own] & ~samples.flawed[own]][:PHOTOS], own[hard[own]]
                to_own = samples.vectors[offered] @ scores.template(samples.vectors[plain])
                taken = (samples.turned | ~samples.flawed)[offered] & (to_own >= limits.unlike_own)
                enrolled.append(random.permutation(np.r_[plain, offered[:extra][taken[:extra]]]))
                probes.append(offered[extra:])
            return enrolled, probes, [own[hard[own]] for own in order[size:]]

        return self._measure(draw, size, limits)

    def _children(
        self,
        young: np.ndarray,
        grown: np.ndarray,
        half: np.ndarray,
        children: int,
        adults: int,
        limits: Limits,
    ) -> dict[str, float]:
        """The adults are people of the other half, so none is a child grown up."""
        kids, elders = self._each(young & half), self._each(grown & ~half & ~self.samples.flawed)

        def draw(random: np.random.Generator) -> Draw:
            order = [random.permutation(kids[at]) for at in random.permutation(len(kids))]
            order.sort(key=lambda own: len(own) <= CHILD_PHOTOS)
            beside = [elders[at][:PHOTOS] for at in random.permutation(len(elders))[:adults]]
            enrolled = [own[:CHILD_PHOTOS] for own in order[:children]]
            return enrolled + beside, [o[CHILD_PHOTOS:] for o in order[:children]], order[children:]

        return self._measure(draw, children, limits)

    def _measure(
        self, draw: Callable[[np.random.Generator], Draw], size: int, limits: Limits
    ) -> dict[str, float]:
        samples, right, named = self.samples, [], []
        for random in self._generators(size):
            enrolled, probes, strangers = (
                np.concatenate([np.empty(0, int), *p]) for p in draw(random)
            )
            gallery = OfflineGallery.of(samples, enrolled[samples.found[enrolled]], limits)
            curve = gallery.calibrate(self.model.prior)["identify"]
            answers = gallery.ask(samples, np.r_[probes, strangers])
            names = answers.named(Rule.calibrated(curve, self.rate, limits))
            right.append(names[: len(probes)] == samples.people[probes])
            named.append(names[len(probes) :] != NOBODY)
        return {
            "right": np.concatenate(right).mean(),
            "strangers_named": np.concatenate(named).mean(),
        }

    def _generators(self, size: int) -> Iterator[np.random.Generator]:
        count = max(self.repeats, min(20 * self.repeats, 100 * self.repeats // size))
        return (np.random.default_rng([self.seed, size, draw]) for draw in range(count))

    def _sizes(self, asked: Sequence[int]) -> list[int]:
        most = max(1, int(ENROLLED_SHARE * len(self.samples.photos_of)))
        return sorted({min(size, most) for size in asked or (5, most)})

    def _each(self, wanted: np.ndarray) -> list[np.ndarray]:
        return [own[wanted[own]] for own in self.samples.photos_of if wanted[own].any()]

    def _showing(self, word: str) -> np.ndarray:
        pattern = re.compile(rf"(?<![a-z]){word}(ed)?(?![a-z])")
        found = np.array([bool(pattern.search(name)) for name in _file_names(self.samples)])
        if found.all() or not found.any():
            raise InvalidInputError(f'Some files, but not all, need "{word}" in their names.')
        return found


def ages(samples: Samples) -> np.ndarray:
    """FG-NET's own names, such as 001A02.JPG, are read too."""
    found = [re.match(r"(?:\d{3}a(?=\d))?(\d{1,3})", name) for name in _file_names(samples)]
    if not all(found):
        raise InvalidInputError("Each file's name must start with the age in years, as in 04.jpg.")
    return np.array([int(match[1]) for match in found if match])


def _file_names(samples: Samples) -> list[str]:
    return [path.rpartition("/")[2].lower() for path in samples.paths]
