"""Who is in this clip, in these frames, or in this stream?"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from uuid import UUID

from facekeep.backends.interface import Match
from facekeep.errors import BadImageError, InvalidInputError, TooLargeError, TooManyFacesError
from facekeep.events.recorder import Arrivals, PendingCrop
from facekeep.matching.decision import Outcome, Probe, Verdict
from facekeep.video.clips import Clip
from facekeep.video.stream import Answer, Stream
from facekeep.video.visits import Visit, Visits
from facekeep.vision.looks import Look
from facekeep.workflows.crowds import Crowd
from facekeep.workflows.visit_reporter import VisitReporter, pending_crop, people_in

MAX_FRAMES = 100  # that are sent as photos


@dataclass
class Decided:
    """Frames whose tracks have been decided. Then `record` or `place` puts those into visits."""

    crowd: Crowd
    stream: Stream
    since: float  # the time of the first frame
    answers: list[Answer]
    matches: dict[int, Match]  # by track, as the caller may see them
    reporter: VisitReporter | None  # if there is something to record
    visits: dict[int, Visit] = field(default_factory=dict)  # by track
    # How many events each of the stream's visits had had, and the outcome in the last.
    told_before: dict[UUID, tuple[int, Outcome | None]] = field(default_factory=dict)

    def record(self) -> None:
        assert self.reporter
        stream = self.stream
        clock = (stream.now, stream.id if stream.background.endless else None)
        report = self.reporter.report(self.crowd.follower, *clock)
        people = people_in([answer.decision for answer in self.answers])
        arrivals = Arrivals(self._place, people, dict(self._crops()), stream.visits)
        if not self.reporter.service.recorder.record(report, arrivals):
            self.place()

    def place(self) -> None:
        """Among the visits that the stream itself holds."""
        gap = self.gap if self.stream.background.endless else math.inf
        visits = Visits(self.stream.visits, self.crowd.limits, gap)
        self._place(visits)
        visits.tell(self.stream.now)

    @property
    def gap(self) -> float:
        return self.crowd.identifier.service.recorder.gap.total_seconds()

    def _place(self, visits: Visits) -> dict[int, Visit]:
        self.told_before = {visit.id: (visit.events, visit.told) for visit in self.stream.visits}
        self.visits = self.stream.place(self.answers, visits)
        return self.visits

    def _crops(self) -> Iterator[tuple[int, PendingCrop]]:
        for track in (answer.track for answer in self.answers):
            if look := next((look for look in track.best if look.crop), None):
                face = (lambda jpeg=look.crop: jpeg, track.embedding, bool(look.flaws))
                yield track.id, pending_crop(self.crowd.follower, *face)


def in_clip(crowd: Crowd, clip: Clip) -> Decided:
    frames = crowd.each(lambda one: crowd.looker.at(one.photo, one.number, one.at), clip.frames())
    return _whole(crowd, frames)


def in_frames(crowd: Crowd, files: Sequence[bytes]) -> Decided:
    """Their numbers stand for times."""
    return _whole(crowd, _looks_in(crowd, files, range(len(files))))


def go_on(crowd: Crowd, stream: Stream, files: Sequence[bytes], times: Sequence[float]) -> Decided:
    """With the next frames of a live stream."""
    if len(times) != len(files) or any(a > b for a, b in pairwise([stream.now, *times])):
        raise InvalidInputError("Send one `at` for each `image`, and none earlier than the last.")
    for at, frame in zip(times, _looks_in(crowd, files, times), strict=True):
        stream.see(at, frame, crowd.limits)
    return _decide(crowd, stream, times[0])


def _whole(crowd: Crowd, frames: Iterable[list[Look]]) -> Decided:
    stream = Stream.begin(endless=False)
    for frame in frames:
        stream.see(frame[0].at if frame else stream.now, frame, crowd.limits)
    return _decide(crowd, stream, -math.inf)


def _looks_in(crowd: Crowd, files: Sequence[bytes], times: Sequence[float]) -> Iterator[list[Look]]:
    if len(files) > MAX_FRAMES:
        raise TooLargeError(f"There are over {MAX_FRAMES} frames. Send fewer, or send a clip.")

    def look(number: int) -> list[Look]:
        try:
            return crowd.looker.at(files[number], number, times[number])
        except (BadImageError, TooLargeError, TooManyFacesError) as error:
            raise type(error)(f"Frame {number}, counting from 0: {error}", image=number) from error

    return crowd.each(look, range(len(files)))


def _decide(crowd: Crowd, stream: Stream, since: float) -> Decided:
    identifier = crowd.identifier
    gallery, backend = identifier.prepared()  # anew, since a clip takes long
    found: list[Match] = []

    def match(probes: list[Probe]) -> list[tuple[Verdict, int | None]]:
        found.extend(identifier.match(gallery, backend, probes, crowd.task.check))
        return [(one.verdict, one.candidate_id) for one in found]

    answers = stream.decide(since, match, crowd.limits)
    final = identifier.counted(backend, found, [answer.verdict for answer in answers])
    told = identifier.told(gallery, final, [answer.probe for answer in answers])
    matches = {answer.track.id: one for answer, one in zip(answers, told, strict=True)}
    reporter = identifier.reporter(gallery)
    busy = stream.visits or any(map(stream.is_visitor, answers))
    return Decided(crowd, stream, since, answers, matches, reporter if busy else None)
