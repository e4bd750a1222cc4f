"""Enrolled faces."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field, model_validator

from facekeep import errors
from facekeep.api.access import Access, Manager
from facekeep.api.bodies import File
from facekeep.api.common import (
    BACKEND_ERRORS,
    BODY_ERRORS,
    ONE_PHOTO,
    PHOTO_ERRORS,
    Box,
    DisplayName,
    Existing,
    InGallery,
    Metadata,
    OnBackend,
    Output,
    Paged,
    PageOf,
    Selector,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.enrolment import enrol, faces
from facekeep.gallery.faces import View
from facekeep.gallery.people import Description
from facekeep.gallery.scope import Scope
from facekeep.maintenance import backends
from facekeep.recognition.inputs import ReadyEmbedding, Upload
from facekeep.vision.quality import Flaw

router = keyed_router("faces")
MISSING = failures(errors.NotFoundError)
Sign = Literal["unlike_person", "look_alike", "poor_quality", "known_stranger"]


class PhotoOrEmbedding(OnBackend):
    allowance = ONE_PHOTO

    image: File | None = Field(None, description="The photo. Needed, unless `embedding` is given.")
    face: Selector = None
    embedding: list[float] | None = Field(
        None, description="The model's numbers, instead of `image`."
    )
    model: str | None = Field(None, description="What made `embedding`, as `GET /me` names it.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.image is None) == (self.embedding is None):
            raise ValueError("send either `image` or `embedding`")
        if self.embedding is not None and not self.model:
            raise ValueError("`embedding` needs the `model` that made it")
        return self

    @property
    def source(self) -> Upload | ReadyEmbedding:
        if self.image is None:
            return ReadyEmbedding(self.embedding or [], self.model or "")
        return Upload(self.image, self.face)


class Enrolment(PhotoOrEmbedding):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"person": "Grace Hopper", "image": "/9j/4AAQSkZJRg=="}]}
    )

    person: str = Field(examples=["Grace Hopper"])
    force: bool = Field(False, description="Enrol a poor face, or one that seems not to be theirs.")
    existing: Existing = False
    display_name: DisplayName = None
    metadata: Metadata = Field(None, description="Fields to set in the person's metadata.")
    reference: str | None = Field(None, description="Your own, for this photo.")


class Face(Output):
    id: UUID
    person: str = Field(examples=["Grace Hopper"])
    display_name: str | None
    reference: str | None
    box: Box | None = Field(description="Null for a face enrolled as an embedding.")
    threshold: float | None = Field(
        description="The paper's h: the highest similarity to anyone else's face. "
        "Null while nobody else is enrolled.",
        examples=[0.41],
    )
    rival_face_id: UUID | None = Field(description="The face that sets `threshold`.")
    rival_person: str | None = Field(description="Null too where that is a known stranger's.")
    rival_display_name: str | None
    model: str | None
    flaws: list[Flaw] = Field(description="Quality faults that `force` overrode.")
    created_at: datetime
    embedding: list[float] | None = Field(
        None, description="Only with `include=embedding`.", exclude_if=lambda value: value is None
    )


class EnrolledFace(Face):
    warnings: list[Sign] = Field(
        description="`known_stranger`: it resembles one, who may cost the person their name. "
        "If it is them, `PATCH /strangers/{rival_face_id}`. "
        "The others name what `force` overrode."
    )


class FaceQuery(OnBackend):
    include: Literal["embedding"] | None = None

    def view(self, access: Access) -> View:
        model = backends.ready_model(access.service, access.scope(self.gallery), self.backend)
        return View(model, bool(self.include))


class FacesQuery(FaceQuery, Paged):
    person: str | None = None


class Move(InGallery):
    person: str = Field(description="Added if new.")
    existing: Existing = False


ENROL_ERRORS = (
    errors.SeveralFacesError, errors.PoorQualityError, errors.LookAlikeError,
    errors.UnlikePersonError, errors.NotFoundError, errors.ConflictError,
)  # fmt: skip
REPEATED: dict[int | str, dict[str, Any]] = {
    200: {"model": EnrolledFace, "description": "The person already has this very face."}
}


@router.post(
    "/faces",
    name="enrol",
    status_code=201,
    responses=REPEATED | failures(*PHOTO_ERRORS, *ENROL_ERRORS),
)
async def enrol_face(access: Manager, form: Enrolment, response: Response) -> EnrolledFace:
    """Adds a face to a person. A new person or gallery is made on the way. Retrying is safe."""
    about: Description = {"merge_metadata": form.metadata or {}}
    if form.display_name:
        about["display_name"] = form.display_name
    enrolment = enrol.Enrolment(
        form.person, form.source, form.force, form.backend, form.reference, about
    )
    done = await admit(access, access.scope(form.gallery, form.existing), enrolment)
    response.status_code = 201 if done.created else 200
    return EnrolledFace.model_validate(vars(done.face) | {"warnings": done.warnings})


async def admit(access: Access, scope: Scope, enrolment: enrol.Enrolment) -> enrol.Enrolled:
    """Gives up its inference thread before it waits for the gallery's lock."""
    prepared = await access.infer(lambda: enrol.prepare(access.service, scope, enrolment))
    return await run_in_threadpool(enrol.admit, prepared)


@router.get("/faces", responses=failures(*BACKEND_ERRORS))
def list_faces(access: Manager, query: Annotated[FacesQuery, Query()]) -> PageOf[Face]:
    """Oldest first."""
    scope = access.scope(query.gallery)
    page = faces.page(scope, query.window, query.person, query.view(access))
    return PageOf[Face].model_validate(page)


@router.get("/faces/{id}", responses=failures(errors.NotFoundError, *BACKEND_ERRORS))
def get_face(access: Manager, id: UUID, query: Annotated[FaceQuery, Query()]) -> Face:
    face = faces.get(access.scope(query.gallery), id, query.view(access))
    return Face.model_validate(face)


@router.get(
    "/faces/{id}/crop",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, **MISSING},
)
def get_crop(access: Manager, id: UUID, query: Annotated[InGallery, Query()]) -> Response:
    """The stored 256×256 picture of the face."""
    return Response(faces.crop(access.scope(query.gallery), id), media_type="image/jpeg")


@router.patch("/faces/{id}", responses=failures(errors.NotFoundError, *BODY_ERRORS))
def move_face(access: Manager, id: UUID, form: Move) -> Face:
    """Gives the face to another person."""
    return Face.model_validate(
        faces.move(access.scope(form.gallery, form.existing), id, form.person)
    )


@router.delete("/faces/{id}", status_code=204, responses=MISSING)
def delete_face(access: Manager, id: UUID, query: Annotated[InGallery, Query()]) -> None:
    """A person goes with their last face, only if nothing but their name is recorded about them."""
    faces.erase(access.scope(query.gallery), id)
