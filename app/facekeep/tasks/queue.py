"""The one queue. Its items are the rows of a table, and a column says when each is due.

A replica claims a row by moving that time ahead, which is its lease. If the replica dies, the row
simply falls due again. Jobs and the outbox both work in this way.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, func, select, tuple_, update
from sqlalchemy.orm import InstrumentedAttribute

from facekeep.database.engine import Database
from facekeep.database.notifications import notify
from facekeep.errors import DatabaseUnavailableError

LEASE = timedelta(seconds=10)
Key = tuple[UUID, UUID]  # the gallery's id, and the row's


class Queue:
    def __init__(self, due: InstrumentedAttribute[datetime]) -> None:
        self._due, self._table = due, due.class_
        self._key = self._table.gallery_id, self._table.id

    def row(self, key: Key) -> Any:
        return tuple_(*self._key) == key

    def next_due(self, condition: Any) -> Any:
        """A subquery, for a task's `due`."""
        return select(self._due).where(condition).order_by(self._due).limit(1).scalar_subquery()

    def claim(self, connection: Connection, condition: Any, **values: Any) -> Key | None:
        """Leases the row that has been due for longest, and sets `values` in it."""
        first = select(*self._key).where(condition, self._due <= func.now()).order_by(self._due)
        # Materialised, or the planner may run it twice and so claim two rows.
        free = first.limit(1).with_for_update(skip_locked=True, key_share=True)
        chosen = select(free.cte().prefix_with("MATERIALIZED"))
        taken = update(self._table).where(tuple_(*self._key).in_(chosen))
        taken = taken.values({self._due.key: func.now() + LEASE} | values)
        row = connection.execute(taken.returning(*self._key)).first()
        return (row[0], row[1]) if row else None

    @contextmanager
    def leased(self, database: Database, key: Key) -> Iterator[None]:
        """Renews a claimed row's lease for as long as the work takes."""
        over = threading.Event()

        def renew() -> None:
            while not over.wait(LEASE.total_seconds() / 4):
                with suppress(DatabaseUnavailableError), database.connect() as connection:
                    self._postpone(connection, key, LEASE)

        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield
        finally:
            over.set()
            renewing.join()

    def release(self, connection: Connection, key: Key, retry_after: timedelta) -> None:
        self._postpone(connection, key, retry_after)
        notify(connection)

    def _postpone(self, connection: Connection, key: Key, delay: timedelta) -> None:
        later = {self._due.key: func.now() + delay}
        connection.execute(update(self._table).where(self.row(key)).values(later))
