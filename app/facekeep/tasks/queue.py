"""The one queue. Its items are the rows of a table, and a column says when each is due.

A replica claims a row by moving that time ahead, which is its lease. If the replica dies, the row
simply falls due again. Jobs, cameras and the outbox all work in this way.
"""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, func, select, tuple_, update
from sqlalchemy.orm import InstrumentedAttribute

from facekeep.database.engine import Database
from facekeep.database.notifications import notify
from facekeep.errors import DatabaseUnavailableError

LEASE = timedelta(seconds=10)
RENEWAL_SECONDS = LEASE.total_seconds() / 4
Key = tuple[UUID, UUID]  # the gallery's id, and the row's


class Queue:
    def __init__(self, due: InstrumentedAttribute[Any]) -> None:
        self._due, self._table = due, due.class_
        self._key = self._table.gallery_id, self._table.id

    def row(self, key: Key) -> Any:
        return tuple_(*self._key) == key

    def rows(self, keys: Collection[Key]) -> Any:
        galleries, ids = {key[0] for key in keys}, [key[1] for key in keys]
        return self._key[0].in_(galleries) & self._key[1].in_(ids)

    def next_due(self, condition: Any) -> Any:
        """A subquery, for a task's `due`."""
        return select(self._due).where(condition).order_by(self._due).limit(1).scalar_subquery()

    def claim(self, connection: Connection, condition: Any, **values: Any) -> Key | None:
        """Leases the row that has been due for longest, and sets `values` in it."""
        return next(iter(self.claim_several(connection, condition, 1, **values)), None)

    def claim_several(
        self, connection: Connection, condition: Any, most: int, **values: Any
    ) -> list[Key]:
        first = select(*self._key).where(condition, self._due <= func.now()).order_by(self._due)
        # Materialised, or the planner may run it twice and so claim too many.
        free = first.limit(most).with_for_update(skip_locked=True, key_share=True)
        chosen = select(free.cte().prefix_with("MATERIALIZED"))
        taken = update(self._table).where(tuple_(*self._key).in_(chosen))
        taken = taken.values({self._due.key: func.now() + LEASE} | values)
        return [(row[0], row[1]) for row in connection.execute(taken.returning(*self._key))]

    def renew(self, connection: Connection, keys: Collection[Key]) -> None:
        """A row that is no longer due at all stays so."""
        leased = update(self._table).where(self.rows(keys), self._due.is_not(None))
        connection.execute(leased.values({self._due.key: func.now() + LEASE}))

    @contextmanager
    def leased(self, database: Database, key: Key) -> Iterator[None]:
        """Renews a claimed row's lease for as long as the work takes."""
        over = threading.Event()

        def renew() -> None:
            while not over.wait(RENEWAL_SECONDS):
                with suppress(DatabaseUnavailableError), database.connect() as connection:
                    self.renew(connection, [key])

        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield
        finally:
            over.set()
            renewing.join()

    def release(self, connection: Connection, key: Key, retry_after: timedelta) -> None:
        later = {self._due.key: func.now() + retry_after}
        connection.execute(update(self._table).where(self.row(key)).values(later))
        notify(connection)
