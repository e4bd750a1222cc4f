"""Notifications that wait in Postgres, until their receiver has taken them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, Text, cast, delete, exists, func, insert, select, tuple_, update
from sqlalchemy.orm import aliased

from facekeep.database.notifications import notify
from facekeep.database.tables import Deliveries, Galleries, Keys, People, Webhooks
from facekeep.events.sightings import Entry
from facekeep.events.webhooks import CAMERA_OFFLINE, CAMERA_ONLINE, SEEN, TEST, wants
from facekeep.matching.decision import Outcome
from facekeep.tasks.queue import Key, Queue

PAUSES = [timedelta(seconds=s) for s in (2, 10, 30, 120, 600, 1800, 3600)]  # the last repeats
LIFE, MQTT_LIFE = timedelta(days=1), timedelta(minutes=5)  # a home acts on what it hears at once
QUEUE = Queue(Deliveries.due)
OUTCOMES = {kind: outcome for outcome, kind in SEEN.items()}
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

    @property
    def key(self) -> Key:
        return self.gallery_id, self.id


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
    """A correction also goes to whoever was told what it corrects."""
    if not events:
        return
    own = select(Webhooks.id, Webhooks.events).filter_by(gallery_id=gallery_id)
    hooks = connection.execute(own.with_for_update(read=True, key_share=True)).all()
    rows = []
    for event in events:
        outcomes = (event.entry.outcome, event.corrects)
        receivers = [id for id, kinds in hooks if any(wants(kinds, one) for one in outcomes)]
        kind = SEEN[event.entry.outcome]
        rows += [_row(gallery_id, to, kind, event) for to in receivers + [None] * mqtt]
    if rows:
        connection.execute(insert(Deliveries), rows)


def post_camera_event(connection: Connection, gallery_id: UUID, event: CameraEvent) -> None:
    kind, now = CAMERA_OFFLINE if event.fault else CAMERA_ONLINE, datetime.now(UTC)
    reason, detail = event.fault or (None, None)
    entry = Entry(event.camera_id, None, now, now, event.camera, event.key, None, reason, False)
    own = (
        select(Webhooks.id).filter_by(gallery_id=gallery_id).where(Webhooks.events.contains([kind]))
    )
    for to in connection.scalars(own.with_for_update(read=True, key_share=True)).all():
        row = _row(gallery_id, to, kind, Event(entry, event.number))
        connection.execute(insert(Deliveries), row | {"detail": detail})
    notify(connection)


def post_test(connection: Connection, gallery_id: UUID, webhook_id: UUID, key: str) -> None:
    now = datetime.now(UTC)
    entry = Entry(uuid4(), None, now, now, None, key, None, None, False)
    connection.execute(insert(Deliveries), _row(gallery_id, webhook_id, TEST, Event(entry)))


def _row(gallery_id: UUID, to: Receiver, kind: str, event: Event) -> dict[str, Any]:
    told = {
        name: getattr(event.entry, name)
        for name in ("person_id", "camera", "key", "confidence", "reason")
    } | {"at": event.entry.until if event.corrects else event.entry.at}
    ids = {"gallery_id": gallery_id, "id": uuid4(), "webhook_id": to, "visit_id": event.entry.id}
    order = {"number": event.number, "corrects": event.corrects, "due": datetime.now(UTC)}
    return ids | told | order | {"type": kind}


def receivers_due(connection: Connection, *, mqtt: bool) -> list[Receiver]:
    due = select(Webhooks.id).where(_next_due_for(Webhooks.id) <= func.now())
    found: list[Receiver] = list(connection.scalars(due))
    if mqtt and connection.scalar(select(_next_due_for(None) <= func.now())):
        found.append(None)
    return found


def next_due(*, mqtt: bool) -> Any:
    webhooks = select(func.min(_next_due_for(Webhooks.id))).select_from(Webhooks).scalar_subquery()
    return func.least(webhooks, _next_due_for(None)) if mqtt else webhooks


def claim(connection: Connection, receiver: Receiver) -> Delivery | None:
    """The next one, which no other replica takes meanwhile. Its names are as they are now."""
    if not (key := QUEUE.claim(connection, _waits_for(receiver), tries=Deliveries.tries + 1)):
        return None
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
        "detail": Deliveries.detail,
        "corrects": Deliveries.corrects,
    }
    head = (Deliveries.tries, Webhooks.url, Webhooks.secret, Deliveries.type, Deliveries.at)
    query = select(*head, *data.values()).join_from(Deliveries, Galleries)
    query = query.outerjoin_from(Deliveries, Webhooks).outerjoin_from(Deliveries, People)
    tries, url, secret, kind, at, *values = connection.execute(query.where(QUEUE.row(key))).one()
    told = dict(zip(data, values, strict=True)) | {"outcome": OUTCOMES.get(kind)}
    return Delivery(*key, receiver, tries, url, secret, kind, at, told)


def settle(connection: Connection, delivery: Delivery, error: str | None) -> None:
    if error and delivery.type != TEST:
        pauses = PAUSES if delivery.receiver else PAUSES[:1]
        QUEUE.release(connection, delivery.key, pauses[min(delivery.tries, len(pauses)) - 1])
    else:
        connection.execute(delete(Deliveries).where(QUEUE.row(delivery.key)))
    hook = update(Webhooks).filter_by(gallery_id=delivery.gallery_id, id=delivery.receiver)
    connection.execute(
        hook.where(Webhooks.last_error.is_distinct_from(error)).values(last_error=error)
    )


def expire(connection: Connection) -> None:
    for_mqtt = Deliveries.webhook_id.is_(None) & (Deliveries.at < func.now() - MQTT_LIFE)
    key = (Deliveries.gallery_id, Deliveries.id)
    stale = select(*key).where((Deliveries.at < func.now() - LIFE) | for_mqtt)
    connection.execute(
        delete(Deliveries).where(tuple_(*key).in_(stale.with_for_update(skip_locked=True)))
    )


def _next_due_for(receiver: Any) -> Any:
    return QUEUE.next_due(_waits_for(receiver)).correlate(Webhooks)


def _waits_for(receiver: Any) -> Any:
    """A correction waits until what it corrects has been taken."""
    earlier = aliased(Deliveries)
    held_up = exists().where(
        earlier.gallery_id == Deliveries.gallery_id,
        earlier.visit_id == Deliveries.visit_id,
        earlier.webhook_id.is_not_distinct_from(Deliveries.webhook_id),
        earlier.number < Deliveries.number,
    )
    return (Deliveries.webhook_id == receiver) & ~held_up
