"""Connections, migrations, and the one place where driver errors are translated."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import alembic.command
import alembic.config
import alembic.util
import psycopg2
from sqlalchemy import URL, Connection, create_engine, event, exc, func, make_url, select

from facekeep.database.writers import Writers
from facekeep.errors import DatabaseUnavailableError, SetupError

TRUSTED_SECONDS = 0.1  # a connection that served so lately is not pinged, which saves a round trip
MIGRATION_LOCK = 0xFACE0001
CONNECTION_DEFAULTS = {
    "connect_timeout": "3",
    "client_encoding": "utf8",
    "application_name": "facekeep",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}


class Database:
    def __init__(self, url: str | URL, revive: Callable[[], None] | None = None) -> None:
        """`revive` starts the server again, where this process is in charge of it."""
        self.revive, self.writers = revive, Writers()
        try:
            parsed = make_url(url)
        except (exc.ArgumentError, ValueError) as error:
            raise SetupError(
                "FACEKEEP_DATABASE_URL must look like postgresql://user:password@host/database."
            ) from error
        if not parsed.drivername.startswith("postgres"):
            raise SetupError("FACEKEEP_DATABASE_URL must start with postgresql://.")
        query = {**CONNECTION_DEFAULTS, **parsed.query}
        self._engine = create_engine(
            parsed.set(drivername="postgresql+psycopg2", query=query),
            isolation_level="AUTOCOMMIT",
            pool_size=8,
            max_overflow=24,
            pool_timeout=5,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self._engine, "checkin", _note_return)
        event.listen(self._engine, "checkout", _ping_if_rested)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            raise _unavailable() from error
        except exc.DBAPIError as error:
            read_only = getattr(error.orig, "pgcode", None) == "25006"  # a standby, or a full disk
            if error.connection_invalidated or read_only:
                raise _unavailable() from error
            raise

    @contextmanager
    def transaction(self, isolation: str = "READ COMMITTED") -> Iterator[Connection]:
        with self.connect() as connection:
            connection.execution_options(isolation_level=isolation)
            with connection.begin():
                yield connection

    def ping(self) -> None:
        with self.connect() as connection:
            connection.execute(select(1))

    def migrate(self) -> None:
        """Brings the schema up to date. Replicas that start together take turns."""
        config = alembic.config.Config()
        config.set_main_option(
            "script_location", str(files("facekeep.migrations")).replace("%", "%%")
        )
        try:
            with self.transaction() as connection:
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
                config.attributes["connection"] = connection
                alembic.command.upgrade(config, "head")
        except DatabaseUnavailableError as error:
            cause = str(getattr(error.__cause__, "orig", error)).strip()
            raise SetupError(f"Cannot reach the database: {cause}") from error
        except exc.DBAPIError as error:
            raise SetupError(
                f"Cannot set up the database: {str(error.orig).strip()}\nIt needs pgvector: "
                "install it, and have a superuser run CREATE EXTENSION vector."
            ) from error
        except alembic.util.CommandError as error:
            raise SetupError(f"A newer Facekeep made this database ({error}). Upgrade.") from error

    def close(self) -> None:
        self._engine.dispose()


def _note_return(connection: Any, record: Any) -> None:
    record.info["returned"] = time.monotonic()


def _ping_if_rested(connection: Any, record: Any, proxy: Any) -> None:
    """Has the pool replace a connection that died while it rested."""
    if time.monotonic() - record.info.get("returned", math.inf) > TRUSTED_SECONDS:
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except psycopg2.Error as error:
            raise exc.InvalidatePoolError from error


def _unavailable() -> DatabaseUnavailableError:
    return DatabaseUnavailableError("The database is unreachable or full. Try again shortly.")
