"""Enrolled faces."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from io import BytesIO
from typing import Annotated, Any, ClassVar, Literal, Self
from uuid import UUID

from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field, model_validator

from facekeep import errors
from facekeep.api.access import Access, Manager, when_prepared
from facekeep.api.answers import Live, live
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
    Judged,
    Metadata,
    OnBackend,
    Output,
    Paged,
    PageOf,
    Selector,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.enrolment import clips, enrol, faces
from facekeep.enrolment.clips import Who
from facekeep.gallery.faces import View
from facekeep.gallery.people import Description
from facekeep.gallery.scope import Scope
from facekeep.maintenance import backends
from facekeep.recognition.inputs import ReadyEmbedding, Upload
from facekeep.recognition.workers import Workload
from facekeep.video.frames import open_clip
from facekeep.vision.quality import Flaw

router = keyed_router("faces")
MISSING = failures(errors.NotFoundError)
Sign = Literal["unlike_person", "look_alike", "poor_quality", "known_stranger", "other_reference"]


class PhotoOrEmbedding(OnBackend):
    allowance = ONE_PHOTO
    sources: ClassVar[tuple[str, ...]] = ("image", "embedding")

    image: File | None = Field(None, description="The photo. Needed, unless `embedding` is given.")
    face: Selector = None
    embedding: list[float] | None = Field(
        None, description="The model's numbers, instead of `image`."
    )
    model: str | None = Field(None, description="What made `embedding`, as `GET /me` names it.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(getattr(self, name) is not None for name in self.sources) != 1:
            raise ValueError(f"send either {' or '.join(f'`{name}`' for name in self.sources)}")
        if self.embedding is not None and not self.model:
            raise ValueError("`embedding` needs the `model` that made it")
        return self

    @property
    def source(self) -> Upload | ReadyEmbedding:
        if self.image is None:
            return ReadyEmbedding(self.embedding or [], self.model or "")
        return Upload(self.image, self.face)


class Enrolment(PhotoOrEmbedding, Judged):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"person": "Grace Hopper", "image": "/9j/4AAQSkZJRg=="}]}
    )

    sources = ("image", "video", "embedding")

    person: str = Field(examples=["Grace Hopper"])
    video: File | None = Field(
        None, description="A clip, instead of `image`. Up to five different views are enrolled."
    )
    at: float | None = Field(
        None, ge=0, le=1e6, description="If `video` shows several people: when this one is in view."
    )
    force: bool = Field(False, description="Enrol a poor face, or one that seems not to be theirs.")
    existing: Existing = False
    display_name: DisplayName = None
    metadata: Metadata = Field(None, description="Fields to set in the person's metadata.")
    reference: str | None = Field(
        None, description="Your own id for this photo. `GET /faces` finds it by that."
    )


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
    flaws: list[Flaw] = Field(description="A turned view's, or those that `force` overrode.")
    created_at: datetime
    embedding: list[float] | None = Field(
        None, description="Only with `include=embedding`.", exclude_if=lambda value: value is None
    )


class EnrolledFace(Face, Live):
    warnings: list[Sign] = Field(
        description="`known_stranger`: it resembles one, who may cost the person their name. "
        "If it is them, `PATCH /strangers/{rival_face_id}`. "
        "`other_reference`: the person had this photo already, under the `reference` given here. "
        "`PATCH /faces/{id}` changes it. "
        "The others name what `force` overrode."
    )
    further_face_ids: list[UUID] = Field(description="The other views of a clip or of a visitor.")

    @classmethod
    def of(cls, done: enrol.Enrolled) -> Self:
        more = {"warnings": done.warnings, "further_face_ids": done.further}
        return cls.model_validate(vars(done.face) | more | live(done.liveness))


class FaceQuery(OnBackend):
    include: Literal["embedding"] | None = None

    def view(self, access: Access) -> View:
        model = backends.ready_model(access.service, access.scope(self.gallery), self.backend)
        return View(model, bool(self.include))


class FacesQuery(FaceQuery, Paged):
    person: str | None = None
    reference: str | None = Field(None, description="Only those with exactly this one.")


class FaceChange(InGallery):
    person: str | None = Field(None, description="Gets the face. Added if new.")
    reference: str | None = Field(None, description="Null removes it.")
    existing: Existing = False

    @model_validator(mode="after")
    def _something(self) -> Self:
        if self.person is None and "reference" not in self.model_fields_set:
            raise ValueError("send `person` or `reference`")
        return self


ENROL_ERRORS = (
    errors.SeveralFacesError, errors.PoorQualityError, errors.LookAlikeError,
    errors.UnlikePersonError, errors.NotFoundError, errors.ConflictError, errors.NotLiveError,
)  # fmt: skip
REPEATED: dict[int | str, dict[str, Any]] = {
    200: {"model": EnrolledFace, "description": "The person already has this very face."}
}


@router.post(
    "/faces",
    name="enrol",
    status_code=201,
    responses=REPEATED
    | failures(*PHOTO_ERRORS, *ENROL_ERRORS, errors.BadVideoError, errors.TooManyFacesError),
)
async def enrol_face(access: Manager, form: Enrolment, response: Response) -> EnrolledFace:
    """Adds a face to a person. A new person or gallery is made on the way. Retrying is safe."""
    about: Description = {"merge_metadata": form.metadata or {}}
    if form.display_name:
        about["display_name"] = form.display_name
    scope = access.scope(form.gallery, form.existing)
    enrolment = enrol.Enrolment(
        form.person, None, form.force, form.backend, form.reference, about, form.liveness
    )
    if form.video is not None:
        done = await _admit_clip(access, scope, form.video, Who(form.face, form.at), enrolment)
    elif form.at is not None:
        raise errors.InvalidInputError("`at` goes only with `video`.")
    else:
        done = await admit(access, scope, replace(enrolment, source=form.source))
    response.status_code = 201 if done.created else 200
    return EnrolledFace.of(done)


async def admit(access: Access, scope: Scope, enrolment: enrol.Enrolment) -> enrol.Enrolled:
    """Gives up its inference thread before it waits for the gallery's lock."""
    prepared = await access.infer(lambda: enrol.prepare(access.service, scope, enrolment))
    return await run_in_threadpool(enrol.admit, prepared)


async def _admit_clip(
    access: Access, scope: Scope, video: bytes, who: Who, enrolment: enrol.Enrolment
) -> enrol.Enrolled:
    service, workload = access.service, Workload()
    work = partial(clips.prepare, service, scope, who=who, enrolment=enrolment, workload=workload)
    access.capacity.long.check()
    # Here, since the threads of a network keep the priority of whoever loads it.
    await when_prepared(lambda: run_in_threadpool(clips.load, service, scope, enrolment.backend))
    first, *further = await when_prepared(
        lambda: access.capacity.long.run(
            access.request, lambda: work(open_clip(BytesIO(video))), workload
        )
    )
    return await run_in_threadpool(enrol.admit_views, first, further)


@router.get("/faces", responses=failures(*BACKEND_ERRORS))
def list_faces(access: Manager, query: Annotated[FacesQuery, Query()]) -> PageOf[Face]:
    """Oldest first."""
    scope = access.scope(query.gallery)
    page = faces.page(scope, query.window, query.person, query.view(access), query.reference)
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
def move_face(access: Manager, id: UUID, form: FaceChange) -> Face:
    """Gives the face to another person, or changes its reference."""
    reference = (form.reference or "") if "reference" in form.model_fields_set else None
    scope = access.scope(form.gallery, form.existing)
    return Face.model_validate(faces.change(scope, id, form.person, reference))


@router.delete("/faces/{id}", status_code=204, responses=MISSING)
def delete_face(access: Manager, id: UUID, query: Annotated[InGallery, Query()]) -> None:
    """A person goes with their last face, only if nothing but their name is recorded about them."""
    faces.erase(access.scope(query.gallery), id)
