"""Keys, and the audit trail of what was done with them."""

from collections.abc import Sequence
from uuid import UUID

from facekeep.access import audit, keys
from facekeep.access.audit import Event
from facekeep.access.callers import Caller, Role
from facekeep.access.keys import Key
from facekeep.database.engine import Database
from facekeep.database.paging import Page, Window
from facekeep.errors import UnauthorizedError


def holder(database: Database, secret: str) -> Caller:
    with database.connect() as connection:
        for key in keys.every(connection, secret):
            return Caller(str(key.id), key.role, tuple(key.galleries), key.require_liveness)
    raise UnauthorizedError("The key is wrong or has been revoked.")


def create(
    database: Database,
    caller: Caller,
    label: str,
    role: Role,
    galleries: Sequence[str],
    require_liveness: bool = False,
) -> tuple[Key, str]:
    """The key, and its secret for the only time."""
    with database.transaction() as connection:
        return keys.create(connection, caller.id, label, role, galleries, require_liveness)


def every(database: Database) -> list[Key]:
    with database.connect() as connection:
        return keys.every(connection)


def revoke(database: Database, caller: Caller, key_id: UUID) -> None:
    with database.transaction() as connection:
        keys.revoke(connection, caller.id, key_id)


def events(database: Database, window: Window) -> Page[Event]:
    with database.connect() as connection:
        return audit.page(connection, window)
