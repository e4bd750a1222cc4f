"""Opens the configured database, or the embedded one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from facekeep.database.engine import Database
from facekeep.settings import Settings


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    with ExitStack() as stack:
        if settings.database_url:
            database = Database(settings.database_url.get_secret_value())
        else:
            from facekeep.database.embedded import EmbeddedPostgres  # POSIX only

            server = EmbeddedPostgres(settings.data_dir)
            stack.callback(server.release)
            server.ensure_running()
            database = Database(server.url, revive=server.ensure_running)
        stack.callback(database.close)
        database.migrate()
        yield database
