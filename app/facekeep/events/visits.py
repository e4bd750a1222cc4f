"""The visits that are under way. A row lasts only until its visit is over."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, bindparam, delete, select, tuple_
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.tables import Galleries, People, Visits

MOST_OPEN = 500  # at one source


@dataclass(frozen=True)
class OpenVisit:
    """A row of `Visits`."""

    id: UUID
    source: str
    camera: str | None
    key: str
    at: datetime
    until: datetime
    outcome: str
    person_id: int | None
    reason: str | None
    confidence: float | None
    due: datetime | None
    told: str | None
    events: int
    settled: bool
    trace: dict[str, Any] | None


@dataclass(frozen=True)
class VisitSettings:
    """What a gallery wants done with its visits."""

    keep_sightings_days: int
    keep_unknown_faces: bool
    event_pictures: bool
    has_receivers: bool


_NAMES = [field.name for field in fields(OpenVisit)]
_OWN = select(*(getattr(Visits, name) for name in _NAMES)).filter_by(
    gallery_id=bindparam("gallery")
)
_UNDER_WAY = (
    _OWN.where(Visits.source == bindparam("source"), Visits.until >= bindparam("since"))
    .order_by(Visits.until.desc())
    .limit(MOST_OPEN)
)
_SETTINGS = (
    select(*(getattr(Galleries, field.name) for field in fields(VisitSettings)))
    .filter_by(id=bindparam("gallery"))
    .with_for_update(read=True, key_share=True)
)
_INSERT = insert(Visits)
_SAVE = _INSERT.on_conflict_do_update(
    "visits_pk", set_={name: _INSERT.excluded[name] for name in _NAMES if name != "id"}
)


def pin_gallery(connection: Connection, gallery_id: UUID) -> VisitSettings | None:
    """None if it is gone. Otherwise it cannot go until the transaction ends."""
    row = connection.execute(_SETTINGS, {"gallery": gallery_id}).first()
    return VisitSettings(*row) if row else None


def pin_people(connection: Connection, gallery_id: UUID, people: Collection[int]) -> set[int]:
    """Those who are still there. They cannot go until the transaction ends."""
    if not people:
        return set()
    present = select(People.id).where(People.gallery_id == gallery_id, People.id.in_(people))
    return set(connection.scalars(present.with_for_update(read=True, key_share=True)))


def under_way(
    connection: Connection, gallery_id: UUID, source: str, since: datetime
) -> list[OpenVisit]:
    rows = connection.execute(_UNDER_WAY, {"gallery": gallery_id, "source": source, "since": since})
    return [OpenVisit(*row) for row in rows]


def ids(connection: Connection) -> set[UUID]:
    return set(connection.scalars(select(Visits.id)))


def galleries_due(connection: Connection, now: datetime) -> Sequence[UUID]:
    return connection.scalars(select(Visits.gallery_id).where(Visits.due <= now).distinct()).all()


def due(connection: Connection, gallery_id: UUID, now: datetime) -> list[OpenVisit]:
    rows = connection.execute(_OWN.where(Visits.due <= now), {"gallery": gallery_id})
    return [OpenVisit(*row) for row in rows]


def save(connection: Connection, gallery_id: UUID, visits: Sequence[OpenVisit]) -> None:
    if visits:
        connection.execute(_SAVE, [vars(one) | {"gallery_id": gallery_id} for one in visits])


def end(connection: Connection, gallery_id: UUID, ids: Collection[UUID] | None = None) -> None:
    """Without `ids`, all of them. Whoever is still there begins a new one."""
    rows = delete(Visits).filter_by(gallery_id=gallery_id)
    connection.execute(rows if ids is None else rows.where(Visits.id.in_(ids)))


def expire(connection: Connection, before: datetime) -> None:
    """Those that are over, and have been told of."""
    key = (Visits.gallery_id, Visits.id)
    over = select(*key).where(Visits.until < before, Visits.due.is_(None))
    connection.execute(
        delete(Visits).where(tuple_(*key).in_(over.with_for_update(skip_locked=True)))
    )
