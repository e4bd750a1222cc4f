"""Who is in this clip, or in these frames?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from facekeep.backends.interface import Match
from facekeep.errors import BadImageError, TooLargeError, TooManyFacesError
from facekeep.vision.clips import Clip
from facekeep.vision.looks import Look
from facekeep.vision.tracking import Span, Tracker, joined
from facekeep.workflows.crowds import Crowd, by_person

MAX_FRAMES = 100  # that are sent as photos


@dataclass(frozen=True)
class Followed:
    """One person."""

    match: Match
    look: Look  # the best
    spans: list[Span]
    frames: int  # that were looked at, and showed them


def in_clip(crowd: Crowd, clip: Clip) -> list[Followed]:
    frames = crowd.each(lambda one: crowd.looker.at(one.photo, one.number, one.at), clip.frames())
    return _follow(crowd, frames)


def in_frames(crowd: Crowd, files: Sequence[bytes]) -> list[Followed]:
    """Their numbers stand for times."""
    if len(files) > MAX_FRAMES:
        raise TooLargeError(f"There are over {MAX_FRAMES} frames. Send fewer, or send a clip.")

    def look(number: int) -> list[Look]:
        try:
            return crowd.looker.at(files[number], number, number)
        except (BadImageError, TooLargeError, TooManyFacesError) as error:
            raise type(error)(f"Frame {number}, counting from 0: {error}", image=number) from error

    return _follow(crowd, crowd.each(look, range(len(files))))


def _follow(crowd: Crowd, frames: Iterable[list[Look]]) -> list[Followed]:
    tracker = Tracker(crowd.limits)
    for frame in frames:
        tracker.see(frame)
    tracks = tracker.settle()
    matches = crowd.identifier.of_probes(
        [tracker.probe(track) for track in tracks], lambda a, b: tracks[b].id in tracks[a].company
    )
    return [
        Followed(
            matches[own[0]],
            tracks[own[0]].best[0],
            joined([span for place in own for span in tracks[place].spans]),
            sum(tracks[place].count for place in own),
        )
        for own in by_person(matches)
        if matches[own[0]].person or tracks[own[0]].credible
    ]
