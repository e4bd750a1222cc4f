"""People. A name in a path is percent-encoded, and may hold any character."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import Query
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Manager
from facekeep.api.common import BODY_ERRORS, InGallery, Output, Paged, PageOf, failures
from facekeep.api.routing import keyed_router
from facekeep.workflows import people

router = keyed_router("people")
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


class Split(InGallery):
    face_ids: list[UUID] = Field(min_length=1, max_length=1000)
    person: str = Field(description="Gets the faces. Added if new.")


@router.get("/people", responses=failures())
def list_people(access: Manager, query: Annotated[PeopleQuery, Query()]) -> PageOf[Person]:
    """In order of name."""
    page = people.page(access.scope(query.gallery), query.window, query.search)
    return PageOf[Person].model_validate(page)


@router.get("/people/{name:path}", responses=MISSING)
def get_person(access: Manager, name: str, query: Annotated[InGallery, Query()]) -> Person:
    return Person.model_validate(people.get(access.scope(query.gallery), name))


@router.patch(
    "/people/{name:path}",
    responses=failures(errors.NotFoundError, errors.ConflictError, *BODY_ERRORS),
)
def update_person(access: Manager, name: str, form: Update) -> Person:
    """Renames them, or sets their metadata."""
    scope = access.scope(form.gallery)
    person = people.update(scope, name, new_name=form.name, metadata=form.metadata)
    return Person.model_validate(person)


@router.post("/merges", responses=failures(errors.NotFoundError, *BODY_ERRORS))
def merge_people(access: Manager, form: Merge) -> Person:
    """Makes two people one."""
    return Person.model_validate(people.merge(access.scope(form.gallery), form.person, form.into))


@router.post("/splits", responses=failures(errors.NotFoundError, *BODY_ERRORS))
def split_person(access: Manager, form: Split) -> Person:
    """Gives several faces to another person at once."""
    person = people.split(access.scope(form.gallery), form.face_ids, form.person)
    return Person.model_validate(person)


@router.delete("/people/{name:path}", status_code=204, responses=MISSING)
def erase_person(access: Manager, name: str, query: Annotated[InGallery, Query()]) -> None:
    """Erases their name, faces, crops and metadata for good."""
    people.erase(access.scope(query.gallery), name)
