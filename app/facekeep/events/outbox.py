"""Puts events into the outbox: one delivery for each receiver that wants the event."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, exists, insert, select

from facekeep.database.notifications import notify
from facekeep.database.tables import Deliveries
from facekeep.events import receivers
from facekeep.events.event_types import CAMERA_OFFLINE, CAMERA_ONLINE, TEST, of_visit
from facekeep.events.receivers import Receiver
from facekeep.events.sightings import Entry
from facekeep.matching.decision import Outcome

BEFORE_ALL = datetime(2000, 1, 1, tzinfo=UTC)  # as a time to be due: it passes any backlog


@dataclass(frozen=True)
class Event:
    entry: Entry
    number: int = 0  # among those of its visit
    corrects: Outcome | None = None  # what was told of the visit before


@dataclass(frozen=True)
class CameraEvent:
    camera_id: UUID
    number: int  # among those of its camera
    camera: str
    key: str
    fault: tuple[str, str] | None  # its cause, and the same in words; None if it is online


def post(connection: Connection, gallery_id: UUID, events: Sequence[Event], *, mqtt: bool) -> None:
    """Call it with the gallery's visits locked."""
    every = receivers.pinned(connection, gallery_id) if events else []
    rows = []
    for event in events:
        wanting = [one for one in every if _is_for(connection, one, event)]
        kind = of_visit(event.entry.outcome, event.entry.reason)
        rows += [_row(gallery_id, to, kind, event) for to in [*wanting, *[None] * mqtt]]
    if rows:
        connection.execute(insert(Deliveries), rows)


def post_camera_event(connection: Connection, gallery_id: UUID, event: CameraEvent) -> None:
    kind, now = CAMERA_OFFLINE if event.fault else CAMERA_ONLINE, datetime.now(UTC)
    reason, detail = event.fault or (None, None)
    entry = Entry(event.camera_id, None, now, now, event.camera, event.key, None, reason, False)
    for receiver in receivers.pinned(connection, gallery_id):
        if receiver.wants(kind, event.camera):
            row = _row(gallery_id, receiver, kind, Event(entry, event.number))
            connection.execute(insert(Deliveries), row | {"detail": detail})
    notify(connection)


def post_test(connection: Connection, receiver: Receiver, key: str) -> UUID:
    now = datetime.now(UTC)
    entry = Entry(uuid4(), None, now, now, None, key, None, None, False)
    row = _row(receiver.gallery_id, receiver, TEST, Event(entry))
    connection.execute(insert(Deliveries), row | {"due": BEFORE_ALL})
    return row["id"]


def _is_for(connection: Connection, receiver: Receiver, event: Event) -> bool:
    """A correction also goes to whoever was told what it corrects, however quiet they are."""
    entry = event.entry
    told = select(Deliveries.id).filter_by(gallery_id=receiver.gallery_id, visit_id=entry.id)
    if event.corrects and connection.scalar(told.filter_by(receiver_id=receiver.id).limit(1)):
        return receiver.enabled
    wanted = receiver.wants(of_visit(entry.outcome, entry.reason), entry.camera, entry.person_id)
    return wanted and not _has_just_told_of(connection, receiver, entry.person_id)


def _has_just_told_of(connection: Connection, receiver: Receiver, person_id: int | None) -> bool:
    """Never of a stranger: nothing is kept by which to know them, and the next may be another."""
    if person_id is None or not receiver.quiet_minutes:
        return False
    recent = exists().where(
        Deliveries.gallery_id == receiver.gallery_id,
        Deliveries.person_id == person_id,
        Deliveries.receiver_id == receiver.id,
        Deliveries.at > datetime.now(UTC) - timedelta(minutes=receiver.quiet_minutes),
        Deliveries.due.is_not(None) | Deliveries.error.is_(None),  # it was not given up on
    )
    return bool(connection.scalar(select(recent)))


def _row(gallery_id: UUID, to: Receiver | None, kind: str, event: Event) -> dict[str, Any]:
    entry, now = event.entry, datetime.now(UTC)
    return {
        **{"gallery_id": gallery_id, "id": uuid4(), "receiver_id": to and to.id, "type": kind},
        **{name: getattr(entry, name) for name in ("person_id", "camera", "key", "confidence")},
        **{"visit_id": entry.id, "reason": entry.reason, "corrects": event.corrects},
        "at": entry.until if event.corrects else entry.at,
        "number": event.number,
        "due": max(now, (to and to.paused_until) or now),
    }
