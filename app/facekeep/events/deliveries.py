"""The outbox's rows on their way out: claimed, tried, and kept for a day with their result."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Text, cast, delete, exists, func, select, tuple_, update
from sqlalchemy.orm import aliased

from facekeep.database.notifications import notify
from facekeep.database.paging import AnyRow
from facekeep.database.tables import Deliveries, EventPictures, Galleries, Keys, People, Receivers
from facekeep.events import pictures
from facekeep.events.event_types import OUTCOMES, TEST
from facekeep.tasks.queue import Key, Queue

PAUSES = [timedelta(seconds=s) for s in (2, 10, 30, 120, 600, 1800, 3600)]  # the last repeats
LIFE, MQTT_LIFE = timedelta(days=1), timedelta(minutes=5)  # a home acts on what it hears at once
QUEUE = Queue(Deliveries.due)
WAITING = Deliveries.due.is_not(None)
ReceiverId = UUID | None  # None for MQTT


@dataclass(frozen=True)
class Delivery:
    key: Key
    receiver: ReceiverId
    tries: int
    type: str
    at: datetime
    data: dict[str, Any]
    picture: bytes | None  # a JPEG, where it was asked for


@dataclass(frozen=True)
class Failure:
    """Its message quotes neither the receiver's address nor its answer."""

    message: str
    pause: timedelta | None = None  # for all that the receiver is to get
    gone: bool = False  # it wants nothing more


DATA = {
    "id": cast(Deliveries.visit_id, Text),
    "gallery": Galleries.name,
    "person": People.name,
    "display_name": People.display_name,
    "active": People.active,
    "camera": Deliveries.camera,
    "key": Deliveries.key,
    "key_label": select(Keys.label).where(cast(Keys.id, Text) == Deliveries.key).scalar_subquery(),
    "confidence": Deliveries.confidence,
    "reason": Deliveries.reason,
    "detail": Deliveries.detail,
    "corrects": Deliveries.corrects,
}
_PICTURE = (
    (EventPictures.gallery_id == Deliveries.gallery_id)
    & (EventPictures.visit_id == Deliveries.visit_id)
    & pictures.CURRENT
)
_CLAIMED = (
    select(*(column.label(f"data_{name}") for name, column in DATA.items()))
    .add_columns(Deliveries.gallery_id, Deliveries.id, Deliveries.receiver_id, Deliveries.tries)
    .add_columns(Deliveries.type, Deliveries.at, Galleries.event_pictures, EventPictures.token)
    .join_from(Deliveries, Galleries)
    .outerjoin_from(Deliveries, People)
    .outerjoin_from(Deliveries, EventPictures, _PICTURE)
    .order_by(Deliveries.at)
)


def receivers_due(connection: Connection, *, mqtt: bool) -> list[ReceiverId]:
    due = select(Receivers.id).where(_next_due_for(Receivers.id) <= func.now())
    found: list[ReceiverId] = list(connection.scalars(due))
    if mqtt and connection.scalar(select(_next_due_for(None) <= func.now())):
        found.append(None)
    return found


def next_due(*, mqtt: bool) -> Any:
    others = select(func.min(_next_due_for(Receivers.id))).select_from(Receivers).scalar_subquery()
    return func.least(others, _next_due_for(None)) if mqtt else others


def claim(
    connection: Connection, receiver: ReceiverId, most: int, public_url: str, *, jpeg: bool
) -> list[Delivery]:
    """No other replica takes these meanwhile. Their names are as they are now."""
    keys = QUEUE.claim_several(connection, _waits_for(receiver), most, tries=Deliveries.tries + 1)
    query = _CLAIMED.add_columns(EventPictures.jpeg) if jpeg else _CLAIMED
    rows = connection.execute(query.where(QUEUE.rows(keys))) if keys else ()
    return [_delivery(row, public_url) for row in rows]


def settle(connection: Connection, tried: Sequence[tuple[Delivery, Failure | None]]) -> None:
    """All are for one receiver. Each statement stands alone, so that it holds no lock for long."""
    receiver = tried[0][0].receiver
    if taken := [delivery.key for delivery, failure in tried if not failure]:
        done = update(Deliveries).values(due=None, error=None) if receiver else delete(Deliveries)
        connection.execute(done.where(QUEUE.rows(taken)))
    for delivery, failure in tried:
        if failure:
            _note_failure(connection, delivery, failure)
        elif delivery.type == TEST:
            resume(connection, receiver)
    error = tried[-1][1] and tried[-1][1].message
    changed = update(Receivers).where(Receivers.last_error.is_distinct_from(error))
    connection.execute(changed.filter_by(id=receiver).values(last_error=error))


def resume(connection: Connection, receiver: ReceiverId) -> None:
    """Ends a pause that the receiver has asked for."""
    until = select(Receivers.paused_until).filter_by(id=receiver).scalar_subquery()
    held = update(Deliveries).where(Deliveries.receiver_id == receiver, Deliveries.due == until)
    connection.execute(held.values(due=func.now()))
    connection.execute(update(Receivers).filter_by(id=receiver).values(paused_until=None))


def drop_for_mqtt(connection: Connection, gallery_id: UUID, camera: str) -> None:
    """They would bring a removed camera's device back."""
    waiting = delete(Deliveries).filter_by(gallery_id=gallery_id, receiver_id=None, camera=camera)
    connection.execute(waiting)


def give_up(connection: Connection, receiver: UUID, why: str) -> None:
    own = update(Deliveries).where(Deliveries.receiver_id == receiver, WAITING)
    connection.execute(own.values(due=None, error=why))


def count_waiting(connection: Connection, receiver: UUID) -> int:
    own = select(func.count()).where(Deliveries.receiver_id == receiver, WAITING)
    return connection.execute(own).scalar_one()


def expire(connection: Connection) -> None:
    for_mqtt = Deliveries.receiver_id.is_(None) & (Deliveries.at < func.now() - MQTT_LIFE)
    key = (Deliveries.gallery_id, Deliveries.id)
    stale = select(*key).where((Deliveries.at < func.now() - LIFE) | for_mqtt)
    connection.execute(
        delete(Deliveries).where(tuple_(*key).in_(stale.with_for_update(skip_locked=True)))
    )


def _delivery(row: AnyRow, public_url: str) -> Delivery:
    data = dict(zip(DATA, row, strict=False)) | {"outcome": OUTCOMES.get(row.type)}
    if row.event_pictures and data["outcome"]:
        data["picture_url"] = row.token and pictures.link(public_url, row.token)
    key, jpeg = (row.gallery_id, row.id), getattr(row, "jpeg", None)
    return Delivery(key, row.receiver_id, row.tries, row.type, row.at, data, jpeg)


def _note_failure(connection: Connection, delivery: Delivery, failure: Failure) -> None:
    own = update(Receivers).filter_by(id=delivery.receiver)
    if failure.gone and delivery.receiver:
        connection.execute(own.values(enabled=False))
        give_up(connection, delivery.receiver, failure.message)
    elif failure.pause:
        until = func.now() + failure.pause
        connection.execute(own.values(paused_until=func.greatest(Receivers.paused_until, until)))
        sooner = Deliveries.receiver_id == delivery.receiver, Deliveries.due < until
        connection.execute(update(Deliveries).where(*sooner).values(due=until))
    pauses = PAUSES if delivery.receiver else PAUSES[:1]
    paused = select(Receivers.paused_until).filter_by(id=delivery.receiver).scalar_subquery()
    again = func.greatest(paused, func.now() + pauses[min(delivery.tries, len(pauses)) - 1])
    row = update(Deliveries).where(QUEUE.row(delivery.key), WAITING)
    connection.execute(
        row.values(due=None if delivery.type == TEST else again, error=failure.message)
    )
    notify(connection)


def _next_due_for(receiver: Any) -> Any:
    return QUEUE.next_due(_waits_for(receiver)).correlate(Receivers)


def _waits_for(receiver: Any) -> Any:
    """An event waits until the earlier ones of its visit or camera have been taken."""
    earlier = aliased(Deliveries)
    held_up = exists().where(
        earlier.gallery_id == Deliveries.gallery_id,
        earlier.visit_id == Deliveries.visit_id,
        earlier.receiver_id.is_not_distinct_from(Deliveries.receiver_id),
        earlier.number < Deliveries.number,
        earlier.due.is_not(None),
    )
    return (Deliveries.receiver_id == receiver) & WAITING & ~held_up
