"""Makes a deletion reach the database's files."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection

from facekeep.access import audit
from facekeep.database import purge_requests, purging
from facekeep.database.engine import Database
from facekeep.database.purge_requests import TABLES, Deleted, Request

PURGED = "database.purged"
QUICK_UP_TO = 500 * 2**20  # bytes, or some 20,000 faces: requests wait while a table is rewritten
PATIENCE = timedelta(minutes=10)  # so that several deletions share one purge
# Sightings expire all day. Their purge waits PATIENCE for so many bytes of the log, or a large log
# would spend much of its time being rewritten.
EXPIRY_BYTES = 16 * 2**20


def purge(database: Database, actor: str) -> None:
    """Of every table."""
    with database.connect() as connection:
        requests = purge_requests.waiting(connection)
    _purge(database, TABLES[Deleted.EVERYTHING], requests)
    _record(database, actor)


def purge_if_due(database: Database, patience: timedelta) -> None:
    """On the embedded database, the tables from which something was deleted so long ago."""
    with database.connect() as connection:
        purge_requests.compact(connection)
        waiting = purge_requests.waiting(connection) if database.embedded else []
        due = [request for request in waiting if _is_due(connection, request, patience)]
    if not due:
        return
    tables = {table for request in due for table in TABLES[request.kind]}
    _purge(database, tables, [request for request in waiting if TABLES[request.kind] <= tables])
    # The audit trail lasts for ever, and the time of an expiry would tell that of a visit.
    if any(request.kind is not Deleted.EXPIRED_SIGHTINGS for request in due):
        _record(database, "service")


def _is_due(connection: Connection, request: Request, patience: timedelta) -> bool:
    size = purging.size(connection, TABLES[request.kind])
    if request.kind is Deleted.EXPIRED_SIGHTINGS:
        patience = max(patience, PATIENCE * (size // EXPIRY_BYTES))
    return size <= QUICK_UP_TO and request.age >= patience


def _purge(database: Database, tables: set[str], covered: Sequence[Request]) -> None:
    purging.wait_for_older_transactions(database)
    purging.rewrite_tables(database, sorted(tables))
    purging.renew_statistics(database, tables, superuser=database.embedded)
    if database.embedded:
        purging.drop_log(database)
    with database.connect() as connection:
        for request in covered:
            purge_requests.settle(connection, request)


def _record(database: Database, actor: str) -> None:
    with database.connect() as connection:
        audit.record(connection, actor, PURGED, None, ["files"])
