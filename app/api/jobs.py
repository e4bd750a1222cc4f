"""Bulk enrolment and other work that outlasts a request."""

import io
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app import errors
from app.api.access import Admin, Manager, Services
from app.api.bodies import Body, File
from app.api.common import (
    BODY_ERRORS,
    MAX_ARCHIVE_BYTES,
    InGallery,
    Items,
    Output,
    Paged,
    PageOf,
    Selector,
    failures,
    reading,
)
from app.backends import importing, reembedding
from app.gallery import jobs
from app.gallery.edits import editing
from app.sources import zips

router = APIRouter(tags=["jobs"])
MISSING = failures(errors.NotFoundError)
Scope = Annotated[InGallery, Query()]


class Job(Output):
    id: UUID
    gallery: str
    kind: Literal["import", "reembed"]
    state: Literal["receiving", "running", "done", "failed"]
    total: int
    processed: int
    added: int
    unchanged: int = Field(description="Photos that their person already had.")
    skipped: int
    error: str | None
    created_at: datetime


class Skipped(Output):
    path: str
    person: str
    code: str = Field(description="As `POST /faces` would have answered.")
    reason: str
    look_alike: str | None


class Import(InGallery):
    archive: File = Field(description="A zip with a folder for each person.")
    face: Selector = None
    force: bool = Field(False, description="Enrol poor faces and look-alikes too.")


class SkippedQuery(InGallery, Paged):
    pass


IMPORT = Body(Import, files=1, file_bytes=MAX_ARCHIVE_BYTES)


@router.post(
    "/imports",
    status_code=202,
    responses=failures(*BODY_ERRORS, errors.ModelMismatchError, errors.NotFoundError),
    openapi_extra=IMPORT.openapi,
)
async def start_import(caller: Manager, service: Services, request: Request) -> Job:
    """Answers once the files are safely stored. Sending them again adds nothing twice."""
    form = await IMPORT.read(request)

    def store() -> Job:
        gallery, entries = caller.gallery(form.gallery), zips.entries(io.BytesIO(form.archive))
        job = importing.start(service, gallery, caller.id, len(entries), form.face, form.force)
        for _ in importing.feed(service, job, entries):
            pass
        return get_job(caller, service, job.id, form)

    return await run_in_threadpool(store)


@router.post(
    "/reembeddings",
    status_code=202,
    responses=failures(errors.ConflictError, errors.BackendOffError),
)
def start_reembedding(caller: Admin, service: Services, query: Scope) -> Job:
    """Moves the gallery to this service's model, from its stored crops."""
    return Job.model_validate(reembedding.start(service, caller.gallery(query.gallery), caller.id))


@router.get("/jobs", responses=failures())
def list_jobs(caller: Manager, service: Services, query: Scope) -> Items[Job]:
    """The latest 100, newest first."""
    with reading(service, caller, query.gallery) as (connection, gallery):
        return Items[Job].model_validate({"items": jobs.latest(connection, gallery.id)})


@router.get("/jobs/{id}", responses=MISSING)
def get_job(caller: Manager, service: Services, id: UUID, query: Scope) -> Job:
    with reading(service, caller, query.gallery) as (connection, gallery):
        return Job.model_validate(jobs.get(connection, gallery.id, id))


@router.get("/jobs/{id}/skipped", responses=MISSING)
def list_skipped(
    caller: Manager, service: Services, id: UUID, query: Annotated[SkippedQuery, Query()]
) -> PageOf[Skipped]:
    """Each file that was not enrolled, and why."""
    with reading(service, caller, query.gallery) as (connection, gallery):
        job = jobs.get(connection, gallery.id, id)
        return PageOf[Skipped].model_validate(jobs.skipped(connection, job, query.window))


@router.delete("/jobs/{id}", status_code=204, responses=MISSING)
def remove_job(caller: Manager, service: Services, id: UUID, query: Scope) -> None:
    """Stops the job and drops its record. Faces that it has enrolled stay."""
    with editing(service.database, caller.gallery(query.gallery), caller.id) as edit:
        jobs.remove(edit, id)
