"""Runs jobs, a step at a time, so that several share a process fairly."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import Connection

from facekeep.database import statistics
from facekeep.database.engine import Database
from facekeep.errors import BusyError, ConflictError, DatabaseUnavailableError, FacekeepError
from facekeep.tasks import jobs
from facekeep.tasks.jobs import QUEUE, Job

MOST_FAULTS = 5  # steps that end in a bug, before the job is given up
RETRY_AFTER = timedelta(seconds=2)  # for a step that had to wait for something else
PAUSE_SECONDS = 0.2  # while another process has the job that a command waits for


@dataclass(frozen=True)
class Handler:
    # Does a few seconds of work, and marks the job done at its end. A FacekeepError fails the job.
    step: Callable[[Job], None]
    give_up: Callable[[Connection, Job, str], None] | None = None  # tidies up after a failure


@dataclass(frozen=True)
class JobRunner:
    database: Database
    models: Collection[str]  # that this process has
    handlers: Mapping[str, Handler]  # by the kind of job

    def step(self, only: UUID | None = None) -> bool:
        """Does one step of one job. False if there was none to take."""
        with self.database.connect() as connection:
            job = jobs.claim(connection, self.models, only)
        if job is None:
            return False
        rest = timedelta(0)
        try:
            with QUEUE.leased(self.database, job.key):
                self.handlers[job.kind].step(job)
        except DatabaseUnavailableError:
            raise
        except BusyError:
            rest = RETRY_AFTER
        except FacekeepError as error:
            self._fail(job, str(error))
        except Exception:
            with self.database.transaction() as connection:
                jobs.advance(connection, job, faults=1)
            if job.counts.get("faults", 0) + 1 >= MOST_FAULTS:
                self._fail(job, "Facekeep kept failing on this job. Its log has more.")
            raise
        with self.database.connect() as connection:
            statistics.analyse_outgrown(connection)
            QUEUE.release(connection, job.key, rest)
        return True

    def finish(self, job: Job, feeding: Iterable[None] = ()) -> Iterator[Job]:
        """Works on the job until it ends, and gives it after each step. Replicas may help."""
        batches = iter(feeding)
        while not job.finished:
            next(batches, None)
            if not self.step(job.id):
                time.sleep(PAUSE_SECONDS)
            with self.database.connect() as connection:
                job = jobs.get(connection, *job.key)
            yield job
        if job.error:
            raise ConflictError(job.error)

    def _fail(self, job: Job, reason: str) -> None:
        with self.database.transaction() as connection:
            jobs.set_state(connection, job, "failed", reason)
            if give_up := self.handlers[job.kind].give_up:
                give_up(connection, job, reason)
