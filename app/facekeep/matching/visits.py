"""Which visit a face belongs to, among those under way before one camera."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import IntEnum
from uuid import UUID, uuid4

import numpy as np

from facekeep.matching.limits import Limits


class View(IntEnum):
    """How much a frame says about who it is."""

    VAGUE = 0  # blurred, tiny or turned: it could be anyone
    COVERED = 1
    CLEAR = 2


# How long "unknown" is held back, in case a better frame brings a name.
HOLD, POOR_HOLD = timedelta(seconds=3), timedelta(seconds=15)
LINGER = timedelta(seconds=10)  # a vague face so soon after someone is taken for them, leaving


# Unknown faces that cannot be compared are one if they come so close together. After that, a second
# alert is better than a missed one.
UNBROKEN = timedelta(seconds=4)


@dataclass(frozen=True, eq=False)
class Likeness:
    model: str
    embedding: np.ndarray
    limits: Limits


@dataclass(frozen=True, eq=False)
class Glimpse:
    """One answer of one request."""

    person: int | None
    view: View
    likeness: Likeness | None = None
    apart: frozenset[int] = frozenset()  # the places of those in the request who are someone else


@dataclass(eq=False)
class Visit:
    person: int | None
    at: datetime
    until: datetime
    view: View  # the best so far
    id: UUID = field(default_factory=uuid4)
    company: set[UUID] = field(default_factory=set)  # visits that are surely someone else's
    likeness: Likeness | None = None  # only the replica that saw the face has it


@dataclass
class Visits:
    open: list[Visit]
    gap: timedelta  # a visit ends once nobody has been seen for so long
    withdrawn: list[Visit] = field(default_factory=list)  # unknown ones that got a name after all

    def see(self, glimpses: Sequence[Glimpse], at: datetime) -> list[Visit]:
        """The visit of each."""
        self.open = [visit for visit in self.open if at - visit.until <= self.gap]
        own = {visit.person: visit for visit in self.open if visit.person is not None}
        found: dict[int, Visit] = {}

        def others(place: int) -> list[Visit]:
            return [found[other] for other in glimpses[place].apart if other in found]

        named = [place for place, one in enumerate(glimpses) if one.person is not None]
        for place in named:
            person = glimpses[place].person or 0
            own[person] = found[place] = own.get(person) or self._begin(glimpses[place], at)
        for place in sorted({*range(len(glimpses))} - {*named}, key=lambda p: -glimpses[p].view):
            one = glimpses[place]
            found[place] = self._likeliest(one, at, others(place)) or self._begin(one, at)
        for place, visit in found.items():
            _note(visit, glimpses[place], at, others(place))
        for place in named:
            self._withdraw(glimpses[place], found[place], at)
        return [found[place] for place in range(len(glimpses))]

    def _begin(self, glimpse: Glimpse, at: datetime) -> Visit:
        self.open.append(Visit(glimpse.person, at, at, glimpse.view))
        return self.open[-1]

    def _likeliest(self, glimpse: Glimpse, at: datetime, taken: list[Visit]) -> Visit | None:
        """For a face that got no name."""

        def may_be(visit: Visit) -> bool:
            unknown, since = visit.person is None, at - visit.until
            if (margin := _margin(glimpse, visit)) is not None and margin >= 0:
                return True
            if glimpse.view is View.VAGUE:
                return since <= LINGER
            if margin is None and since <= UNBROKEN:
                return unknown
            return unknown and visit.view is View.VAGUE and since <= POOR_HOLD

        free = (visit for visit in self.open if visit not in taken)
        return max(filter(may_be, free), key=lambda visit: _order(glimpse, visit), default=None)

    def _withdraw(self, glimpse: Glimpse, own: Visit, at: datetime) -> None:
        """Takes back the unknown visit that was this person's, before their face was clear."""

        def was_them(visit: Visit) -> bool:
            if visit.person is not None or own.id in visit.company:
                return False
            margin, recent = _margin(glimpse, visit), at - visit.at <= POOR_HOLD
            if margin is not None and margin >= 0:
                # After long in plain view, one frame with a name may be a stranger's luck.
                return recent or visit.view is not View.CLEAR
            unsure = visit.view is View.VAGUE or (visit.view is View.COVERED and margin is None)
            return unsure and recent

        if earlier := max(
            filter(was_them, self.open), key=lambda v: _order(glimpse, v), default=None
        ):
            self.open.remove(earlier)
            self.withdrawn.append(earlier)


def _note(visit: Visit, glimpse: Glimpse, at: datetime, others: list[Visit]) -> None:
    if visit.person is None:
        visit.company |= {other.id for other in others}
    elif glimpse.person is None and glimpse.view is View.VAGUE:
        return  # it may be someone else, whom the visit must not hide for longer
    if glimpse.view > visit.view or not visit.likeness:
        visit.likeness = glimpse.likeness
    visit.until, visit.view = max(visit.until, at), max(visit.view, glimpse.view)


def _margin(glimpse: Glimpse, visit: Visit) -> float | None:
    """By how much they are alike enough to be one; None if they cannot be compared.

    Less will do than for a name, since so few are before one camera within a minute.
    """
    one, other = glimpse.likeness, visit.likeness
    if not (one and other and one.model == other.model):
        return None
    limits, clear = one.limits, min(glimpse.view, visit.view) is View.CLEAR
    least = (limits.unlike_own + 2 * limits.same) / 3 if clear else limits.unlike_own
    return float(one.embedding @ other.embedding) - least


def _order(glimpse: Glimpse, visit: Visit) -> tuple[float, datetime]:
    margin = _margin(glimpse, visit)
    return -math.inf if margin is None else margin, visit.until
