"""People. A name in a path is percent-encoded, and may hold any character."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app import errors
from app.api.access import Manager, Services
from app.api.bodies import Body
from app.api.common import BODY_ERRORS, InGallery, Output, Paged, PageOf, failures, reading
from app.gallery import changes, people
from app.gallery.edits import editing

router = APIRouter(tags=["people"])
MISSING = failures(errors.NotFoundError)


class Person(Output):
    id: int = Field(description="As the audit trail knows them.")
    name: str = Field(examples=["Grace Hopper"])
    faces: int
    metadata: dict[str, Any]
    cover_face_id: UUID | None = Field(description="A face whose crop shows them.")
    created_at: datetime


class PeopleQuery(InGallery, Paged):
    search: str = Field("", description="A part of the name, in any case.")


class Update(InGallery):
    name: str | None = Field(None, description="A new name.")
    metadata: dict[str, Any] | None = Field(None, description="Replaces what was there.")


class Merge(InGallery):
    person: str = Field(description="This name goes.")
    into: str = Field(description="This one stays, and gets the faces.")


UPDATE, MERGE = Body(Update), Body(Merge)


@router.get("/people", responses=failures())
def list_people(
    caller: Manager, service: Services, query: Annotated[PeopleQuery, Query()]
) -> PageOf[Person]:
    """In order of name."""
    with reading(service, caller, query.gallery) as (connection, gallery):
        page = people.page(connection, gallery.id, query.window, query.search)
        return PageOf[Person].model_validate(page)


@router.get("/people/{name:path}", responses=MISSING)
def get_person(
    caller: Manager, service: Services, name: str, query: Annotated[InGallery, Query()]
) -> Person:
    with reading(service, caller, query.gallery) as (connection, gallery):
        return Person.model_validate(people.get(connection, gallery.id, name))


@router.patch(
    "/people/{name:path}",
    responses=failures(errors.NotFoundError, errors.ConflictError, *BODY_ERRORS),
    openapi_extra=UPDATE.openapi,
)
async def update_person(caller: Manager, service: Services, name: str, request: Request) -> Person:
    """Renames them, or sets their metadata."""
    form = await UPDATE.read(request)

    def change() -> Person:
        with editing(service.database, caller.gallery(form.gallery), caller.id) as edit:
            person = people.get(edit.connection, edit.gallery.id, name)
            if form.metadata is not None:
                people.set_metadata(edit, person, form.metadata)
            if form.name is not None:
                people.rename(edit, person, form.name)
            return Person.model_validate(
                people.get(edit.connection, edit.gallery.id, form.name or name)
            )

    return await run_in_threadpool(change)


@router.post(
    "/merges", responses=failures(errors.NotFoundError, *BODY_ERRORS), openapi_extra=MERGE.openapi
)
async def merge_people(caller: Manager, service: Services, request: Request) -> Person:
    """Makes two people one."""
    form = await MERGE.read(request)

    def merge() -> Person:
        with editing(service.database, caller.gallery(form.gallery), caller.id) as edit:
            changes.merge(edit, form.person, form.into)
        with reading(service, caller, form.gallery) as (connection, gallery):
            return Person.model_validate(people.get(connection, gallery.id, form.into))

    return await run_in_threadpool(merge)


@router.delete("/people/{name:path}", status_code=204, responses=MISSING)
def erase_person(
    caller: Manager, service: Services, name: str, query: Annotated[InGallery, Query()]
) -> None:
    """Erases their name, faces, crops and metadata for good."""
    with editing(service.database, caller.gallery(query.gallery), caller.id) as edit:
        changes.erase_person(edit, name)
