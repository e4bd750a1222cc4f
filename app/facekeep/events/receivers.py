"""The webhooks and notifiers that a gallery has, and which events each wants."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, delete, exists, select, update
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.tables import Events, People, Receivers
from facekeep.events.event_types import NOT_LIVE, SEEN
from facekeep.gallery.edits import Edit
from facekeep.matching.decision import Outcome
from facekeep.names import name_key


class Kind(StrEnum):
    WEBHOOK = "webhook"
    NOTIFIER = "notifier"


@dataclass(frozen=True)
class Receiver:
    """A row of `Receivers`."""

    gallery_id: UUID
    id: UUID
    kind: str
    url: str = field(repr=False)
    secret: str | None = field(repr=False)
    label: str | None
    events: list[str]
    cameras: list[str] | None
    person_ids: list[int] | None
    quiet_minutes: int
    enabled: bool
    paused_until: datetime | None
    last_error: str | None
    created_at: datetime

    def wants(self, event_type: str, camera: str | None, person_id: int | None = None) -> bool:
        """Whoever wants unknown faces gets all the nameless, or a mask would silence alarms."""
        nameless = event_type in (SEEN[Outcome.UNCLEAR], NOT_LIVE)
        implied = nameless and SEEN[Outcome.UNKNOWN] in self.events
        there = self.cameras is None or name_key(camera or "") in map(name_key, self.cameras)
        them = self.person_ids is None or person_id is None or person_id in self.person_ids
        return self.enabled and (implied or event_type in self.events) and there and them


_ALL = select(*(getattr(Receivers, one.name) for one in fields(Receiver)))


def every(connection: Connection, **conditions: Any) -> list[Receiver]:
    query = _ALL.filter_by(**conditions).order_by(Receivers.created_at)
    return [Receiver(*row) for row in connection.execute(query)]


def pinned(connection: Connection, gallery_id: UUID) -> list[Receiver]:
    """None of them can go until the transaction ends."""
    own = _ALL.filter_by(gallery_id=gallery_id).with_for_update(read=True, key_share=True)
    return [Receiver(*row) for row in connection.execute(own)]


def add(edit: Edit, row: dict[str, Any]) -> None:
    own = insert(Receivers).values(row | {"gallery_id": edit.gallery.id})
    edit.connection.execute(own.on_conflict_do_nothing())
    edit.update(has_receivers=True, provisional=False)


def change(edit: Edit, receiver_id: UUID, values: dict[str, Any]) -> None:
    if values:
        own = update(Receivers).filter_by(gallery_id=edit.gallery.id, id=receiver_id)
        edit.connection.execute(own.values(values))


def remove(edit: Edit, receiver_id: UUID) -> None:
    """Its deliveries go too."""
    edit.connection.execute(delete(Receivers).filter_by(gallery_id=edit.gallery.id, id=receiver_id))
    others = select(exists().where(Receivers.gallery_id == edit.gallery.id))
    edit.update(has_receivers=edit.connection.scalar(others))


def rename_camera(edit: Edit, old: str, new: str) -> None:
    for receiver in every(edit.connection, gallery_id=edit.gallery.id):
        if receiver.cameras:
            names = [new if name_key(one) == name_key(old) else one for one in receiver.cameras]
            change(edit, receiver.id, {"cameras": names})


def chosen_people(connection: Connection, receiver: Receiver) -> list[str] | None:
    if receiver.person_ids is None:
        return None
    chosen = select(People.name).filter_by(gallery_id=receiver.gallery_id)
    chosen = chosen.where(People.id.in_(receiver.person_ids), People.name.is_not(None))
    return list(connection.scalars(chosen.order_by(People.sort_key)))


def put_back(edit: Edit, rows: Sequence[dict[str, Any]]) -> None:
    """Except those that this database has removed."""
    removals = select(Events.subject).where(Events.action.in_([f"{k}.removed" for k in Kind]))
    removed = set(edit.connection.scalars(removals))
    for row in (row for row in rows if str(row["id"]) not in removed):
        add(edit, row)
