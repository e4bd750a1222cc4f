"""Rids Postgres's files of rows that have been deleted."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select, text

from facekeep.database.engine import Database
from facekeep.database.health import PURGE_LOCK
from facekeep.errors import BusyError

# A rewrite keeps deleted rows for as long as an older transaction could still see them.
_OLDER_TRANSACTIONS = text("""
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND backend_type = 'client backend'
        AND greatest(age(backend_xmin), age(backend_xid)) >= age(CAST(:since AS xid))
""")
_LATER_SEGMENTS = text("""
    SELECT count(*) FROM pg_ls_waldir()
    WHERE name ~ '^[0-9A-F]{24}$' AND name > pg_walfile_name(pg_current_wal_insert_lsn())
""")


def size(connection: Connection, tables: Collection[str]) -> int:
    """In bytes, with their indexes."""
    sizes = "SELECT sum(pg_total_relation_size(t)) FROM unnest(CAST(:tables AS regclass[])) AS t"
    return int(connection.execute(text(sizes), {"tables": list(tables)}).scalar_one())


def wait_for_older_transactions(database: Database) -> None:
    with database.connect() as connection:
        since = connection.scalar(text("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS text)"))
        for _ in range(50):
            if not connection.scalar(_OLDER_TRANSACTIONS, {"since": since}):
                return
            connection.execute(text("SELECT pg_sleep(0.1)"))
    raise BusyError(
        "Something has been reading the database for long, such as a backup. Try later."
    )


def rewrite_tables(database: Database, tables: Collection[str]) -> None:
    """One at a time, and never queueing long for one, since everyone else would queue behind."""
    for table in tables:
        with database.transaction(unbounded=True) as connection:
            connection.execute(select(func.pg_advisory_xact_lock(PURGE_LOCK)))
            connection.execute(text("SET LOCAL lock_timeout = '2s'"))
            connection.execute(text(f"CLUSTER {table} USING {table}_pk"))


def renew_statistics(database: Database, tables: Collection[str], *, superuser: bool) -> None:
    """They hold samples of the rows, and ANALYZE leaves those of an empty table as they were."""
    with database.connect() as connection:
        connection.execution_options(unbounded=True)
        if superuser:
            stale = "DELETE FROM pg_statistic WHERE starelid = ANY(CAST(:tables AS regclass[]))"
            connection.execute(text(stale), {"tables": list(tables)})
        connection.execute(text(f"ANALYZE {', '.join(tables)}"))
    if superuser:
        wait_for_older_transactions(database)
        with database.connect() as connection:
            connection.execute(text("VACUUM FULL pg_statistic"))


def drop_log(database: Database) -> None:
    """For the embedded server, which removes old segments, but may once have recycled them."""
    with database.connect() as connection:
        connection.execution_options(unbounded=True)
        for _ in range(1 + connection.execute(_LATER_SEGMENTS).scalar_one()):
            connection.execute(text("SELECT pg_logical_emit_message(false, 'purge', '')"))
            connection.execute(text("SELECT pg_switch_wal()"))
        connection.execute(text("SELECT pg_logical_emit_message(false, 'purge', '')"))
        connection.execute(text("CHECKPOINT"))
