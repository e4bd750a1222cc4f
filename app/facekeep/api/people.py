"""People. A name in a path is percent-encoded, and may hold any character."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import Query, Response
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Manager
from facekeep.api.common import (
    BODY_ERRORS,
    DisplayName,
    Existing,
    ExistingGallery,
    InGallery,
    Metadata,
    Moment,
    Output,
    Paged,
    PageOf,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.enrolment import coverage, people
from facekeep.enrolment.coverage import Advice, Level
from facekeep.gallery.people import Description
from facekeep.gallery.people import Person as StoredPerson
from facekeep.gallery.scope import Scope
from facekeep.maintenance import erasure
from facekeep.maintenance.dossier import dossier

router = keyed_router("people")
MISSING = failures(errors.NotFoundError)


class Coverage(Output):
    level: Level = Field(description="How well the person's faces serve to name them.")
    advice: Advice | None = Field(description="What would help most.")


class Person(Output):
    id: int = Field(description="As the audit trail knows them.")
    name: str = Field(examples=["Grace Hopper"])
    display_name: str | None
    faces: int
    metadata: dict[str, Any]
    expires_at: datetime | None
    active: bool
    cover_face_id: UUID | None = Field(description="A face whose crop shows them.")
    last_seen: datetime | None = Field(description="In the gallery's log, if it keeps one.")
    created_at: datetime
    enrolment: Coverage


def _shown(scope: Scope, found: Sequence[StoredPerson]) -> list[Person]:
    pairs = zip(found, coverage.of(scope, found), strict=True)
    return [Person.model_validate(vars(person) | {"enrolment": own}) for person, own in pairs]


class PeopleQuery(InGallery, Paged):
    search: str = Field(
        "",
        description="Parts of either name, in any order. Case, accents and hyphens do not count.",
    )


class Described(InGallery):
    display_name: DisplayName = None
    metadata: Metadata = Field(None, description="Replaces what was there.")
    expires_at: Moment | None = Field(
        None, description="When they will be erased. UTC, unless it says otherwise."
    )

    active: bool = Field(True, description="An inactive person is still recognised, and marked so.")

    @property
    def description(self) -> Description:
        """What was sent. Null clears the display name or the expiry."""
        sent: Any = self.model_dump(exclude_unset=True, exclude={"gallery", "name", "existing"})
        for field in ("metadata", "merge_metadata"):
            if field in sent and sent[field] is None:
                del sent[field]
        return sent


class NewPerson(Described):
    name: str = Field(examples=["Grace Hopper"])
    existing: ExistingGallery = None


class Update(Described):
    name: str | None = Field(None, description="A new name.")
    merge_metadata: Metadata = Field(
        None, description="Sets these fields and keeps the others. Null removes one."
    )


class Merge(InGallery):
    person: str = Field(description="This name goes.")
    into: str = Field(description="This one stays, and gets the faces.")
    expires_at: Moment | None = Field(
        None, description="The expiry of the one who stays; null for none. Needed if theirs differ."
    )


class Erasures(InGallery):
    people: list[str] = Field(min_length=1, max_length=100_000, description="Their names.")


class Split(InGallery):
    face_ids: list[UUID] = Field(min_length=1, max_length=1000)
    person: str = Field(description="Gets the faces. Added if new.")
    existing: Existing = False


@router.get("/people", responses=failures())
def list_people(access: Manager, query: Annotated[PeopleQuery, Query()]) -> PageOf[Person]:
    """In order of display name, or else of name."""
    page = people.page(scope := access.scope(query.gallery), query.window, query.search)
    return PageOf[Person].model_validate(vars(page) | {"items": _shown(scope, page.items)})


@router.post(
    "/people",
    status_code=201,
    responses=failures(errors.ConflictError, errors.NotFoundError, *BODY_ERRORS),
)
def add_person(access: Manager, form: NewPerson) -> Person:
    """A record with no face yet."""
    scope = access.scope(form.gallery, form.existing)
    return _shown(scope, [people.add(scope, form.name, form.description)])[0]


@router.get(
    "/dossiers/{name:path}",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}, **MISSING},
)
def export_person(access: Manager, name: str, query: Annotated[InGallery, Query()]) -> Response:
    """All that is held about one person, as a zip that they can read."""
    headers = {"Content-Disposition": 'attachment; filename="dossier.zip"'}
    return Response(dossier(access.scope(query.gallery), name), 200, headers, "application/zip")


@router.get("/people/{name:path}", responses=MISSING)
def get_person(access: Manager, name: str, query: Annotated[InGallery, Query()]) -> Person:
    scope = access.scope(query.gallery)
    return _shown(scope, [people.get(scope, name)])[0]


@router.patch(
    "/people/{name:path}",
    responses=failures(errors.NotFoundError, errors.ConflictError, *BODY_ERRORS),
)
def update_person(access: Manager, name: str, form: Update) -> Person:
    """Changes the fields that are sent."""
    scope = access.scope(form.gallery)
    person = people.update(scope, name, form.description, form.name)
    return _shown(access.scope(form.gallery), [person])[0]


@router.post(
    "/merges", responses=failures(errors.NotFoundError, errors.ExpiryConflictError, *BODY_ERRORS)
)
def merge_people(access: Manager, form: Merge) -> Person:
    """Makes two people one."""
    sent = "expires_at" in form.model_fields_set
    chosen: Description = {"expires_at": form.expires_at} if sent else {}
    merged = people.merge(access.scope(form.gallery), form.person, form.into, chosen)
    return _shown(access.scope(form.gallery), [merged])[0]


@router.post("/splits", responses=failures(errors.NotFoundError, *BODY_ERRORS))
def split_person(access: Manager, form: Split) -> Person:
    """Gives several faces to another person at once."""
    person = people.split(access.scope(form.gallery, form.existing), form.face_ids, form.person)
    return _shown(access.scope(form.gallery), [person])[0]


@router.delete("/people/{name:path}", status_code=204, responses=MISSING)
def erase_person(access: Manager, name: str, query: Annotated[InGallery, Query()]) -> None:
    """Erases their name, faces, crops, metadata, sightings and matching unknown faces for good."""
    erasure.erase_people(access.service, access.scope(query.gallery), [name])


@router.post("/erasures", status_code=204, responses=failures(errors.NotFoundError, *BODY_ERRORS))
def erase_people(access: Manager, form: Erasures) -> None:
    """Erases several people as `DELETE /people/{name}` does: all of them, or nobody."""
    erasure.erase_people(access.service, access.scope(form.gallery), form.people)
