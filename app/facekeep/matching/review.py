"""What looks wrong among some of a gallery's people: two names for one, or one name for two."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import scipy

from facekeep.matching import scores
from facekeep.matching.arrays import unit
from facekeep.matching.calibration import Prior
from facekeep.matching.index import Index
from facekeep.matching.limits import Limits
from facekeep.matching.look_alikes import LookAlikeRule

NOBODY = -1


class Kind(StrEnum):
    DUPLICATE = "duplicate"
    MISLABELLED = "mislabelled"
    TWO_PEOPLE = "two_people"
    KNOWN_STRANGER = "known_stranger"


@dataclass(frozen=True)
class Doubt:
    kind: Kind
    person: int
    rows: tuple[int, ...]  # which of their faces it is about
    other: int  # the person themselves, where their faces are two people's


@dataclass(frozen=True)
class Reviewer:
    index: Index  # everyone's comparable templates
    prior: Prior
    limits: Limits
    suspects: Mapping[int, np.ndarray]  # all (faces, d) embeddings of those who are worth a look

    def doubts(self) -> list[Doubt]:
        if not self.suspects:
            return []
        strays = self._strays()
        doubles = self._doubles(strays)
        found = [d for p in self.suspects for d in self._about(p, strays[p], doubles[p])]
        # A stray face makes two people look like one.
        explained = {(d.other, d.person) for d in found if d.kind is Kind.MISLABELLED}
        return [
            d for d in found if d.kind is not Kind.DUPLICATE or (d.person, d.other) not in explained
        ]

    def _strays(self) -> dict[int, np.ndarray]:
        """For each face, the person whom it passes for better than for its own; or NOBODY."""
        everyone = list(self._comparable.values())
        counts = [len(faces) for faces in everyone]
        owners = np.repeat(list(self.suspects), counts)
        others, to_other = self._taken_for(np.vstack(everyone), owners)
        to_own = np.concatenate([_to_own(faces) for faces in everyone])
        by_person = np.split(np.where(to_other > to_own, others, NOBODY), np.cumsum(counts)[:-1])
        return dict(zip(self.suspects, by_person, strict=True))

    def _doubles(self, strays: Mapping[int, np.ndarray]) -> dict[int, int]:
        """Whom each person passes for even without their strays."""
        means = np.array([_average_face(self._comparable[p], strays[p]) for p in self.suspects])
        others, _ = self._taken_for(means, np.array(list(self.suspects)))
        doubles = dict(zip(self.suspects, others.tolist(), strict=True))
        # Where a stray points at someone, a mere resemblance of the other faces confirms it.
        resembling = (self.limits.unlike_own + self.limits.look_alike) / 2
        for person, mean in zip(self.suspects, self.index.project(means), strict=True):
            for other in np.setdiff1d(strays[person], [NOBODY]).tolist():
                if self.index.vectors[self.index.people == other][0] @ mean >= resembling:
                    doubles[person] = other
        return doubles

    def _taken_for(self, probes: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whom each probe passes for with its own person left out, and its similarity to them."""
        index, rivals = self.index, len(self.index.people) - 1
        if not rivals:
            return np.full(len(probes), NOBODY), np.zeros(len(probes))
        ranking = scores.rank(index.project(probes), index.vectors, left_out=index.rows_of(owners))
        others, to_template = index.people[ranking.rows[:, 0]], ranking.similarities[:, 0]
        to_faces = to_template * [self._coherence.get(other, 1) for other in others.tolist()]
        refusal = LookAlikeRule.for_refusal(self.prior, self.limits)
        review = LookAlikeRule.for_review(self.prior, self.limits)
        met = refusal.met(to_template, ranking.scores, rivals)
        met |= review.met(to_faces, ranking.scores, rivals)
        return np.where(met, others, NOBODY), to_template

    @cached_property
    def _comparable(self) -> dict[int, np.ndarray]:
        return {person: self.limits.comparable(faces) for person, faces in self.suspects.items()}

    @cached_property
    def _coherence(self) -> dict[int, float]:
        """Turns a similarity to someone's template into the mean one to their faces."""
        return {
            p: float(np.linalg.norm(faces.mean(axis=0))) for p, faces in self._comparable.items()
        }

    def _about(self, person: int, strays: np.ndarray, double: int) -> Iterator[Doubt]:
        misplaced = (strays != NOBODY) & (strays != double)
        for row in np.flatnonzero(misplaced).tolist():
            yield Doubt(Kind.MISLABELLED, person, (row,), int(strays[row]))
        if not len(rest := np.flatnonzero(~misplaced)):
            return
        if double != NOBODY:
            yield Doubt(Kind.DUPLICATE, person, tuple(rest.tolist()), double)
        for group in groups(self.suspects[person][rest], self.limits.unlike_own)[1:]:
            yield Doubt(Kind.TWO_PEOPLE, person, tuple(rest[group].tolist()), person)


def _average_face(faces: np.ndarray, strays: np.ndarray) -> np.ndarray:
    """Not of unit length, so that it scores as one face would, which the rule is made for."""
    rest = faces[strays == NOBODY]
    return (rest if len(rest) else faces).mean(axis=0)


def _to_own(faces: np.ndarray) -> np.ndarray:
    """Each face's similarity to the template of the others. A lone face is never a stray."""
    if len(faces) == 1:
        return np.ones(1)
    return (faces * unit(faces.sum(axis=0) - faces)).sum(axis=1)


def groups(faces: np.ndarray, apart: float) -> list[np.ndarray]:
    """Rows, by average linkage, in groups whose mean similarity to each other is under `apart`.

    The largest comes first; of equals, the one with the earliest face.
    """
    if len(faces) < 2 or (faces @ faces.T).min() >= apart:
        return [np.arange(len(faces))]
    hierarchy = scipy.cluster.hierarchy
    tree = hierarchy.linkage(faces, "average", "cosine")
    labels = hierarchy.fcluster(tree.clip(min=0), 1 - apart, "distance")
    if labels.max() == 1 and (to_own := _to_own(faces)).min() < apart:  # as enrolment has warned
        labels[to_own.argmin()] = 2
    found = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return sorted(found, key=lambda rows: (-len(rows), rows[0]))
