"""The lock on a gallery's visits and log. It is apart from the lock on its faces."""

from typing import Any
from uuid import UUID

from sqlalchemy import Connection, func, select


def lock_visits(connection: Connection, gallery_id: UUID) -> None:
    """Recorders take turns, with each other and with changes to the log, but not with enrolment."""
    connection.execute(select(func.pg_advisory_xact_lock(_lock_key(gallery_id))))


def try_lock_visits(connection: Connection, gallery_id: UUID) -> bool:
    """For work on behalf of all galleries, which must not wait long for any row of one either."""
    wait_briefly(connection)
    return bool(connection.scalar(select(func.pg_try_advisory_xact_lock(_lock_key(gallery_id)))))


def wait_briefly(connection: Connection) -> None:
    """For the rest of the transaction, a lock that is held is soon given up on."""
    connection.execute(select(func.set_config("lock_timeout", "100ms", True)))


def _lock_key(gallery_id: UUID) -> Any:
    return func.hashtextextended(f"visits {gallery_id}", 0)
