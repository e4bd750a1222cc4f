"""Looking at jobs, and stopping one."""

from uuid import UUID

from facekeep.errors import NotReadyError
from facekeep.gallery.scope import Scope
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job


def latest(scope: Scope) -> list[Job]:
    with scope.reading() as (connection, gallery):
        return jobs.latest(connection, gallery.id)


def get(scope: Scope, job_id: UUID) -> Job:
    with scope.reading() as (connection, gallery):
        return jobs.get(connection, gallery.id, job_id)


def remove(scope: Scope, job_id: UUID) -> None:
    with scope.editing() as edit:
        jobs.remove(edit, job_id)


def awaited(scope: Scope, error: NotReadyError) -> Job:
    return get(scope, UUID(error.details["job"]))
