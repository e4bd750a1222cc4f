"""Who is in this clip, or in these frames?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from facekeep.backends.interface import Match
from facekeep.errors import BadImageError, TooLargeError, TooManyFacesError
from facekeep.matching.decision import Probe
from facekeep.matching.visits import LINGER
from facekeep.vision.clips import Clip
from facekeep.vision.looks import Look
from facekeep.vision.tracking import Span, Track, Tracker, joined
from facekeep.workflows.crowds import Crowd, by_person
from facekeep.workflows.witness import Appearance

MAX_FRAMES = 100  # that are sent as photos


@dataclass(frozen=True)
class Followed:
    """One person."""

    id: int
    match: Match
    look: Look  # the best
    spans: list[Span]
    frames: int  # that were looked at, and showed them


def in_clip(crowd: Crowd, clip: Clip) -> list[Followed]:
    frames = crowd.each(lambda one: crowd.looker.at(one.photo, one.number, one.at), clip.frames())
    return _follow(crowd, frames)


def in_frames(crowd: Crowd, files: Sequence[bytes]) -> list[Followed]:
    """Their numbers stand for times."""
    return _follow(crowd, looks_in(crowd, files, range(len(files))))


def looks_in(crowd: Crowd, files: Sequence[bytes], times: Sequence[float]) -> Iterator[list[Look]]:
    if len(files) > MAX_FRAMES:
        raise TooLargeError(f"There are over {MAX_FRAMES} frames. Send fewer, or send a clip.")

    def look(number: int) -> list[Look]:
        try:
            return crowd.looker.at(files[number], number, times[number])
        except (BadImageError, TooLargeError, TooManyFacesError) as error:
            raise type(error)(f"Frame {number}, counting from 0: {error}", image=number) from error

    return crowd.each(look, range(len(files)))


def judge(crowd: Crowd, tracks: list[Track], probes: list[Probe]) -> list[Match]:
    """Also reports them as sightings, where the gallery wants that."""
    identifier = crowd.identifier
    gallery, backend = identifier.prepared()  # anew, since a clip takes long
    matches = identifier.judge(
        gallery, backend, probes, lambda a, b: tracks[b].id in tracks[a].company
    )
    if witness := identifier.witness(gallery):
        real = [
            (t, match)
            for t, match in zip(tracks, matches, strict=True)
            if match.person or t.credible
        ]
        faces = [(_appearance(track), match) for track, match in real]
        witness.report(gallery, crowd.follower, faces, lambda a, b: _apart(real[a][0], real[b][0]))
    return identifier.told(gallery, matches, probes)


def _appearance(track: Track) -> Appearance:
    crop = next((look.crop for look in track.best if look.crop), None)
    return Appearance(track.best[0].flaws, track.mean, (lambda: crop) if crop else None)


def _apart(one: Track, other: Track) -> bool:
    """A poor track just before or after another may be the same person's."""
    between = max(one.start - other.end, other.start - one.end)
    clear = not (one.best[0].flaws or other.best[0].flaws)
    return clear or other.id in one.company or between > LINGER.total_seconds()


def _follow(crowd: Crowd, frames: Iterable[list[Look]]) -> list[Followed]:
    tracker = Tracker(crowd.limits)
    for frame in frames:
        tracker.see(frame)
    tracks = tracker.settle()
    matches = judge(crowd, tracks, [tracker.probe(track) for track in tracks])
    return followed(tracks, matches)


def followed(tracks: list[Track], matches: list[Match]) -> list[Followed]:
    return [
        Followed(
            min(tracks[place].id for place in own),
            matches[own[0]],
            tracks[own[0]].best[0],
            joined([span for place in own for span in tracks[place].spans]),
            sum(tracks[place].count for place in own),
        )
        for own in by_person(matches)
        if matches[own[0]].person or tracks[own[0]].credible
    ]
