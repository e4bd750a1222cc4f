"""Opens the configured database, or the embedded one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from facekeep.database.embedded import EmbeddedPostgres
from facekeep.database.engine import Database
from facekeep.errors import SetupError
from facekeep.settings import Settings


class NoDatabaseError(SetupError):
    """There is none yet, and the caller was not to make one."""


@contextmanager
def open_database(settings: Settings, *, create: bool = True) -> Iterator[Database]:
    with ExitStack() as stack:
        if settings.database_url:
            database = Database(settings.database_url.get_secret_value())
        else:
            if not (create or EmbeddedPostgres.exists_in(settings.data_dir)):
                raise NoDatabaseError(
                    f"There is no database in {settings.data_dir}. Check FACEKEEP_DATA_DIR."
                )

            server = EmbeddedPostgres(settings.data_dir)
            stack.callback(server.release)
            server.ensure_running()
            database = Database(server.url, revive=server.ensure_running)
        stack.callback(database.close)
        if not (create or database.is_set_up()):
            raise NoDatabaseError("That database is not Facekeep's. Check FACEKEEP_DATABASE_URL.")
        database.migrate()
        yield database
