"""Who is in this clip, in these frames, or in this stream?"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING
from uuid import UUID

from facekeep.errors import BadImageError, InvalidInputError, TooLargeError, TooManyFacesError
from facekeep.gallery.galleries import Gallery
from facekeep.matching.decision import Outcome, Probe, Verdict
from facekeep.recognition.backends.interface import Match
from facekeep.recognition.batches import Batch
from facekeep.video.stream import Answer, Stream
from facekeep.video.visits import Visit, Visits
from facekeep.vision.observations import Observation

if TYPE_CHECKING:
    from facekeep.video.clips import Clip

MAX_FRAMES = 100  # that are sent as photos


@dataclass
class Decided:
    """Frames whose tracks have been decided. Those are then put into visits, here or in the log."""

    batch: Batch
    gallery: Gallery
    stream: Stream
    since: float  # the time of the first frame
    answers: list[Answer]
    matches: dict[int, Match]  # by track, as the caller may see them
    visits: dict[int, Visit] = field(default_factory=dict)  # by track
    # How many events each of the stream's visits had had, and the outcome in the last.
    told_before: dict[UUID, tuple[int, Outcome | None]] = field(default_factory=dict)

    def place(self) -> None:
        """Among the visits that the stream itself holds."""
        gap = self.gap if self.stream.background.endless else math.inf
        visits = Visits(self.stream.visits, self.batch.limits, gap)
        self.add_to(visits)
        visits.emit(self.stream.now)

    def add_to(self, visits: Visits) -> dict[int, Visit]:
        self.told_before = {visit.id: (visit.events, visit.told) for visit in self.stream.visits}
        self.visits = self.stream.place(self.answers, visits)
        return self.visits

    @property
    def gap(self) -> float:
        return self.batch.identifier.service.settings.visit_gap_seconds


def in_clip(batch: Batch, clip: "Clip") -> Decided:
    frames = batch.each(
        lambda one: batch.analyser.observe(one.photo, one.number, one.at), clip.frames()
    )
    return _whole(batch, frames)


def in_frames(batch: Batch, files: Sequence[bytes]) -> Decided:
    """Their numbers stand for times."""
    return _whole(batch, _observations_in(batch, files, range(len(files))))


def go_on(batch: Batch, stream: Stream, files: Sequence[bytes], times: Sequence[float]) -> Decided:
    """With the next frames of a live stream."""
    if len(times) != len(files) or any(a > b for a, b in pairwise([stream.now, *times])):
        raise InvalidInputError("Send one `at` for each `image`, and none earlier than the last.")
    for at, frame in zip(times, _observations_in(batch, files, times), strict=True):
        stream.see(at, frame, batch.limits)
    return decide(batch, stream, times[0])


def _whole(batch: Batch, frames: Iterable[list[Observation]]) -> Decided:
    stream = Stream.begin(endless=False)
    for frame in frames:
        stream.see(frame[0].at if frame else stream.now, frame, batch.limits)
    return decide(batch, stream, -math.inf)


def _observations_in(
    batch: Batch, files: Sequence[bytes], times: Sequence[float]
) -> Iterator[list[Observation]]:
    if len(files) > MAX_FRAMES:
        raise TooLargeError(f"There are over {MAX_FRAMES} frames. Send fewer, or send a clip.")

    def observe(number: int) -> list[Observation]:
        try:
            return batch.analyser.observe(files[number], number, times[number])
        except (BadImageError, TooLargeError, TooManyFacesError) as error:
            raise type(error)(f"Frame {number}, counting from 0: {error}", image=number) from error

    return batch.each(observe, range(len(files)))


def decide(batch: Batch, stream: Stream, since: float) -> Decided:
    identifier = batch.identifier
    gallery, backend = identifier.prepared()  # anew, since a clip takes long
    found: list[Match] = []

    def match(probes: list[Probe]) -> list[tuple[Verdict, int | None]]:
        found.extend(identifier.match(gallery, backend, probes, batch.workload.check))
        return [(one.verdict, one.candidate_id) for one in found]

    answers = stream.decide(since, match, batch.limits)
    final = identifier.counted(backend, found, [answer.verdict for answer in answers])
    told = identifier.redacted(gallery, final, [answer.probe for answer in answers])
    matches = {answer.track.id: one for answer, one in zip(answers, told, strict=True)}
    return Decided(batch, gallery, stream, since, answers, matches)
