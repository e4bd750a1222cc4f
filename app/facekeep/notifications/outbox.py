"""Notifications that wait in Postgres, until their receiver has taken them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, Text, cast, delete, exists, func, insert, select, update

from facekeep.database.tables import Deliveries, Galleries, Keys, People, Webhooks
from facekeep.gallery.sightings import Entry
from facekeep.notifications.webhooks import PERSON_SEEN, TEST, UNKNOWN_SEEN

PAUSES = [timedelta(seconds=s) for s in (2, 10, 30, 120, 600, 1800, 3600)]  # the last repeats
LIFE, MQTT_LIFE = timedelta(days=1), timedelta(minutes=5)  # a home acts on what it hears at once
LEASE = timedelta(seconds=30)  # after which a try that never ended is made again
Receiver = UUID | None  # a webhook, or None for MQTT


@dataclass(frozen=True)
class Delivery:
    gallery_id: UUID
    id: UUID
    receiver: Receiver
    tries: int
    url: str | None
    secret: str | None
    type: str
    at: datetime
    data: dict[str, Any]


def post(
    connection: Connection,
    gallery_id: UUID,
    entries: Sequence[tuple[Entry, timedelta]],
    *,
    mqtt: bool,
) -> None:
    """Each entry with the time for which it is held back."""
    if not entries:
        return
    own = select(Webhooks.id, Webhooks.events).filter_by(gallery_id=gallery_id)
    hooks = connection.execute(own.with_for_update(read=True, key_share=True)).all()
    rows = []
    for entry, hold in entries:
        kind = UNKNOWN_SEEN if entry.person_id is None else PERSON_SEEN
        receivers = [id for id, events in hooks if kind in events] + [None] * mqtt
        rows += [_row(gallery_id, receiver, kind, entry, hold) for receiver in receivers]
    if rows:
        connection.execute(insert(Deliveries), rows)


def post_test(connection: Connection, gallery_id: UUID, webhook_id: UUID, key: str) -> None:
    now = datetime.now(UTC)
    entry = Entry(uuid4(), None, now, now, None, key, None, None)
    connection.execute(insert(Deliveries), _row(gallery_id, webhook_id, TEST, entry, timedelta(0)))


def _row(
    gallery_id: UUID, to: Receiver, kind: str, entry: Entry, hold: timedelta
) -> dict[str, Any]:
    told = {
        name: getattr(entry, name)
        for name in ("person_id", "at", "camera", "key", "confidence", "reason")
    }
    ids = {"gallery_id": gallery_id, "id": uuid4(), "webhook_id": to, "visit_id": entry.id}
    return ids | told | {"type": kind, "due": entry.at + hold}


def hasten(connection: Connection, gallery_id: UUID, entry: Entry, hold: timedelta) -> None:
    """For an unknown visitor who has now been seen clearly."""
    held = update(Deliveries).filter_by(gallery_id=gallery_id, visit_id=entry.id, tries=0)
    connection.execute(
        held.values(due=func.least(Deliveries.due, entry.until + hold), reason=entry.reason)
    )


def receivers_due(connection: Connection, *, mqtt: bool) -> list[Receiver]:
    due = exists().where(Deliveries.webhook_id == Webhooks.id, Deliveries.due <= func.now())
    found: list[Receiver] = list(connection.scalars(select(Webhooks.id).where(due)))
    if mqtt and connection.scalar(select(exists().where(_due_for(None)))):
        found.append(None)
    return found


def claim(connection: Connection, receiver: Receiver) -> Delivery | None:
    """The next one, which no other replica takes meanwhile. Its names are as they are now."""
    first = select(Deliveries.gallery_id, Deliveries.id).where(_due_for(receiver))
    first = first.order_by(Deliveries.due).limit(1).with_for_update(skip_locked=True)
    if not (found := connection.execute(first).first()):
        return None
    one = _one(*found)
    connection.execute(
        update(Deliveries).where(one).values(due=func.now() + LEASE, tries=Deliveries.tries + 1)
    )
    label = select(Keys.label).where(cast(Keys.id, Text) == Deliveries.key).scalar_subquery()
    data = {
        "id": cast(Deliveries.visit_id, Text),
        "gallery": Galleries.name,
        "person": People.name,
        "display_name": People.display_name,
        "camera": Deliveries.camera,
        "key": Deliveries.key,
        "key_label": label,
        "confidence": Deliveries.confidence,
        "reason": Deliveries.reason,
    }
    head = (Deliveries.tries, Webhooks.url, Webhooks.secret, Deliveries.type, Deliveries.at)
    query = select(*head, *data.values()).join_from(Deliveries, Galleries)
    query = query.outerjoin_from(Deliveries, Webhooks).outerjoin_from(Deliveries, People)
    tries, url, secret, kind, at, *values = connection.execute(query.where(one)).one()
    told = dict(zip(data, values, strict=True))
    return Delivery(found[0], found[1], receiver, tries, url, secret, kind, at, told)


def settle(connection: Connection, delivery: Delivery, error: str | None) -> None:
    one = _one(delivery.gallery_id, delivery.id)
    if error and delivery.type != TEST:
        pauses = PAUSES if delivery.receiver else PAUSES[:1]
        pause = pauses[min(delivery.tries, len(pauses)) - 1]
        connection.execute(update(Deliveries).where(one).values(due=func.now() + pause))
    else:
        connection.execute(delete(Deliveries).where(one))
    hook = update(Webhooks).filter_by(gallery_id=delivery.gallery_id, id=delivery.receiver)
    connection.execute(
        hook.where(Webhooks.last_error.is_distinct_from(error)).values(last_error=error)
    )


def expire(connection: Connection) -> None:
    connection.execute(delete(Deliveries).where(Deliveries.at < func.now() - LIFE))
    stale = delete(Deliveries).where(Deliveries.webhook_id.is_(None))
    connection.execute(stale.where(Deliveries.at < func.now() - MQTT_LIFE))


def _due_for(receiver: Receiver) -> Any:
    return (Deliveries.webhook_id == receiver) & (Deliveries.due <= func.now())


def _one(gallery_id: UUID, delivery_id: UUID) -> Any:
    return (Deliveries.gallery_id == gallery_id) & (Deliveries.id == delivery_id)
