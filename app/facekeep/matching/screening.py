"""Whether new faces would spoil a gallery: as someone else's, or as unlike their own person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facekeep.matching import scores
from facekeep.matching.calibration import Prior
from facekeep.matching.index import Index
from facekeep.matching.limits import Limits
from facekeep.matching.look_alikes import LookAlikeRule
from facekeep.matching.review import groups

TIE = 1e-4  # another person must be nearer than the face's own by more than rounding


@dataclass(frozen=True)
class Suspicion:
    look_alike: int | None = None  # the person whom the face almost surely shows instead
    unlike_own: bool = False


class Screen:
    """Holds each face against the gallery, and against the faces that it has passed before."""

    def __init__(
        self,
        gallery: Index,
        prior: Prior,
        limits: Limits,
        own: Mapping[int, np.ndarray],
        *,
        wary: bool = False,
    ) -> None:
        """`own` has the plain templates of the faces' people. `wary` is for faces that are
        refused anyway, so that reporting a weaker resemblance costs nothing.
        """
        self._gallery, self._limits, self._own = gallery, limits, own
        self._rule = (LookAlikeRule.for_review if wary else LookAlikeRule.for_refusal)(
            prior, limits
        )
        self._passed: dict[int, list[np.ndarray]] = {}
        self._templates: dict[int, np.ndarray] = {}

    def examine(self, embedding: np.ndarray, person: int) -> Suspicion:
        """Someone who is not in the gallery yet needs an id that nobody there has."""
        indexes = (self._gallery, self._newcomers(len(embedding)))
        probe = self._limits.comparable(embedding)
        to_own = [value for group in indexes for value in _to_person(group, probe, person)]
        floor = max([self._rule.similarity, *to_own]) + TIE
        matches = (self._sure_match(group, probe, floor) for group in indexes)
        look_alike = next((match for match in matches if match is not None), None)
        # What all children share does speak for a child who has grown since their other photos.
        own = [held[person] @ embedding for held in (self._own, self._templates) if person in held]
        unlike_own = bool(own and max(own) < self._limits.unlike_own)
        if look_alike is None and not unlike_own:
            self._passed.setdefault(person, []).append(embedding)
            self._templates[person] = scores.template(np.array(self._passed[person]))
        return Suspicion(look_alike, unlike_own)

    def examine_all(
        self, embeddings: np.ndarray, people: Sequence[int], flawed: np.ndarray
    ) -> list[Suspicion]:
        """Each person's largest group of good faces goes first, so that no stray becomes them."""
        owners, later = np.array(people), flawed.copy()
        for person in set(people):
            rows = np.flatnonzero((owners == person) & (~flawed | flawed[owners == person].all()))
            for group in groups(embeddings[rows], self._limits.unlike_own)[1:]:
                later[rows[group]] = True
        order = later.argsort(kind="stable").tolist()
        found = {row: self.examine(embeddings[row], people[row]) for row in order}
        return [found[row] for row in range(len(people))]

    def _newcomers(self, dimensions: int) -> Index:
        templates = np.array(list(self._templates.values())).reshape(-1, dimensions)
        return Index(np.array(list(self._templates), np.int64), self._limits.comparable(templates))

    def _sure_match(self, group: Index, embedding: np.ndarray, floor: float) -> int | None:
        probe = group.project(embedding)
        if (group.vectors @ probe).max(initial=-np.inf) < floor:
            return None
        ranking = scores.rank(probe[None], group.vectors)
        if not self._rule.met(ranking.similarities[0], ranking.scores, len(group.people))[0]:
            return None
        return int(group.people[ranking.rows[0, 0]])


def _to_person(group: Index, embedding: np.ndarray, person: int) -> list[float]:
    """The similarity to their template, if the group has one."""
    return (group.vectors[group.people == person] @ group.project(embedding)).tolist()
