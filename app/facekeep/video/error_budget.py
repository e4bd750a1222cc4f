"""Shares out the stranger rate, so that all the attempts about one stranger add up to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facekeep.matching.decision import Probe, unless_live
from facekeep.video.tracker import Track
from facekeep.vision import pooling

CLEARER = 1.08  # than at its last attempt, for a track to be worth another
UNCHANGED = 0.98  # a probe that is so like the last one would get the same answer


@dataclass(frozen=True)
class AttemptCounts:
    """How many attempts have been made for a face: on its good views, and on its poor ones."""

    good: int = 0
    poor: int = 0


@dataclass(frozen=True)
class Attempt:
    """It stands, and is sent to the gallery again and again, until there is a better one."""

    probe: Probe
    embedding: np.ndarray  # the track's, at the time
    clarity: float
    count: int
    counts: AttemptCounts  # with this one


def only_attempt(track: Track, pieces: int) -> Attempt:
    """For a track of a whole clip, which has so many `pieces` that may be of the same face."""
    return _attempt(track, pooling.probe(track.best, pieces, pooling.JUDGED), AttemptCounts())


def next_attempt(track: Track, last: Attempt | None, pieces: Sequence[AttemptCounts]) -> Attempt:
    """For a track of a stream. `pieces` are other tracks that may be of the same face."""
    probe = pooling.probe(track.best, judged=pooling.JUDGED)
    if unless_live(probe.liveness):  # it can get no name, and so takes no share
        return _attempt(track, probe, last.counts if last else AttemptCounts())
    same_kind = last and last.probe.poor == probe.poor and not unless_live(last.probe.liveness)
    if last and same_kind and not _is_worth_another(track, last):
        return last
    earlier = [AttemptCounts(), *pieces, *([last.counts] if last else [])]
    good, poor = max(one.good for one in earlier), max(one.poor for one in earlier)
    counts = AttemptCounts(good, poor + 1) if probe.poor else AttemptCounts(good + 1, poor)
    number = counts.poor if probe.poor else counts.good
    return _attempt(track, replace(probe, tries=shares(number, probe.poor)), counts)


def shares(number: int, poor: bool) -> int:
    """The n-th attempt of its kind gets one of so many shares of the stranger rate.

    The 1/(n(n+1)) sum to 1. The first good view gets half the rate, since it names most people.
    Later good views share a sixth, and poor views a third.
    """
    if poor:
        return 3 * number * (number + 1)
    return 2 if number == 1 else 6 * (number - 1) * number


def _attempt(track: Track, probe: Probe, counts: AttemptCounts) -> Attempt:
    return Attempt(probe, track.embedding, _clarity(track), track.count, counts)


def _is_worth_another(track: Track, last: Attempt) -> bool:
    better = _clarity(track) >= CLEARER * last.clarity or track.count >= 2 * last.count
    return better and float(last.embedding @ track.embedding) < UNCHANGED


def _clarity(track: Track) -> float:
    return float(np.mean([observation.clarity for observation in track.best]))
