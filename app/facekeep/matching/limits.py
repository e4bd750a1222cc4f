"""Similarities that mean something only on one model's scale."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facekeep.matching.common_direction import CommonDirection

FLOOR_RATE = 0.01  # the stranger rate at which a floor is stated
CAUTION = 4  # unmeasured weights get the floor of a rate this many times lower


@dataclass(frozen=True)
class Limits:
    # What a name takes whatever the cut. A cut that suits random strangers is too low for relatives
    # and for strangers of the same origin, so this is measured on those.
    floor: float
    floor_step: float  # what it takes to halve the share of relatives who pass
    look_alike: float  # from here, a new face may be refused as someone else's
    suspect: float  # from here between their faces on average, two people may be listed as one
    same: float  # from here on average, faces are one track or group; a higher one splits people
    unlike_own: float  # below this to its person's other faces, a face is doubted
    close: float  # two people's faces this close make answers ambiguous, and are reviewed
    fixed_threshold: float  # the `fixed` policy's, unless the caller gives one
    common: CommonDirection | None = None  # None where it has not been measured for the weights

    def floor_at(self, stranger_rate: float) -> float:
        return self.floor + self.floor_step * math.log2(FLOOR_RATE / stranger_rate)

    def comparable(self, embeddings: np.ndarray) -> np.ndarray:
        """As they must be before a dot product is held against these limits."""
        return self.common.shrink(embeddings) if self.common else embeddings

    def similarity(self, one: np.ndarray, other: np.ndarray) -> float:
        return float(self.comparable(one) @ self.comparable(other))

    @property
    def alike(self) -> float:
        """From here, two views may be of one person. Under 1% of one's frontal pairs miss it."""
        return (3 * self.unlike_own + 2 * self.same) / 5

    @property
    def next_frame(self) -> float:
        """One face from one frame to the next, unless a hand passes. Relatives stay under it."""
        return (3 * self.close + 1) / 4

    @property
    def repeat(self) -> float:
        """From here, a further view of a face adds next to nothing to its template."""
        return (self.close + 2) / 3

    def cautious(self) -> Self:
        """For other weights than those that these were measured on."""
        return replace(self, floor=self.floor_at(FLOOR_RATE / CAUTION))
