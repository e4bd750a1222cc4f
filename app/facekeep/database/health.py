"""Whether the database can serve."""

from sqlalchemy import func, select, text

from facekeep.database.engine import CANNOT_WRITE, Database
from facekeep.database.tables import Base
from facekeep.errors import DatabaseUnavailableError

PURGE_LOCK = 0xFACE0002  # is held while a purge rewrites a table
# Its rows overflow into a temporary file, which takes new room on the server's disk, and leaves
# nothing behind. A small update would fit into pages that exist, and so pass on a full disk.
_SPILL = text("SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 10000)")


def check(database: Database) -> None:
    """Fails if it is away, cannot write, or has a table locked by anything but our own purge."""
    with database.transaction() as connection:
        connection.execute(text("SET LOCAL lock_timeout = '2s'"))
        if connection.scalar(select(func.pg_try_advisory_xact_lock_shared(PURGE_LOCK))):
            connection.execute(text(f"LOCK {', '.join(Base.metadata.tables)} IN ACCESS SHARE MODE"))
        if connection.scalar(text("SHOW transaction_read_only")) == "on":
            raise DatabaseUnavailableError(CANNOT_WRITE["25006"])
        connection.execute(_SPILL)
