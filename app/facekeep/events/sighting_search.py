"""Searches a gallery's log, a page at a time."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import (
    Connection,
    Text,
    case,
    cast,
    func,
    or_,
    select,
)

from facekeep.database import bulk
from facekeep.database.paging import AnyRow, Order, Page, Window, moment, paginate
from facekeep.database.tables import (
    Keys,
    People,
    Sightings,
)
from facekeep.events.sightings import Sighting, from_row, kept, query
from facekeep.gallery import people
from facekeep.gallery.galleries import Gallery
from facekeep.matching.decision import Outcome
from facekeep.names import name_key

NEWEST_FIRST: Order = [(Sightings.at, moment), (Sightings.id, UUID)]  # when it is read backwards
_HAS_OUTCOME = {
    Outcome.NAMED: Sightings.person_id.is_not(None),
    Outcome.UNKNOWN: Sightings.person_id.is_(None) & ~Sightings.unclear,
    Outcome.UNCLEAR: Sightings.person_id.is_(None) & Sightings.unclear,
}


@dataclass(frozen=True)
class Search:
    person: str | None = None
    unknown: bool = False
    camera: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    outcome: Outcome | None = None


def page(connection: Connection, gallery: Gallery, only: Search, window: Window) -> Page[Sighting]:
    """Newest first."""
    rows = query(gallery).where(*_conditions(connection, gallery, only))
    return paginate(connection, rows, NEWEST_FIRST, window, from_row, backwards=True)


def plain_page(
    connection: Connection, gallery: Gallery, only: Search, window: Window
) -> Page[AnyRow]:
    """The same for an export, in a fifth of the time: as rows of text, without keys' labels."""
    outcome = case(*((condition, name.value) for name, condition in _HAS_OUTCOME.items()))
    columns = (
        *(
            bulk.as_utc_text(Sightings.at),
            bulk.as_utc_text(Sightings.until),
            People.name,
            People.display_name,
        ),
        *(Sightings.camera, Sightings.key, Sightings.confidence, Sightings.reason, outcome),
        cast(Sightings.id, Text).label("id"),
    )
    rows = (
        select(*columns)
        .outerjoin_from(Sightings, People)
        .where(kept(gallery), *_conditions(connection, gallery, only))
    )
    return paginate(connection, rows, NEWEST_FIRST, window, lambda row: row, backwards=True)


def _conditions(connection: Connection, gallery: Gallery, only: Search) -> list[Any]:
    person = people.get(connection, gallery.id, only.person) if only.person else None
    conditions = [
        person is not None and Sightings.person_id == person.id,
        only.unknown and Sightings.person_id.is_(None),
        only.outcome is not None and _HAS_OUTCOME[only.outcome],
        only.camera is not None and _at_place(connection, gallery, only.camera),
        only.since is not None and Sightings.at >= only.since,
        only.before is not None and Sightings.at < only.before,
    ]
    return [one for one in conditions if one is not False]


def _at_place(connection: Connection, gallery: Gallery, place: str) -> Any:
    """The condition for a camera, or where none was named a key's label, in any spelling."""
    # It steps through the index from one camera to the next, and so reads few of the log's rows.
    first = select(func.min(Sightings.camera).label("name")).filter_by(gallery_id=gallery.id)
    seen = first.cte(recursive=True)
    following = first.where(Sightings.camera > seen.c.name).scalar_subquery()
    seen = seen.union_all(select(following).where(seen.c.name.is_not(None)))
    wanted = name_key(place)
    cameras = [one for one in connection.scalars(select(seen)) if one and name_key(one) == wanted]
    labels = [("admin", "Admin key"), *connection.execute(select(cast(Keys.id, Text), Keys.label))]
    keys = [key for key, label in labels if label and name_key(label) == wanted]
    keys += re.findall(r"^key ([0-9a-f]{8})$", wanted)  # as one without a label is shown
    by_key = (Sightings.camera.is_(None) & Sightings.key.startswith(key) for key in keys)
    return or_(Sightings.camera.in_(cameras), *by_key)
