"""Cancels statements that run too long. From the client, since poolers refuse session settings."""

import math
import threading
import time
from contextlib import suppress
from typing import Any

import psycopg2
from sqlalchemy import Connection, Engine, event


class Watchdog:
    """It spares connections with the execution option `unbounded`, except in a stop."""

    def __init__(self, engine: Engine, seconds: float) -> None:
        self._seconds, self._over = seconds, threading.Event()
        self._deadlines: dict[Any, float] = {}
        self._lock = threading.Lock()  # so that a cancel cannot meet the next statement
        event.listen(engine, "before_cursor_execute", self._begin)
        event.listen(engine, "after_cursor_execute", self._end)
        event.listen(engine, "checkin", self._forget)
        threading.Thread(target=self._watch, daemon=True).start()

    def cancel(self, due: float = math.inf) -> None:
        """By default, every statement."""
        with self._lock:
            for connection in [c for c, deadline in self._deadlines.items() if deadline <= due]:
                del self._deadlines[connection]
                with suppress(psycopg2.Error):
                    connection.cancel()

    def stop(self) -> None:
        self._over.set()
        self.cancel()

    def _watch(self) -> None:
        while not self._over.wait(min(1, self._seconds / 4)):
            self.cancel(time.monotonic())

    def _begin(self, connection: Connection, *_: Any) -> None:
        seconds = math.inf if connection.get_execution_options().get("unbounded") else self._seconds
        with self._lock:
            self._deadlines[connection.connection.dbapi_connection] = time.monotonic() + seconds

    def _end(self, connection: Connection, *_: Any) -> None:
        self._forget(connection.connection.dbapi_connection)

    def _forget(self, driver_connection: Any, *_: Any) -> None:
        with self._lock:
            self._deadlines.pop(driver_connection, None)
