"""The background tasks that send visits' events, and delete what has expired."""

from datetime import UTC, datetime
from functools import partial

from sqlalchemy import func, select

from facekeep.database import statistics
from facekeep.database.engine import Database
from facekeep.database.tables import Visits
from facekeep.events import deliveries, pictures, sighting_log, visits
from facekeep.events.recorder import Recorder
from facekeep.events.sender import Sender
from facekeep.tasks.scheduler import Task, digest

EXPIRY_SECONDS = 10  # an expired sighting is hidden at once, and deleted within so long


def tasks(database: Database, recorder: Recorder, public_url: str) -> list[Task]:
    broker = recorder.broker
    sender = Sender(database, broker, public_url)
    held = select(func.min(Visits.due)).scalar_subquery()
    over = select(func.min(Visits.until) + recorder.gap).where(Visits.due.is_(None))
    return [
        Task("ending holds", recorder.emit_due_events, due=held),
        Task("sending events", sender.dispatch, deliveries.next_due(mqtt=bool(broker))),
        Task("ending visits", partial(end_visits, database, recorder), due=over.scalar_subquery()),
        Task("forgetting visitors", recorder.forget, watch=digest(Visits.id), every=EXPIRY_SECONDS),
        Task("deleting expired sightings", partial(expire, database), every=EXPIRY_SECONDS),
    ]


def end_visits(database: Database, recorder: Recorder) -> None:
    with database.connect() as connection:
        visits.expire(connection, datetime.now(UTC) - recorder.gap)


def expire(database: Database) -> None:
    sighting_log.erase_expired(database)
    with database.connect() as connection:
        deliveries.expire(connection)
        pictures.expire(connection)
        statistics.analyse_outgrown(connection)
