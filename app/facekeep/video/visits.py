"""Joins decided tracks into visits, and says when each is to be told of.

Joining never changes a decision: tracks with one name are one visit, and a named track is never
joined with another name or with an unknown track. Times are seconds on any one clock.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID, uuid4

from facekeep.matching.decision import Outcome, Reason, Verdict
from facekeep.matching.limits import Limits
from facekeep.video.links import View, follows_unseen, is_unbroken, margin

# How long each outcome is held back, in case a better frame brings another.
HOLD = {Outcome.NAMED: 0, Outcome.UNKNOWN: 3, Outcome.UNCLEAR: 15}


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: str | None = None
    person: int | None = None
    confidence: float | None = None  # of the name
    resembles: int | None = None  # the person whom an unclear face is like

    @classmethod
    def of(cls, verdict: Verdict, candidate: int | None) -> Self:
        if verdict.named:
            return cls(Outcome.NAMED, None, candidate, verdict.confidence)
        return cls(
            verdict.outcome, verdict.reason, resembles=candidate if verdict.resembles else None
        )

    @property
    def finding(self) -> tuple[Outcome, int | None, str | None]:
        """Equal for decisions that say the same of who it is."""
        apart = self.reason in (Reason.KNOWN_STRANGER, Reason.NOT_LIVE)
        return self.outcome, self.person, self.reason if apart and not self.unclear else None

    @property
    def identified(self) -> bool:
        """As someone enrolled, or as a known stranger."""
        return self.person is not None or self.reason == Reason.KNOWN_STRANGER

    @property
    def unclear(self) -> bool:
        return self.outcome is Outcome.UNCLEAR


@dataclass(frozen=True, eq=False)
class DecidedTrack:
    id: int
    decision: Decision
    first: View
    best: View
    last: View
    co_occurring: Collection[int] = ()  # other tracks
    apart: Collection[UUID] = ()  # the visits of such tracks that have ended
    visit: UUID | None = None  # its own so far
    before: Decision | None = None  # what it has brought to that visit
    changed: bool = False  # see `Track`
    passing: bool = False


@dataclass(eq=False)
class Visit:
    decision: Decision
    start: float
    end: float
    due: float | None  # when its decision is to be told; None once it has been
    best: View | None = None  # None where another replica has seen it
    last: View | None = None
    # Its tracks follow each other without a break, and at most one is not unclear. Only then may
    # that one's new decision stand for them all.
    unbroken: bool = True
    told: Outcome | None = None
    corrects: Outcome | None = None  # what was told before that
    events: int = 0
    id: UUID = field(default_factory=uuid4)

    def emit(self) -> None:
        self.corrects, self.told = self.told, self.decision.outcome
        self.due, self.events = None, self.events + 1


@dataclass
class Visits:
    """Those before one camera."""

    open: list[Visit]
    limits: Limits | None
    gap: float  # a visit ends once its face has been away for so long
    # Unclear visits that nobody was told of, and the named one that each turned out to be part of.
    merged: dict[UUID, Visit] = field(default_factory=dict)

    def add(self, tracks: Sequence[DecidedTrack]) -> list[Visit]:
        """The visit of each."""
        placed: dict[int, UUID] = {}
        for track in sorted(tracks, key=_order):
            beside = [*track.apart, *(placed[id] for id in track.co_occurring if id in placed)]
            taken = {self._current(id) for id in beside}
            visit = self._stay(track, taken) or self._join(track, taken) or self._begin(track)
            _extend(visit, track)
            placed[track.id] = visit.id
        visits = {visit.id: visit for visit in self.open}
        return [visits[self._current(placed[track.id])] for track in tracks]

    def emit(self, now: float) -> list[Visit]:
        """Those that have an event now. A visit that ends is told of at once."""
        due = [visit for visit in self.open if now >= self.due(visit)]
        for visit in due:
            visit.emit()
        return due

    def due(self, visit: Visit) -> float:
        return math.inf if visit.due is None else min(visit.due, visit.end + self.gap)

    def _current(self, id: UUID) -> UUID:
        return self.merged[id].id if id in self.merged else id

    def _stay(self, track: DecidedTrack, taken: Collection[UUID]) -> Visit | None:
        """Its own visit, unless its decision has changed in a way that the visit cannot follow."""
        own = track.visit and self._current(track.visit)
        visit = next((visit for visit in self.open if visit.id == own), None)
        decision, before = track.decision, track.before
        if not (visit and before) or (visit.id in taken and decision.person is None):
            return None
        if decision.unclear:  # which takes back a name, but not the finding that it is nobody
            if before.person is not None or _has_outlasted(track, visit):
                return None
            if visit.decision.unclear and visit.unbroken:
                visit.decision = decision
            return visit
        if decision.finding == before.finding:
            return visit
        if decision.finding == visit.decision.finding:
            visit.unbroken = False
            return visit
        if visit.decision.unclear:
            may = decision.person is None or _may_be_named(visit, decision, visit.unbroken)
        else:
            may = visit.unbroken and visit.decision.person is None and not before.unclear
        return self._revise(visit, track) if may else None

    def _join(self, track: DecidedTrack, taken: Collection[UUID]) -> Visit | None:
        recent = [visit for visit in self.open if track.first.at - visit.end <= self.gap]
        free = [visit for visit in recent if visit.id not in taken]
        if track.decision.person is None:
            return self._join_unnamed(track, free)
        for visit in (visit for visit in free if visit.decision.unclear):
            unbroken = visit.unbroken and self._goes_on(visit, track)
            if _may_be_named(visit, track.decision, unbroken):
                self._revise(visit, track)
        return self._named(track)

    def _join_unnamed(self, track: DecidedTrack, free: Iterable[Visit]) -> Visit | None:
        fits = [(self._fit(visit, track), visit) for visit in free]
        fit, visit = max(fits, key=lambda pair: (pair[0], pair[1].end), default=(-1, None))
        if visit is None or fit < 0:
            return None
        decision = track.decision
        visit.unbroken &= fit == math.inf and (decision.unclear or visit.decision.unclear)
        if visit.decision.unclear and not decision.unclear:
            return self._revise(visit, track)
        if visit.decision.unclear and visit.unbroken and decision.resembles is not None:
            visit.decision = decision
        return visit

    def _fit(self, visit: Visit, track: DecidedTrack) -> float:
        """For a track without a name: infinite if it is unbroken, negative if it may not join."""
        decision, held = track.decision, visit.decision
        if not (decision.unclear or held.unclear or decision.finding == held.finding):
            return -math.inf
        if self._goes_on(visit, track):
            return math.inf
        if held.person is not None:  # by resemblance to the person, and never to an earlier track
            return 0 if decision.resembles == held.person else -math.inf
        if visit.last and follows_unseen(visit.last, track.first):
            return 0
        views = (view for view in (visit.best, visit.last) if view)
        return max((margin(view, track.best, self.limits) for view in views), default=-math.inf)

    def _goes_on(self, visit: Visit, track: DecidedTrack) -> bool:
        named = track.decision.identified or (visit.decision.identified and not track.passing)
        last = visit.last
        return bool(last and is_unbroken(last, track.first, self.limits, for_a_name=named))

    def _named(self, track: DecidedTrack) -> Visit | None:
        person = track.decision.person
        theirs = (visit for visit in self.open if visit.decision.person == person)
        return next((v for v in theirs if track.first.at - v.end <= self.gap), None)

    def _begin(self, track: DecidedTrack) -> Visit:
        start, decision = track.first.at, track.decision
        self.open.append(Visit(decision, start, start, start + HOLD[decision.outcome]))
        return self.open[-1]

    def _revise(self, visit: Visit, track: DecidedTrack) -> Visit:
        """Gives the visit the track's decision. If it has been told of, that will be corrected."""
        decision = track.decision
        if decision.person is not None and not visit.told and (own := self._named(track)):
            self.open.remove(visit)
            self.merged[visit.id], own.end = own, max(own.end, visit.end)
            return own
        exposed = decision.reason == Reason.NOT_LIVE  # news even after an `unknown`
        if decision.outcome is not visit.told or exposed:
            due = track.best.at + HOLD[decision.outcome]
            visit.due = due if visit.due is None else min(visit.due, due)
        visit.decision = decision
        return visit


def _order(track: DecidedTrack) -> tuple[bool, float, bool]:
    """Tracks that have a visit go first, and new ones in order of time. Of equals, the named."""
    new = track.visit is None
    return new, track.first.at if new else 0, track.decision.person is None


def _may_be_named(unclear: Visit, decision: Decision, unbroken: bool) -> bool:
    """Nearness in time is not enough."""
    return unbroken or unclear.decision.resembles == decision.person


def _has_outlasted(track: DecidedTrack, visit: Visit) -> bool:
    """Whether what seemed to be a nod has lasted, in good view, and is unlike the person."""
    lasting = track.changed and not (track.passing or track.best.poor)
    return lasting and visit.decision.person not in (None, track.decision.resembles)


def _extend(visit: Visit, track: DecidedTrack) -> None:
    if visit.decision.person is not None and track.decision.reason == Reason.LIVENESS_UNCLEAR:
        return  # it may be them walking away, but a picture must not prolong their stay
    if track.last.at >= visit.end:
        visit.end, visit.last = track.last.at, track.last
    if visit.best is None or (visit.best.poor and not track.best.poor):
        visit.best = track.best
    held, decision = visit.decision, track.decision
    if held.person == decision.person and (decision.confidence or 0) > (held.confidence or 1):
        visit.decision = decision
