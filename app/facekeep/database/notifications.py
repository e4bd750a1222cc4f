"""Postgres's LISTEN/NOTIFY, by which a change wakes every replica's background tasks."""

import selectors
from contextlib import suppress
from typing import Any, cast

import psycopg2
from sqlalchemy import Connection, func, select, text

CHANNEL = "facekeep"


def notify(connection: Connection) -> None:
    """It is sent when the transaction commits."""
    connection.execute(text(f"NOTIFY {CHANNEL}"))


class Listener:
    def __init__(self, connection: Connection) -> None:
        """Takes the connection out of the pool for good."""
        connection.detach()
        self._driver = cast(Any, connection.connection.dbapi_connection)
        # A pooler such as PgBouncer announces a made-up process id. It would lose the LISTEN.
        server = connection.scalar(select(func.pg_backend_pid()))
        self.listening = server == self._driver.get_backend_pid()
        if self.listening:
            connection.execute(text(f"LISTEN {CHANNEL}"))

    def wait(self, seconds: float) -> bool:
        """Whether a notification has come, or the connection has ended."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._driver, selectors.EVENT_READ)
            woken = bool(self._driver.notifies or selector.select(seconds))
        if woken:
            with suppress(psycopg2.Error):  # the next statement reports it
                self._driver.poll()
            self._driver.notifies.clear()
        return woken
