"""Checking someone in by hand."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

from facekeep.attendance.report import with_log
from facekeep.errors import InvalidInputError
from facekeep.events import sightings
from facekeep.events.sightings import MANUAL, Entry, Sighting
from facekeep.gallery import people
from facekeep.gallery.scope import Scope

CLOCK_ERROR = timedelta(minutes=5)  # of whoever gives the time


def check_in(scope: Scope, name: str, at: datetime | None = None) -> Sighting:
    """A time without a zone is the gallery's. It makes a sighting, and sends no event."""
    with scope.editing() as edit:
        gallery, now = with_log(edit.gallery), datetime.now(UTC)
        person = people.get(edit.connection, gallery.id, name)
        at = at.replace(tzinfo=at.tzinfo or ZoneInfo(gallery.time_zone)) if at else now
        oldest = now - timedelta(days=gallery.keep_sightings_days)
        if not oldest < at <= now + CLOCK_ERROR:
            raise InvalidInputError("That time is in the future, or older than the log keeps.")
        entry = Entry(uuid4(), person.id, at, at, None, scope.caller.id, None, MANUAL, False)
        sightings.add(edit.connection, gallery.id, [entry])
        edit.record("sighting.added", [entry.id])
        return sightings.get(edit.connection, gallery, [entry.id])[0]
