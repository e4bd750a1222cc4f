"""Whether one view of a face goes on from another. It never gives a name."""

from dataclasses import dataclass

import numpy as np

from facekeep.matching.limits import Limits
from facekeep.video.tracker import BREAK_SECONDS, IN_PLACE, NEAR
from facekeep.vision.faces import Box
from facekeep.vision.observations import Observation

AT_ONCE_SECONDS = 0.3  # no two people change places so fast
UNSEEN_SECONDS = 4


@dataclass(frozen=True, eq=False)
class View:
    at: float
    poor: bool
    box: Box | None = None  # a ready embedding has none
    embedding: np.ndarray | None = None  # a service with rsc alone makes none

    @classmethod
    def of(cls, observation: Observation) -> "View":
        return cls(
            observation.at,
            bool(observation.flaws) or observation.partial,
            observation.box,
            observation.embedding,
        )


def is_unbroken(last: View, first: View, limits: Limits | None, *, for_a_name: bool) -> bool:
    """Whether `first` comes where and when `last` left off, and may well be the same face."""
    if not (last.box and first.box and 0 < first.at - last.at <= BREAK_SECONDS):
        return False
    if last.box.distance(first.box) > NEAR:
        return False
    if limits is None or last.embedding is None or first.embedding is None:
        return last.embedding is None and first.embedding is None
    in_place = last.box.distance(first.box) <= IN_PLACE and first.at - last.at <= AT_ONCE_SECONDS
    if in_place and last.poor != first.poor and not for_a_name:
        return True  # one stranger comes into focus, or turns
    # A poor view is unlike a good one of its own face, but like any other poor one. Two good views
    # that are merely alike may be a parent's and their child's.
    both_good = limits.look_alike if for_a_name else limits.alike
    both_poor = limits.same if in_place else limits.close
    least = (both_good, limits.unlike_own, both_poor)[last.poor + first.poor]
    return limits.similarity(last.embedding, first.embedding) >= least


def follows_unseen(last: View, first: View) -> bool:
    """For a visit whose embeddings are on another replica: then only time and place can tell."""
    near = not (last.box and first.box) or last.box.distance(first.box) <= NEAR
    return last.embedding is None and near and abs(first.at - last.at) <= UNSEEN_SECONDS


def margin(one: View, other: View, limits: Limits | None) -> float:
    """By how much two views, apart in time or place, are alike enough to be of one visitor.

    `facekeep evaluate --protocol visits` measures how often that joins two people.
    """
    if limits is None or one.embedding is None or other.embedding is None:
        return -np.inf
    least = limits.next_frame if one.poor and other.poor else limits.look_alike
    return limits.similarity(one.embedding, other.embedding) - least
