"""Connections, migrations, and the one place where driver errors are translated."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import psycopg2
import psycopg2.errors
from sqlalchemy import URL, Connection, create_engine, event, exc, func, make_url, select, text

from facekeep.database.watchdog import Watchdog
from facekeep.database.writers import Writers
from facekeep.errors import DatabaseTimeoutError, DatabaseUnavailableError, SetupError

TRUSTED_SECONDS = 0.1  # a connection that served so lately is not pinged, which saves a round trip
REPEAT_SECONDS = 10  # between two log lines with one cause
MIGRATION_LOCK = 0xFACE0001
CANNOT_WRITE = {  # by Postgres's error code
    "53100": "The service cannot write, because its database's disk is full. Free some room.",
    "25006": "The service cannot write, because its database is read-only.",
}
CONNECTION_DEFAULTS = {
    "connect_timeout": "3",
    "client_encoding": "utf8",
    "application_name": "facekeep",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}


log = logging.getLogger(__name__)


class Database:
    def __init__(self, url: str | URL, revive: Callable[[], None] | None = None) -> None:
        """`revive` starts the server again, where this process is in charge of it."""
        self.revive, self.writers = revive, Writers()
        self._watchdog: Watchdog | None = None
        self._logged = ("", -math.inf)  # the last cause of failure, and when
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

    @property
    def embedded(self) -> bool:
        return self.revive is not None

    def bound_statements(self, seconds: float) -> None:
        """For a process that serves requests. A command may take as long as it needs."""
        self._watchdog = Watchdog(self._engine, seconds)

    def interrupt(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            raise self._failure(error) from error
        except exc.DBAPIError as error:
            if error.connection_invalidated or getattr(error.orig, "pgcode", "") in CANNOT_WRITE:
                raise self._failure(error) from error
            raise

    @contextmanager
    def transaction(
        self, isolation: str = "READ COMMITTED", *, unbounded: bool = False
    ) -> Iterator[Connection]:
        with self.connect() as connection:
            connection.execution_options(isolation_level=isolation, unbounded=unbounded)
            with connection.begin():
                yield connection

    def is_set_up(self) -> bool:
        with self._setting_up(), self.connect() as connection:
            return bool(connection.scalar(select(func.to_regclass("facekeep_version"))))

    def migrate(self) -> None:
        """Brings the schema up to date. Replicas that start together take turns."""
        if self._is_current():
            return  # without loading Alembic, which takes 9 MB and a fifth of a second
        import alembic.command
        import alembic.config
        import alembic.util

        config = alembic.config.Config()
        config.set_main_option(
            "script_location", str(files("facekeep.migrations")).replace("%", "%%")
        )
        with self._setting_up(), self.transaction() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            try:
                alembic.command.upgrade(config, "head")
            except alembic.util.CommandError as error:
                raise SetupError(
                    f"A newer Facekeep made this database ({error}). Upgrade."
                ) from error

    def _is_current(self) -> bool:
        """Each migration's file begins with its revision."""
        names = (file.name for file in (files("facekeep.migrations") / "versions").iterdir())
        newest = max(name.partition("_")[0] for name in names if name[0].isdigit())
        if not self.is_set_up():
            return False
        with self._setting_up(), self.connect() as connection:
            return connection.scalar(text("SELECT version_num FROM facekeep_version")) == newest

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        try:
            yield
        except DatabaseUnavailableError as error:
            cause = str(getattr(error.__cause__, "orig", error)).strip()
            raise SetupError(f"Cannot reach the database: {cause}") from error
        except exc.DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise SetupError(f"Cannot set up the database: {cause}{_remedy(cause)}") from error

    def _failure(self, error: exc.SQLAlchemyError) -> DatabaseUnavailableError:
        """Logs its cause too. Such errors quote no row, so they hold no name."""
        driver_error = getattr(error, "orig", None)
        cause, now = str(driver_error or error).strip().partition("\n")[0], time.monotonic()
        if self._watchdog and (cause != self._logged[0] or now > self._logged[1] + REPEAT_SECONDS):
            self._logged = cause, now
            log.warning("the database failed", extra={"fields": {"cause": cause}})
        if isinstance(
            driver_error, psycopg2.errors.QueryCanceled | psycopg2.errors.LockNotAvailable
        ):
            return DatabaseTimeoutError(
                "The database took too long, so nothing was changed. Try again."
            )
        if message := CANNOT_WRITE.get(getattr(driver_error, "pgcode", "")):
            return DatabaseUnavailableError(message)
        if isinstance(error, exc.TimeoutError):
            return DatabaseUnavailableError("All database connections are busy. Try again shortly.")
        return DatabaseUnavailableError("The database is unreachable or full. Try again shortly.")

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.stop()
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


def _remedy(cause: str) -> str:
    if "vector" in cause:
        return "\nIt needs pgvector: install it, and have a superuser run CREATE EXTENSION vector."
    if "permission denied for schema" in cause:
        return "\nMake Facekeep's user the database's owner, or grant it CREATE on that schema."
    return ""
