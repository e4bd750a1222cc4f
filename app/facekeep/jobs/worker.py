"""Runs jobs, a step at a time, so that several share a process fairly."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import Connection

from facekeep.errors import BusyError, DatabaseUnavailableError, FacekeepError
from facekeep.jobs import files, imports, queue, reembedding
from facekeep.jobs.queue import Job
from facekeep.service import Service


@dataclass(frozen=True)
class Handler:
    # Does a few seconds of work, and marks the job done at its end. A FacekeepError fails the job.
    step: Callable[[Service, Job], None]
    give_up: Callable[[Connection, Job, str], None] | None = None  # tidies up after a failure


HANDLERS = {"import": Handler(imports.step, files.give_up), "reembed": Handler(reembedding.step)}


def work(service: Service, only: UUID | None = None) -> bool:
    """Does one step of one job. False if there was none to take."""
    with service.database.connect() as connection:
        job = queue.claim(connection, service.model_id, only)
    if job is None:
        return False
    handler = HANDLERS[job.kind]
    try:
        handler.step(service, job)
    except (DatabaseUnavailableError, BusyError):
        raise
    except FacekeepError as error:
        with service.database.transaction() as connection:
            queue.set_state(connection, job, "failed", str(error))
            if handler.give_up:
                handler.give_up(connection, job, str(error))
    with service.database.connect() as connection:
        queue.hold(connection, job, timedelta(0))
    return True
