"""Known strangers."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Manager
from facekeep.api.common import (
    BODY_ERRORS,
    PHOTO_ERRORS,
    Box,
    Existing,
    ExistingGallery,
    InGallery,
    Output,
    Paged,
    PageOf,
    failures,
)
from facekeep.api.faces import Face
from facekeep.api.recognition import Photo
from facekeep.api.routing import keyed_router
from facekeep.enrolment import strangers
from facekeep.maintenance import erasure
from facekeep.recognition.inputs import Upload

router = keyed_router("strangers")


class Stranger(Output):
    id: UUID = Field(description="`GET /faces/{id}/crop` gives its picture.")
    box: Box
    threshold: float | None = Field(description="The highest similarity to any other face.")
    rival_face_id: UUID | None
    rival_person: str | None = Field(description="Whose face that is.")
    rival_display_name: str | None
    created_at: datetime


class AddedStranger(Stranger):
    warnings: list[Literal["look_alike"]] = Field(
        description="`look_alike`: it may be `rival_person` after all, who would often get no name."
    )


class NewStranger(Photo):
    existing: ExistingGallery = None


class Move(InGallery):
    person: str = Field(description="Added if new.")
    existing: Existing = False


class Erasure(InGallery):
    undo: bool = Field(False, description="It was added by mistake: keep their faces in the inbox.")


class StrangersQuery(InGallery, Paged):
    pass


REPEATED: dict[int | str, dict[str, Any]] = {
    200: {"model": AddedStranger, "description": "This very face is a known stranger already."}
}


@router.post(
    "/strangers",
    status_code=201,
    responses=REPEATED
    | failures(*PHOTO_ERRORS, errors.SeveralFacesError, errors.NotFoundError, errors.ConflictError),
)
async def add_stranger(access: Manager, form: NewStranger, response: Response) -> AddedStranger:
    """Keeps a face that is nobody enrolled. A probe nearer to it than to a person gets no name."""
    scope, photo = access.scope(form.gallery, form.existing), Upload(form.image, form.face)
    prepared = await access.infer(lambda: strangers.prepare(access.service, scope, photo))
    done = await run_in_threadpool(strangers.admit, prepared)
    response.status_code = 201 if done.created else 200
    return AddedStranger.model_validate(vars(done.face) | {"warnings": done.warnings})


@router.get("/strangers", responses=failures())
def list_strangers(access: Manager, query: Annotated[StrangersQuery, Query()]) -> PageOf[Stranger]:
    """Oldest first."""
    page = strangers.page(access.scope(query.gallery), query.window)
    return PageOf[Stranger].model_validate(page)


@router.patch("/strangers/{id}", responses=failures(errors.NotFoundError, *BODY_ERRORS))
def name_stranger(access: Manager, id: UUID, form: Move) -> Face:
    """Gives the face to a person, so that it is no stranger any more."""
    return Face.model_validate(
        strangers.name(access.scope(form.gallery, form.existing), id, form.person)
    )


@router.delete("/strangers/{id}", status_code=204, responses=failures(errors.NotFoundError))
def erase_stranger(access: Manager, id: UUID, query: Annotated[Erasure, Query()]) -> None:
    """Erases the face, its crop and its embeddings for good."""
    erasure.erase_stranger(access.service, access.scope(query.gallery), id, query.undo)
