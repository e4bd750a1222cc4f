"""Bulk enrolment and other work that outlasts a request."""

import io
from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from fastapi import Query
from pydantic import Field, model_validator

from facekeep import errors
from facekeep.api.access import Admin, Manager
from facekeep.api.bodies import Allowance, File
from facekeep.api.common import (
    BACKEND_ERRORS,
    BODY_ERRORS,
    MAX_ARCHIVE_BYTES,
    InGallery,
    Items,
    OnBackend,
    Output,
    Paged,
    PageOf,
    Selector,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.jobs import queue
from facekeep.sources import uploads, zips
from facekeep.workflows import backends, imports, jobs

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
    processed: int
    added: int
    unchanged: int = Field(description="Photos that their person already had.")
    skipped: int
    error: str | None
    created_at: datetime

    @classmethod
    def of(cls, job: queue.Job) -> Self:
        counts = {name: job.counts.get(name, 0) for name in ("added", "unchanged", "skipped")}
        return cls.model_validate(
            vars(job) | counts | {"processed": job.processed, "backend": job.options.get("backend")}
        )


class Skipped(Output):
    path: str
    person: str
    code: str = Field(description="As `POST /faces` would have answered.")
    reason: str
    look_alike: str | None


class Import(InGallery):
    allowance = Allowance(MAX_ARCHIVE_BYTES, ("file", "path"), zips.MAX_FILES)

    archive: File | None = Field(None, description="A zip with a folder for each person.")
    file: list[File] | None = Field(None, description="Instead of `archive`: its files, unzipped.")
    path: list[str] | None = Field(None, description="Each `file`'s path, in the same order.")
    face: Selector = None
    force: bool = Field(False, description="Enrol poor faces and look-alikes too.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.archive is None) == (self.file is None):
            raise ValueError("send either `archive` or `file`")
        return self


class SkippedQuery(InGallery, Paged):
    pass


@router.post(
    "/imports",
    status_code=202,
    responses=failures(*BODY_ERRORS, *BACKEND_ERRORS, errors.NotFoundError),
)
def start_import(access: Manager, form: Import) -> Job:
    """Answers once the files are safely stored. Sending them again adds nothing twice."""
    scope = access.scope(form.gallery)
    if form.archive is None:
        entries = uploads.entries(form.path or [], form.file or [])
    else:
        entries = zips.entries(io.BytesIO(form.archive))
    return Job.of(imports.submit(access.service, scope, entries, form.face, form.force))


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
    return Items[Job](items=[Job.of(job) for job in jobs.latest(access.scope(query.gallery))])


@router.get("/jobs/{id}", responses=MISSING)
def get_job(access: Manager, id: UUID, query: GalleryQuery) -> Job:
    return Job.of(jobs.get(access.scope(query.gallery), id))


@router.get("/jobs/{id}/skipped", responses=MISSING)
def list_skipped(
    access: Manager, id: UUID, query: Annotated[SkippedQuery, Query()]
) -> PageOf[Skipped]:
    """Each file that was not enrolled, and why."""
    page = jobs.skipped(access.scope(query.gallery), id, query.window)
    return PageOf[Skipped].model_validate(page)


@router.delete("/jobs/{id}", status_code=204, responses=MISSING)
def remove_job(access: Manager, id: UUID, query: GalleryQuery) -> None:
    """Stops the job and drops its record. Faces that it has enrolled stay."""
    jobs.remove(access.scope(query.gallery), id)
