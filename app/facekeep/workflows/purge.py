"""Makes an erasure reach the database's files."""

from datetime import timedelta

from sqlalchemy import Connection, func, select

from facekeep.access import audit
from facekeep.database import purging
from facekeep.database.engine import Database
from facekeep.database.tables import Events

PURGED = "database.purged"
ERASURES = (
    *("person.erased", "face.erased", "stranger.erased", "gallery.erased"),
    *("sighting.erased", "job.removed"),
)
QUICK_UP_TO = 500 * 2**20  # bytes, or some 20,000 faces: requests wait while a table is rewritten
PATIENCE = timedelta(minutes=10)  # so that several erasures share one purge


def purge(database: Database, actor: str) -> None:
    with database.connect() as connection:
        last = connection.scalar(select(func.max(Events.id))) or 0
    purging.wait_for_older_transactions(database)
    purging.rewrite_tables(database)
    purging.renew_statistics(database, superuser=database.embedded)
    if database.embedded:
        purging.drop_log(database)
    with database.connect() as connection:
        audit.record(connection, actor, PURGED, None, [last])  # the last event that it covers


def purge_if_due(database: Database, patience: timedelta) -> None:
    """On the embedded database, once an erasure is so old."""
    if not database.embedded:
        return
    with database.connect() as connection:
        due = purging.size(connection) <= QUICK_UP_TO and _has_erasure(connection, patience)
    if due:
        purge(database, "service")


def _has_erasure(connection: Connection, age: timedelta) -> bool:
    purges = select(Events.id, Events.subject).filter_by(action=PURGED).order_by(Events.id.desc())
    event, covered = connection.execute(purges.limit(1)).first() or (0, "0")
    since = min(event, int(covered))  # a restored one counts another database's events
    erasures = select(Events.id).where(Events.id > since, Events.action.in_(ERASURES))
    return bool(connection.scalar(erasures.where(Events.at <= func.now() - age).limit(1)))
