"""Which views of a face are worth enrolling."""

from collections.abc import Collection, Sequence

import numpy as np

from facekeep.matching.limits import Limits

TURNED = "turned_away"
DOUBTED = "unclear"  # as the detector often doubts a profile, that is no further flaw in one
MOST_VIEWS = 5  # from one clip or one visitor


def is_turned(flaws: Collection[str]) -> bool:
    """Whether being turned is all that is wrong with the face."""
    return TURNED in flaws and {*flaws} <= {TURNED, DOUBTED}


def good_faces(flaws: Sequence[Collection[str]]) -> np.ndarray:
    """Of one person's faces. A turned one counts only beside one that has no flaw."""
    anchored = not all(flaws)
    return np.array([not own or (anchored and is_turned(own)) for own in flaws], bool)


def most_useful(views: np.ndarray, first: np.ndarray, limits: Limits) -> list[int]:
    """Rows of the (n, d) views: each time the one that is least like `first` and those chosen.

    A view is left out if it nearly repeats one, or is plainly not of the same person. The most
    different comes last, so that the others have paved its way past enrolment's checks.
    """
    chosen: list[int] = []
    own = limits.comparable(views) @ limits.comparable(first) >= limits.unlike_own
    nearest = np.where(own, views @ first, np.inf)
    while len(chosen) < MOST_VIEWS - 1 and nearest.min(initial=np.inf) < limits.repeat:
        chosen.append(row := int(nearest.argmin()))
        nearest = np.maximum(nearest, views @ views[row])
    return chosen[::-1]
