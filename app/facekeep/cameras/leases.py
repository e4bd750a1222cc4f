"""Which replica runs which camera. A lease has an id, so that its holder notices losing it."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID, uuid4

import msgspec
from sqlalchemy import Connection, func, select, update

from facekeep.cameras import cameras
from facekeep.cameras.cameras import Camera
from facekeep.cameras.health import Health
from facekeep.database.notifications import notify
from facekeep.database.tables import Cameras
from facekeep.tasks.queue import LEASE, Queue
from facekeep.tasks.scheduler import digest

QUEUE = Queue(Cameras.leased_until)
NEXT_FREE, HOLDERS = QUEUE.next_due(Cameras.enabled), digest(Cameras.id, Cameras.lease)


def claim(connection: Connection, own: Collection[UUID]) -> tuple[UUID, Camera] | None:
    """A camera whose lease has run out, unless that lease is among `own`."""
    free = Cameras.enabled & (Cameras.lease.is_(None) | Cameras.lease.not_in(own))
    if not (key := QUEUE.claim(connection, free, lease=(lease := uuid4()), health={})):
        return None
    return lease, cameras.every(connection, QUEUE.row(key))[0]


def held(connection: Connection, leases: Collection[UUID]) -> dict[UUID, bool]:
    """Those that still count, and whether the camera's last event said that it is offline."""
    rows = select(Cameras.lease, Cameras.told_offline).where(Cameras.lease.in_(leases))
    return {row.lease: row.told_offline for row in connection.execute(rows)}


def renew(
    connection: Connection,
    lease: UUID,
    health: Health,
    last_frame_at: datetime | None,
    length: timedelta = LEASE,
) -> bool:
    """It passes over a row that a long restore has locked, so that the others do not lapse."""
    free = select(Cameras.lease).filter_by(lease=lease).with_for_update(skip_locked=True)
    renewed = update(Cameras).where(Cameras.lease.in_(free))
    values = {
        "leased_until": func.now() + length,
        "health": msgspec.to_builtins(health),
        "last_frame_at": func.coalesce(last_frame_at, Cameras.last_frame_at),
    }
    return bool(connection.execute(renewed.values(values)).rowcount)


def release(connection: Connection, leases: Collection[UUID]) -> None:
    """Another replica may take these cameras at once."""
    own = update(Cameras).where(Cameras.lease.in_(leases))
    connection.execute(own.values(lease=None, leased_until=func.now()))
    notify(connection)


def note_event(connection: Connection, lease: UUID, *, offline: bool) -> int | None:
    """The event's number among those of its camera. None if it is no news, or not ours to tell."""
    news = update(Cameras).filter_by(lease=lease, told_offline=not offline)
    told = news.values(told_offline=offline, events=Cameras.events + 1)
    return connection.scalar(told.returning(Cameras.events))
