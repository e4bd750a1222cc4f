"""Runs jobs, a step at a time, so that several share a process fairly."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import Connection

from facekeep.database import statistics
from facekeep.database.engine import Database
from facekeep.errors import BusyError, DatabaseUnavailableError, FacekeepError
from facekeep.jobs import building, files, imports, moves, queue
from facekeep.jobs.queue import Job
from facekeep.service import Service

MOST_FAULTS = 5  # steps that end in a bug, before the job is given up
RETRY_AFTER = timedelta(seconds=2)  # for a step that had to wait for something else


@dataclass(frozen=True)
class Handler:
    # Does a few seconds of work, and marks the job done at its end. A FacekeepError fails the job.
    step: Callable[[Service, Job], None]
    give_up: Callable[[Connection, Job, str], None] | None = None  # tidies up after a failure


HANDLERS = {
    "import": Handler(imports.step, files.give_up),
    "build": Handler(building.step),
    moves.KIND: Handler(moves.step),
}


def work(service: Service, only: UUID | None = None) -> bool:
    """Does one step of one job. False if there was none to take."""
    models = [backend.model_id for backend in service.backends.values()]
    with service.database.connect() as connection:
        job = queue.claim(connection, models, only)
    if job is None:
        return False
    handler, rest = HANDLERS[job.kind], timedelta(0)
    try:
        with _holding(service.database, job):
            handler.step(service, job)
    except DatabaseUnavailableError:
        raise
    except BusyError:
        rest = RETRY_AFTER
    except FacekeepError as error:
        _fail(service.database, job, str(error))
    except Exception:
        with service.database.transaction() as connection:
            queue.advance(connection, job, faults=1)
        if job.counts.get("faults", 0) + 1 >= MOST_FAULTS:
            _fail(service.database, job, "Facekeep kept failing on this job. Its log has more.")
        raise
    with service.database.connect() as connection:
        statistics.analyse_outgrown(connection)
        queue.hold(connection, job, rest)
    return True


def _fail(database: Database, job: Job, reason: str) -> None:
    with database.transaction() as connection:
        queue.set_state(connection, job, "failed", reason)
        if give_up := HANDLERS[job.kind].give_up:
            give_up(connection, job, reason)


@contextmanager
def _holding(database: Database, job: Job) -> Iterator[None]:
    """Renews the job's lease for as long as a step takes."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(queue.LEASE.total_seconds() / 4):
            with suppress(DatabaseUnavailableError), database.connect() as connection:
                queue.hold(connection, job)

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        over.set()
        renewing.join()
