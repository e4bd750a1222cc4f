"""Looking at jobs, seeing one through, and stopping one."""

import time
from collections.abc import Iterable, Iterator
from uuid import UUID

from facekeep.database.paging import Page, Window
from facekeep.errors import ConflictError, NotReadyError
from facekeep.jobs import files, queue
from facekeep.jobs.files import Skipped
from facekeep.jobs.queue import Job
from facekeep.jobs.worker import work
from facekeep.service import Service
from facekeep.workflows.scope import Scope

PAUSE_SECONDS = 0.2


def latest(scope: Scope) -> list[Job]:
    with scope.reading() as (connection, gallery):
        return queue.latest(connection, gallery.id)


def get(scope: Scope, job_id: UUID) -> Job:
    with scope.reading() as (connection, gallery):
        return queue.get(connection, gallery.id, job_id)


def skipped(scope: Scope, job_id: UUID, window: Window, *, enrolled: bool = False) -> Page[Skipped]:
    """Or the files that were `enrolled`, but with a warning."""
    with scope.reading() as (connection, gallery):
        job = queue.get(connection, gallery.id, job_id)
        return files.skipped(connection, job, window, enrolled=enrolled)


def faceless(scope: Scope, job: Job) -> list[str]:
    if not (job.finished and job.counts.get("skipped")):
        return []
    with scope.database.connect() as connection:
        return files.faceless(connection, job)


def remove(scope: Scope, job_id: UUID) -> None:
    with scope.editing() as edit:
        queue.remove(edit, job_id)


def awaited(scope: Scope, error: NotReadyError) -> Job:
    return get(scope, UUID(error.details["job"]))


def see_through(
    service: Service, scope: Scope, job: Job, feeding: Iterable[None] = ()
) -> Iterator[Job]:
    """Works on the job until it ends, and gives it after each step. Replicas may share the work."""
    batches = iter(feeding)
    while not job.finished:
        next(batches, None)
        if not work(service, job.id):
            time.sleep(PAUSE_SECONDS)
        yield (job := get(scope, job.id))
    if job.error:
        raise ConflictError(job.error)
