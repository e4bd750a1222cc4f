"""What one request has seen, and how its visits are put into rows and taken out again."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

import msgspec

from facekeep.events.visits import OpenVisit
from facekeep.gallery.galleries import Gallery
from facekeep.matching.decision import Outcome
from facekeep.matching.limits import Limits
from facekeep.video.links import View
from facekeep.video.visits import Decision, Visit
from facekeep.vision.faces import Box


@dataclass(frozen=True)
class Report:
    gallery: Gallery
    key: str  # its id
    camera: str | None
    model: str | None  # that made its embeddings
    limits: Limits | None
    now: float = 0  # on its own clock, which is a stream's or a clip's
    stream: UUID | None = None
    at: datetime = field(default_factory=lambda: datetime.now(UTC))  # the same moment

    @property
    def source(self) -> str:
        return f"camera {self.camera}" if self.camera else f"key {self.key}"

    def seconds(self, moment: datetime) -> float:
        return self.now + (moment - self.at).total_seconds()

    def moment(self, seconds: float) -> datetime:
        """Nobody knows when a clip was filmed, so all of it counts as now."""
        ahead = seconds - self.now
        return self.at + timedelta(seconds=ahead if self.stream else max(0, ahead))


@dataclass(frozen=True)
class Trace:
    """What a row holds for the rules alone. Its times are on the clock of its last report."""

    stream: UUID | None
    start: float
    end: float
    due: float | None
    unbroken: bool = False
    resembles: int | None = None
    box: Box | None = None  # of its last view
    poor: bool = False


def visit_of(row: OpenVisit, report: Report, seen: Visit | None) -> Visit:
    """On the report's clock. No row holds embeddings, so those are from when it was last `seen`."""
    due = report.seconds(row.due) if row.due else None
    here = Trace(None, report.seconds(row.at), report.seconds(row.until), due)
    trace = msgspec.convert(row.trace, Trace) if row.trace else here
    # A stream's own visits keep its times, however fast it is played.
    times = trace if report.stream and trace.stream == report.stream else here
    embedding = seen.last.embedding if seen and seen.last else None
    return Visit(
        Decision(Outcome(row.outcome), row.reason, row.person_id, row.confidence, trace.resembles),
        start=times.start,
        end=times.end,
        due=times.due if row.due else None,
        best=seen.best if seen else None,
        last=View(times.end, trace.poor, trace.box, embedding),
        unbroken=trace.unbroken,
        told=Outcome(row.told) if row.told else None,
        events=row.events,
        id=row.id,
    )


def row_of(visit: Visit, before: OpenVisit | None, report: Report, gap: timedelta) -> OpenVisit:
    decision, until, settled = visit.decision, report.moment(visit.end), before and before.settled
    until = max(until, before.until) if before else until
    due = None if visit.due is None else min(report.moment(visit.due), until + gap)
    told: str | None = visit.told
    events = visit.events
    if before and settled:  # only an event that was held back by then is still sent
        due, told, events = before.due, before.told, before.events
    trace = Trace(
        report.stream, visit.start, visit.end, visit.due, visit.unbroken, decision.resembles
    )
    if visit.last:
        trace = replace(trace, box=visit.last.box, poor=visit.last.poor)
    return OpenVisit(
        id=visit.id,
        source=report.source,
        camera=report.camera,
        key=before.key if before and before.key else report.key,
        at=before.at if before else report.moment(visit.start),
        until=until,
        outcome=decision.outcome,
        person_id=decision.person,
        reason=decision.reason,
        confidence=decision.confidence,
        due=due,
        told=told,
        events=events,
        settled=bool(settled),
        trace=msgspec.to_builtins(trace),
    )
