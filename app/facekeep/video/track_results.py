"""What the caller is told of frames whose tracks have been put into visits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from facekeep.gallery.search import Label
from facekeep.matching.decision import Outcome, Reason
from facekeep.recognition.backends.interface import Match
from facekeep.video.stream import Answer
from facekeep.video.track import Decided
from facekeep.video.tracker import BREAK_SECONDS
from facekeep.video.visits import Visit
from facekeep.vision import pooling
from facekeep.vision.faces import Box
from facekeep.vision.observations import Observation

Span = tuple[float, float]


@dataclass(frozen=True)
class VisitResult:
    """One person."""

    id: int
    visit: UUID | None  # None for a face that has yet to show that it is no picture
    match: Match
    observation: Observation  # the best
    last_box: Box
    spans: list[Span]
    frames: int  # that were looked at, and showed them


@dataclass(frozen=True)
class StreamEvent:
    """An event of one of a stream's visits."""

    id: UUID
    outcome: Outcome
    corrects: Outcome | None
    reason: str | None
    label: Label | None
    confidence: float | None


def visit_results(decided: Decided) -> list[VisitResult]:
    """One for each visit that shows in the frames, in order of appearance."""
    own: dict[Visit | int, list[Answer]] = defaultdict(list)
    for answer in decided.answers:
        track, visit = answer.track, decided.visits.get(answer.track.id)
        if track.last.at >= decided.since and (visit or decided.stream.is_shown(answer)):
            own[visit or track.id].append(answer)
    return [_one(decided, answers) for answers in own.values()]


def events(decided: Decided) -> list[StreamEvent]:
    """What has been told since the stream's last answer, and no more than its caller may know."""
    surest = sorted(decided.answers, key=lambda answer: answer.verdict.score or 0)
    named = {a.decision.person: decided.matches[a.track.id] for a in surest if a.verdict.named}
    restricted, told = decided.batch.identifier.scope.caller.restricted, []
    for visit in decided.stream.visits:
        decision, match = visit.decision, named.get(visit.decision.person)
        before, corrects = decided.told_before.get(visit.id, (0, None))
        if visit.events == before or visit.told is not decision.outcome:
            continue
        if match:
            said = (None, match.candidates[0].label, match.verdict.confidence)
            told.append(StreamEvent(visit.id, Outcome.NAMED, corrects, *said))
        elif decision.person is None:
            hidden = restricted and decision.reason == Reason.KNOWN_STRANGER
            reason = Reason.BELOW_THRESHOLD if hidden else decision.reason
            told.append(StreamEvent(visit.id, decision.outcome, corrects, reason, None, None))
    return told


def _one(decided: Decided, answers: Sequence[Answer]) -> VisitResult:
    """A track with a finding speaks for the visit, and of several the surest or the clearest."""

    def rank(answer: Answer) -> tuple[bool, float, tuple[int, float]]:
        score = answer.verdict.score if answer.verdict.named else None
        return answer.decision.unclear, -(score or 0), pooling.rank(answer.track.best[0])

    best = min(answers, key=rank).track
    visit = decided.visits.get(best.id)
    return VisitResult(
        decided.stream.numbers[visit.id] if visit else best.id,
        visit.id if visit else None,
        decided.matches[best.id],
        best.best[0],
        max((answer.track.last for answer in answers), key=lambda one: one.at).box,
        _joined((answer.track.first.at, answer.track.last.at) for answer in answers),
        sum(answer.track.count for answer in answers),
    )


def _joined(spans: Iterable[Span]) -> list[Span]:
    """In order, and without the breaks that are too short to count."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start - result[-1][1] <= BREAK_SECONDS:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result
