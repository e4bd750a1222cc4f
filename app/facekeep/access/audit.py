"""Who changed, exported or erased what."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, insert, select

from facekeep.database.paging import Page, Window, paginate, serial
from facekeep.database.tables import Events


@dataclass(frozen=True)
class Event:
    id: int
    at: datetime
    actor: str  # a key's id, "admin" or "cli"
    action: str
    gallery_id: UUID | None
    subject: str  # the id of the face, person, gallery, key or job


def record(
    connection: Connection,
    actor: str,
    action: str,
    gallery_id: UUID | None,
    subjects: Iterable[object],
) -> None:
    common = {"actor": actor, "action": action, "gallery_id": gallery_id}
    if rows := [common | {"subject": str(subject)} for subject in subjects]:
        connection.execute(insert(Events), rows)


def page(connection: Connection, window: Window) -> Page[Event]:
    order = [(Events.id, serial)]
    return paginate(connection, select(Events), order, window, lambda row: Event(**row._mapping))
