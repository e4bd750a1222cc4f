"""Enrolled faces."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field, model_validator

from app import errors
from app.api.access import Manager, Services
from app.api.bodies import Body, File
from app.api.common import (
    BODY_ERRORS,
    PHOTO_ERRORS,
    Box,
    InGallery,
    Output,
    Paged,
    PageOf,
    Selector,
    failures,
    reading,
)
from app.backends import enrolling
from app.gallery import changes, faces
from app.gallery.edits import editing
from app.vision.quality import Flaw

router = APIRouter(tags=["faces"])
MISSING = failures(errors.NotFoundError)


class PhotoOrEmbedding(InGallery):
    image: File | None = Field(None, description="The photo. Needed, unless `embedding` is given.")
    face: Selector = None
    embedding: list[float] | None = Field(None, description="512 numbers, instead of `image`.")
    model: str | None = Field(None, description="What made `embedding`, as `GET /me` names it.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.image is None) == (self.embedding is None):
            raise ValueError("send either `image` or `embedding`")
        if self.embedding is not None and not self.model:
            raise ValueError("`embedding` needs the `model` that made it")
        return self


class Enrolment(PhotoOrEmbedding):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"person": "Grace Hopper", "image": "/9j/4AAQSkZJRg=="}]}
    )

    person: str = Field(examples=["Grace Hopper"])
    force: bool = Field(False, description="Enrol a poor face, or one that looks like another's.")


class Face(Output):
    id: UUID
    person: str = Field(examples=["Grace Hopper"])
    box: Box | None = Field(description="Null for a face enrolled as an embedding.")
    threshold: float | None = Field(
        description="The paper's h: the highest similarity to anyone else's face. "
        "Null while nobody else is enrolled.",
        examples=[0.41],
    )
    rival_face_id: UUID | None = Field(description="The face that sets `threshold`.")
    rival_person: str | None
    model: str | None
    flaws: list[Flaw] = Field(description="Quality faults that `force` overrode.")
    created_at: datetime
    embedding: list[float] | None = Field(
        None, description="Only with `include=embedding`.", exclude_if=lambda value: value is None
    )


class EnrolledFace(Face):
    warnings: list[Literal["unlike_person", "look_alike", "poor_quality"]] = Field(
        description="`unlike_person`: it does not resemble their other faces, so check the name. "
        "The others name what `force` overrode."
    )


class FaceQuery(InGallery):
    include: Literal["embedding"] | None = None


class FacesQuery(FaceQuery, Paged):
    person: str | None = None


class Move(InGallery):
    person: str = Field(description="Added if new.")


ENROLMENT, MOVE = Body(Enrolment, files=1), Body(Move)
ENROL_ERRORS = (
    errors.SeveralFacesError, errors.PoorQualityError, errors.LookAlikeError,
    errors.ModelMismatchError,
)  # fmt: skip
REPEATED: dict[int | str, dict[str, Any]] = {
    200: {"model": EnrolledFace, "description": "The person already has this very face."}
}


@router.post(
    "/faces",
    status_code=201,
    responses=REPEATED | failures(*PHOTO_ERRORS, *ENROL_ERRORS),
    openapi_extra=ENROLMENT.openapi,
)
async def enrol(
    caller: Manager, service: Services, request: Request, response: Response
) -> EnrolledFace:
    """Adds a face to a person. A new person or gallery is made on the way. Retrying is safe."""
    form = await ENROLMENT.read(request)
    gallery, image = caller.gallery(form.gallery), form.image
    if image is None:
        new = enrolling.from_embedding(service, form.embedding or [], form.model or "", form.person)
    else:
        new = await request.app.state.capacity.run(
            lambda: enrolling.from_photo(service, image, form.person, form.face, form.force)
        )
    done = await run_in_threadpool(enrolling.enrol, service, gallery, caller.id, new, form.force)
    response.status_code = 201 if done.created else 200
    signs = {
        "unlike_person": done.screening.unlike_own,
        "look_alike": done.screening.look_alike,
        "poor_quality": done.face.flaws,
    }
    warnings = [warning for warning, present in signs.items() if present]
    return EnrolledFace.model_validate(vars(done.face) | {"warnings": warnings})


@router.get("/faces", responses=failures())
def list_faces(
    caller: Manager, service: Services, query: Annotated[FacesQuery, Query()]
) -> PageOf[Face]:
    """Oldest first."""
    with reading(service, caller, query.gallery) as (connection, gallery):
        chosen = faces.query(gallery.id, query.person, embedding=bool(query.include))
        return PageOf[Face].model_validate(faces.page(connection, chosen, query.window))


@router.get("/faces/{id}", responses=MISSING)
def get_face(
    caller: Manager, service: Services, id: UUID, query: Annotated[FaceQuery, Query()]
) -> Face:
    with reading(service, caller, query.gallery) as (connection, gallery):
        return Face.model_validate(
            faces.get(connection, gallery.id, id, embedding=bool(query.include))
        )


@router.get(
    "/faces/{id}/crop",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, **MISSING},
)
def get_crop(
    caller: Manager, service: Services, id: UUID, query: Annotated[InGallery, Query()]
) -> Response:
    """The stored 256×256 picture of the face."""
    with reading(service, caller, query.gallery) as (connection, gallery):
        return Response(faces.crop(connection, gallery.id, id), media_type="image/jpeg")


@router.patch(
    "/faces/{id}",
    responses=failures(errors.NotFoundError, *BODY_ERRORS),
    openapi_extra=MOVE.openapi,
)
async def move_face(caller: Manager, service: Services, id: UUID, request: Request) -> Face:
    """Gives the face to another person."""
    form = await MOVE.read(request)

    def move() -> Face:
        with editing(service.database, caller.gallery(form.gallery), caller.id) as edit:
            changes.move_face(edit, id, form.person)
            return Face.model_validate(faces.get(edit.connection, edit.gallery.id, id))

    return await run_in_threadpool(move)


@router.delete("/faces/{id}", status_code=204, responses=MISSING)
def delete_face(
    caller: Manager, service: Services, id: UUID, query: Annotated[InGallery, Query()]
) -> None:
    """A person goes with their last face, unless they have metadata."""
    with editing(service.database, caller.gallery(query.gallery), caller.id) as edit:
        changes.delete_face(edit, id)
