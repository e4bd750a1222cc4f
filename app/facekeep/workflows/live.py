"""Tracking in a stream, a few frames at a time. The caller holds the state in between."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from facekeep.errors import InvalidInputError
from facekeep.matching.decision import Probe
from facekeep.vision.tracking import Track, Tracker
from facekeep.workflows import track as tracking
from facekeep.workflows.crowds import Crowd
from facekeep.workflows.track import Followed

REMEMBERED_SECONDS = 30
CLEARER = 1.08  # than when it was last asked about, for a track to be worth asking about again


@dataclass
class Asked:
    """The question that was last put about a track. It stands until there is a better one."""

    probe: Probe
    number: int  # among those about its sound frames, or about its poor ones
    clarity: float
    count: int
    named: bool = False


@dataclass
class Stream:
    tracks: list[Track] = field(default_factory=list)
    made: int = 0
    asked: dict[str, Asked] = field(default_factory=dict)  # by the track's id
    now: float = 0

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Self:
        """From its fields as JSON has them."""
        tracks = [Track(**one) for one in plain["tracks"]]
        asked = {id: Asked(**one) for id, one in plain["asked"].items()}
        for track in tracks:
            track.company, track.spans = set(track.company), [(a, b) for a, b in track.spans]
        for id, one in asked.items():
            one.probe = Probe(**plain["asked"][id]["probe"])
        return cls(tracks, plain["made"], asked, plain["now"])


def go_on(
    crowd: Crowd, stream: Stream, files: Sequence[bytes], times: Sequence[float]
) -> list[Followed]:
    """Those who are in these frames. It brings `stream` up to date."""
    if len(times) != len(files) or any(a > b for a, b in pairwise([stream.now, *times])):
        raise InvalidInputError("Send one `at` for each `image`, and none earlier than the last.")
    tracker = Tracker(crowd.limits, stream.tracks, stream.made)
    tracker.forget(times[0] - REMEMBERED_SECONDS)
    for frame in tracking.looks_in(crowd, files, times):
        tracker.see(frame)
    present = [track for track in tracker.settle() if track.end >= times[0]]
    asked = {str(t.id): _question(tracker, t, stream.asked.get(str(t.id))) for t in present}
    matches = tracking.judge(crowd, present, [one.probe for one in asked.values()])
    for one, match in zip(asked.values(), matches, strict=True):
        one.named = match.person is not None
    kept = {str(track.id) for track in tracker.tracks}
    stream.asked = {id: one for id, one in (stream.asked | asked).items() if id in kept}
    stream.tracks, stream.made, stream.now = tracker.tracks, tracker.made, times[-1]
    return tracking.followed(present, matches)


def _question(tracker: Tracker, track: Track, last: Asked | None) -> Asked:
    probe, clarity = tracker.probe(track), float(np.mean([look.clarity for look in track.best]))
    if last and last.named:
        return last
    if last and last.probe.flawed != probe.flawed:
        last = None
    if last and clarity < CLEARER * last.clarity and track.count < 2 * last.count:
        return last
    number = last.number + 1 if last else 1
    tries = probe.tries * shares(number, probe.flawed)
    return Asked(replace(probe, tries=tries), number, clarity, track.count)


def shares(number: int, flawed: bool) -> int:
    """The n-th question gets one of so many shares of the stranger rate.

    The 1/(n(n+1)) sum to 1. Sound frames get two thirds of that, and poor ones a third.
    """
    return 3 * number * (number + 1) // (1 if flawed else 2)
