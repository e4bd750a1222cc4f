"""A gallery's log: one row for each visit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import (
    Connection,
    Text,
    bindparam,
    case,
    cast,
    delete,
    exists,
    func,
    select,
    update,
)

from facekeep.database import bulk, purge_requests
from facekeep.database.paging import AnyRow, Query
from facekeep.database.purge_requests import Deleted
from facekeep.database.tables import (
    Deliveries,
    Galleries,
    Keys,
    People,
    Sightings,
    UnknownFaces,
    Visits,
)
from facekeep.errors import InvalidInputError, NotFoundError
from facekeep.events import pictures, receivers, visits
from facekeep.events.event_types import SEEN
from facekeep.gallery import locks
from facekeep.gallery.edits import Edit
from facekeep.gallery.galleries import Gallery
from facekeep.matching.decision import Outcome, Reason

MOST_DAYS = 3650
MANUAL = "manual"  # the reason of a check-in by hand
EXPIRED_AT_ONCE = 5000


@dataclass(frozen=True)
class Entry:
    """What is said of a visit, to the log and to those who are notified."""

    id: UUID
    person_id: int | None
    at: datetime
    until: datetime
    camera: str | None
    key: str  # its id
    confidence: float | None
    reason: str | None
    unclear: bool

    @property
    def outcome(self) -> Outcome:
        if self.person_id is not None:
            return Outcome.NAMED
        return Outcome.UNCLEAR if self.unclear else Outcome.UNKNOWN


@dataclass(frozen=True)
class Sighting(Entry):
    person: str | None
    display_name: str | None
    key_label: str | None
    has_crop: bool


def kept(gallery: Gallery) -> Any:
    """The condition for its sightings. One that has expired is hidden before it is deleted."""
    oldest = func.now() - timedelta(days=gallery.keep_sightings_days)
    return (Sightings.gallery_id == gallery.id) & (Sightings.at > oldest)


def query(gallery: Gallery) -> Query:
    label = select(Keys.label).where(cast(Keys.id, Text) == Sightings.key).scalar_subquery()
    crop = exists().where(
        UnknownFaces.gallery_id == Sightings.gallery_id, UnknownFaces.sighting_id == Sightings.id
    )
    columns = (
        *(Sightings.id, Sightings.person_id, Sightings.at, Sightings.until, Sightings.camera),
        *(Sightings.key, Sightings.confidence, Sightings.reason, Sightings.unclear),
        *(People.name, People.display_name, label, crop.correlate(Sightings)),
    )
    return select(*columns).outerjoin_from(Sightings, People).where(kept(gallery))


def from_row(row: AnyRow) -> Sighting:
    return Sighting(*row[: len(Sighting.__dataclass_fields__)])


def get(connection: Connection, gallery: Gallery, ids: Collection[UUID]) -> list[Sighting]:
    rows = connection.execute(query(gallery).where(Sightings.id.in_(ids))).all()
    if len(rows) < len(set(ids)):
        raise NotFoundError("There is no such sighting. It may have expired, or been forgotten.")
    return [from_row(row) for row in rows]


def add(connection: Connection, gallery_id: UUID, entries: Sequence[Entry]) -> None:
    if entries:
        bulk.insert_rows(connection, Sightings, entries, gallery_id=gallery_id)


def revise(connection: Connection, gallery_id: UUID, entries: Sequence[Entry]) -> None:
    """With what later frames have shown."""
    _update(
        connection, gallery_id, entries, "until", "person_id", "confidence", "reason", "unclear"
    )


def extend(connection: Connection, gallery_id: UUID, entries: Sequence[Entry]) -> None:
    _update(connection, gallery_id, entries, "until")


def _update(
    connection: Connection, gallery_id: UUID, entries: Sequence[Entry], *names: str
) -> None:
    if entries:
        row = update(Sightings).filter_by(gallery_id=gallery_id, id=bindparam("visit"))
        changes = [{"visit": e.id} | {name: getattr(e, name) for name in names} for e in entries]
        connection.execute(row, changes)


def remove(connection: Connection, gallery_id: UUID, ids: Collection[UUID]) -> None:
    """With their events and pictures."""
    connection.execute(
        delete(Sightings).filter_by(gallery_id=gallery_id).where(Sightings.id.in_(ids))
    )
    told = delete(Deliveries).filter_by(gallery_id=gallery_id)
    connection.execute(told.where(Deliveries.visit_id.in_(ids)))
    pictures.erase(connection, gallery_id, ids)
    _settle(connection, gallery_id, ids, due=None)


def assign(edit: Edit, ids: Collection[UUID], person_id: int | None, reason: str | None) -> None:
    """An operator says who it was, after which no face need be kept for it."""
    connection, gallery_id = edit.connection, edit.gallery.id
    locks.lock_visits(connection, gallery_id)
    rows = update(Sightings).filter_by(gallery_id=gallery_id).where(Sightings.id.in_(ids))
    by_hand = case((Sightings.reason == MANUAL, MANUAL))
    connection.execute(
        rows.values(person_id=person_id, confidence=None, reason=reason or by_hand, unclear=False)
    )
    faces = delete(UnknownFaces).filter_by(gallery_id=gallery_id)
    if connection.execute(faces.where(UnknownFaces.sighting_id.in_(ids))).rowcount:
        edit.request_purge(Deleted.UNKNOWN_FACES)
    pictures.assign(connection, gallery_id, ids, person_id)
    _rename_in_events(connection, gallery_id, ids, person_id, reason)
    _settle(connection, gallery_id, ids, due=case((Visits.due.is_not(None), func.now())))
    # Someone who is still in view goes on in the same visit, as whom they will now be found to be.
    if person_id is not None or reason == Reason.KNOWN_STRANGER:
        outcome = Outcome.UNKNOWN if person_id is None else Outcome.NAMED
        unnamed = update(Visits).filter_by(gallery_id=gallery_id, person_id=None)
        found = {"person_id": person_id, "outcome": outcome, "reason": reason}
        connection.execute(unnamed.where(Visits.id.in_(ids)).values(found))
    edit.record("sighting.corrected", ids)


def _rename_in_events(
    connection: Connection,
    gallery_id: UUID,
    ids: Collection[UUID],
    person_id: int | None,
    reason: str | None,
) -> None:
    """An event without a name goes out as it is. None goes out, or stays, with a wrong name."""
    named = [Deliveries.gallery_id == gallery_id, Deliveries.visit_id.in_(ids)]
    named += [Deliveries.person_id.is_not(None), Deliveries.person_id.is_distinct_from(person_id)]
    kind = SEEN[Outcome.UNKNOWN if person_id is None else Outcome.NAMED]
    every = {one.id: one for one in receivers.every(connection, gallery_id=gallery_id)}
    waiting = select(Deliveries.id, Deliveries.receiver_id, Deliveries.camera)
    wanted = [
        id
        for id, to, camera in connection.execute(waiting.where(*named, Deliveries.due.is_not(None)))
        if to not in every or every[to].wants(kind, camera, person_id)
    ]
    connection.execute(delete(Deliveries).where(*named, Deliveries.id.not_in(wanted)))
    right = {"type": kind, "person_id": person_id, "reason": reason, "confidence": None}
    connection.execute(update(Deliveries).where(*named).values(right))


def _settle(connection: Connection, gallery_id: UUID, ids: Collection[UUID], due: Any) -> None:
    """Later frames change nothing more. `due` is for an event that is still held back."""
    under_way = update(Visits).filter_by(gallery_id=gallery_id).where(Visits.id.in_(ids))
    connection.execute(under_way.values(settled=True, due=due))


def configure(edit: Edit, days: int | None, faces: bool | None) -> None:
    """What is switched off is erased. None leaves a setting as it is."""
    connection, before = edit.connection, edit.gallery
    days = before.keep_sightings_days if days is None else days
    if not 0 <= days <= MOST_DAYS:
        raise InvalidInputError(f"Sightings can be kept for 0 to {MOST_DAYS} days.")
    if faces and not days:
        raise InvalidInputError("Unknown faces are kept only with the log. Switch that on too.")
    faces = bool(days) and (before.keep_unknown_faces if faces is None else faces)
    locks.lock_visits(connection, before.id)
    connection.execution_options(unbounded=True)
    edit.configure(keep_sightings_days=days, keep_unknown_faces=faces)
    if before.keep_unknown_faces and not faces:
        connection.execute(delete(UnknownFaces).filter_by(gallery_id=before.id))
    if days < before.keep_sightings_days:
        expired = delete(Sightings).filter_by(gallery_id=before.id)
        connection.execute(expired.where(~kept(edit.gallery)) if days else expired)
    if before.keep_sightings_days and not days:
        pictures.erase(connection, before.id)
    if days < before.keep_sightings_days or faces < before.keep_unknown_faces:
        edit.request_purge(Deleted.SIGHTINGS)
        edit.record("sighting.erased", ["many"])
    switched = bool(days) != bool(before.keep_sightings_days)
    if switched and (days or not before.has_receivers):  # so that whoever is there now gets logged
        visits.end(connection, before.id)


def galleries_with_expired(connection: Connection) -> Sequence[tuple[UUID, int]]:
    """Their ids, and the days that each keeps."""
    days = Galleries.keep_sightings_days
    first = select(func.min(Sightings.at)).where(Sightings.gallery_id == Galleries.id)
    expired = first.scalar_subquery() <= func.now() - days * timedelta(days=1)
    return connection.execute(select(Galleries.id, days).where(days > 0, expired)).all()


def expire(connection: Connection, gallery_id: UUID, days: int) -> bool:
    """Whether there may be more. It passes over rows that are being changed."""
    here = Sightings.gallery_id == gallery_id
    old = Sightings.at <= func.now() - timedelta(days=days)
    some = select(Sightings.id).where(here, old).order_by(Sightings.at).limit(EXPIRED_AT_ONCE)
    expired = delete(Sightings).where(
        here, Sightings.id.in_(some.with_for_update(skip_locked=True))
    )
    if count := connection.execute(expired).rowcount:
        connection.execute(purge_requests.adding(Deleted.EXPIRED_SIGHTINGS))
    return count == EXPIRED_AT_ONCE
