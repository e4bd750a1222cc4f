"""Work that outlasts a request."""

from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from fastapi import Query
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Admin, Manager
from facekeep.api.common import (
    BACKEND_ERRORS,
    InGallery,
    Items,
    OnBackend,
    Output,
    Paged,
    PageOf,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.gallery.scope import Scope
from facekeep.imports import submission
from facekeep.maintenance import backends
from facekeep.tasks import job_management, jobs

router = keyed_router("jobs")
MISSING = failures(errors.NotFoundError)
GalleryQuery = Annotated[InGallery, Query()]


class Job(Output):
    id: UUID
    gallery: str
    kind: Literal["import", "reembed", "build"] = Field(
        description="`reembed` moves the gallery to `backend`; `build` makes it ready for that one."
    )
    backend: str | None
    state: Literal["receiving", "running", "done", "failed"]
    total: int
    held: bool = Field(description="It waits for `POST /imports/{id}/start`.")
    received: int = Field(description="While it is under `total`, the upload is incomplete.")
    processed: int
    added: int
    unchanged: int = Field(description="Photos that their person already had.")
    skipped: int
    warnings: int = Field(description="Photos that were enrolled, but deserve a look.")
    people_made: int
    people_without_faces: list[str] = Field(
        description="Once it has ended: up to 1,000 whose photos were all skipped, or missing."
    )
    notes: list[str] = Field(description="How the collection was read.")
    error: str | None
    created_at: datetime

    @classmethod
    def of(cls, job: jobs.Job, scope: Scope | None = None) -> Self:
        counts = {
            name: job.counts.get(name, 0) for name in (*jobs.OUTCOMES, "warnings", "people_made")
        }
        more = {
            "held": job.held,
            "received": job.received,
            "processed": job.processed,
            "backend": job.options.get("backend"),
            "notes": job.options.get("notes", []),
            "people_without_faces": submission.faceless(scope, job) if scope else [],
        }
        return cls.model_validate(vars(job) | counts | more)


class Skipped(Output):
    path: str
    person: str
    code: str = Field(description="As `POST /faces` would have answered.")
    reason: str
    look_alike: str | None


class SkippedQuery(InGallery, Paged):
    pass


@router.post(
    "/reembeddings",
    status_code=202,
    responses=failures(errors.ConflictError, errors.NotFoundError, *BACKEND_ERRORS),
)
def start_reembedding(access: Admin, query: Annotated[OnBackend, Query()]) -> Job:
    """Moves the gallery to `backend`, or to this service's weights for its own, from its crops."""
    return Job.of(backends.move(access.service, access.scope(query.gallery), query.backend))


@router.get("/jobs", responses=failures())
def list_jobs(access: Manager, query: GalleryQuery) -> Items[Job]:
    """The latest 100, newest first."""
    scope = access.scope(query.gallery)
    return Items[Job](items=[Job.of(job, scope) for job in job_management.latest(scope)])


@router.get("/jobs/{id}", responses=MISSING)
def get_job(access: Manager, id: UUID, query: GalleryQuery) -> Job:
    scope = access.scope(query.gallery)
    return Job.of(job_management.get(scope, id), scope)


@router.get("/jobs/{id}/skipped", responses=MISSING)
def list_skipped(
    access: Manager, id: UUID, query: Annotated[SkippedQuery, Query()]
) -> PageOf[Skipped]:
    """Each file that was not enrolled, and why."""
    page = submission.skipped(access.scope(query.gallery), id, query.window)
    return PageOf[Skipped].model_validate(page)


@router.get("/jobs/{id}/warnings", responses=MISSING)
def list_warnings(
    access: Manager, id: UUID, query: Annotated[SkippedQuery, Query()]
) -> PageOf[Skipped]:
    """Each file that was enrolled in spite of something."""
    page = submission.skipped(access.scope(query.gallery), id, query.window, enrolled=True)
    return PageOf[Skipped].model_validate(page)


@router.post("/jobs/{id}/cancel", responses=failures(errors.NotFoundError, errors.ConflictError))
def cancel_import(access: Manager, id: UUID, query: GalleryQuery) -> Job:
    """Stops an import and keeps its report. The files that it had not reached count as skipped."""
    scope = access.scope(query.gallery)
    return Job.of(submission.cancel(scope, id), scope)


@router.delete("/jobs/{id}", status_code=204, responses=MISSING)
def remove_job(access: Manager, id: UUID, query: GalleryQuery) -> None:
    """Stops the job and drops its record. Faces that it has enrolled stay."""
    job_management.remove(access.scope(query.gallery), id)
