"""How well some names fit the faces that they are given to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facekeep.matching.limits import Limits
from facekeep.matching.review import groups

LOST_WEIGHT = 0.6  # leaving somebody out does less harm than a wrong name
MOSTLY_STRAYS, MANY_DOUBLES = 0.55, 0.4  # far beyond what stray photos and twins explain


@dataclass(frozen=True)
class Fit:
    strays: int  # further people under a name
    stray_faces: int  # and their faces
    doubles: int  # further names for a person
    lost: int  # people who get no name
    names: int
    named_faces: int

    @property
    def misfit(self) -> float:
        return self.strays + self.doubles + LOST_WEIGHT * self.lost

    @property
    def names_hold_many(self) -> bool:
        return self.stray_faces >= max(2, MOSTLY_STRAYS * (self.named_faces - self.names))

    @property
    def many_are_one(self) -> bool:
        return self.doubles >= max(2, MANY_DOUBLES * self.names)


def identities(embeddings: np.ndarray, limits: Limits) -> list[int]:
    """A number for each face, the same for those that seem to be one person's."""
    numbers = np.zeros(len(embeddings), int)
    for number, rows in enumerate(groups(embeddings, (limits.unlike_own + limits.look_alike) / 2)):
        numbers[rows] = number
    return numbers.tolist()


def fit(names: Sequence[str], identity: Sequence[int]) -> Fit:
    """An empty name is none."""
    under, called = defaultdict[str, Counter[int]](Counter), defaultdict(set)
    for name, who in zip(names, identity, strict=True):
        if name:
            under[name][who] += 1
            called[who].add(name)
    return Fit(
        strays=sum(len(people) - 1 for people in under.values()),
        stray_faces=sum(own.total() - max(own.values()) for own in under.values()),
        doubles=sum(len(given) - 1 for given in called.values()),
        lost=len(set(identity)) - len(called),
        names=len(under),
        named_faces=sum(map(bool, names)),
    )
