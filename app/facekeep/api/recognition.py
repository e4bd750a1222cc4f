"""Questions about a photo. Only `/identify` may leave a sighting, and only if its gallery asks."""

from typing import Self

from fastapi import Response
from pydantic import ConfigDict, Field, model_validator

from facekeep import errors
from facekeep.api import answers
from facekeep.api.access import AnyKey, Manager
from facekeep.api.answers import Detections, Identification, Verification, seen
from facekeep.api.bodies import File
from facekeep.api.common import (
    BODY_ERRORS,
    ONE_PHOTO,
    PHOTO_ERRORS,
    TWO_PHOTOS,
    AtCamera,
    InGallery,
    Input,
    Judged,
    OnBackend,
    Selector,
    failures,
)
from facekeep.api.faces import PhotoOrEmbedding
from facekeep.api.routing import keyed_router
from facekeep.events.visit_reporter import Recording, VisitReporter
from facekeep.matching.decision import Policy
from facekeep.recognition import identify, photos, verify
from facekeep.recognition.backends.interface import MatchOptions
from facekeep.recognition.inputs import Upload
from facekeep.vision.observations import Choice

router = keyed_router("recognition")


class Probe(PhotoOrEmbedding, AtCamera):
    model_config = ConfigDict(json_schema_extra={"examples": [{"image": "/9j/4AAQSkZJRg=="}]})

    policy: Policy = Field(
        Policy.CALIBRATED,
        description="`calibrated` holds the gallery's stranger rate. `paper` and `fixed` are for "
        "comparison, and name many more strangers.",
    )
    threshold: float | None = Field(
        None, ge=-1, le=1, description="The similarity that `fixed` asks for. Default: the model's."
    )
    candidates: int = Field(3, ge=1, le=50, description="How many people to rank.")


class Claim(OnBackend, Judged):
    allowance = TWO_PHOTOS

    image: File
    face: Selector = None
    person: str | None = Field(None, description="The person to compare with, or…")
    other_image: File | None = Field(None, description="…a second photo.")
    other_face: Selector = None

    @model_validator(mode="after")
    def _one_claim(self) -> Self:
        if (self.person is None) == (self.other_image is None):
            raise ValueError("send either `person` or `other_image`")
        return self


class Photo(InGallery):
    allowance = ONE_PHOTO

    image: File
    face: Selector = None


class Detect(Photo, OnBackend):
    allowance = ONE_PHOTO


class PhotoFile(Input):
    allowance = ONE_PHOTO

    image: File


@router.post(
    "/identify",
    name="identify",
    responses=failures(*PHOTO_ERRORS, errors.NotFoundError, errors.TooManyFacesError),
)
async def identify_faces(access: AnyKey, form: Probe) -> Identification:
    """Names each face in the photo, or says why not."""
    scope, source = access.scope(form.gallery), form.source
    options = MatchOptions(form.policy, form.threshold, form.candidates)
    identifier = identify.Identifier(
        access.service, scope, options, form.backend, liveness=form.liveness, camera=form.camera
    )
    reporter = VisitReporter(access.recorder, identifier, form.camera, form.sighting)

    def work() -> tuple[identify.Identification, Recording | None]:
        if isinstance(source, Upload):
            found = identifier.in_photo(source.data, Choice(source.selector))
            return found, reporter.of_photo(found, source.data)
        return (found := identifier.by_embedding(source)), reporter.of_embedding(found)

    found, recording = await access.infer(work)
    await access.record(scope, recording)
    observations = found.analysis.observations if found.analysis else [None]
    faces = [answers.identified(*pair) for pair in zip(observations, found.matches, strict=True)]
    return Identification(faces=faces, backend=found.backend.name, policy=form.policy)


@router.post(
    "/verify",
    name="verify",
    responses=failures(
        *PHOTO_ERRORS, errors.NotFoundError, errors.SeveralFacesError, errors.TooManyFacesError
    ),
)
async def verify_claim(access: AnyKey, form: Claim) -> Verification:
    """Whether any face in the photo is a given person, or its one face that of a second photo."""
    scope, photo = access.scope(form.gallery), Upload(form.image, form.face)

    def work() -> verify.Verification:
        verifier = verify.Verifier(access.service, scope, form.backend, judged=form.liveness)
        if form.other_image is None:
            return verifier.person(photo, form.person or "")
        return verifier.two_photos(photo, Upload(form.other_image, form.other_face))

    result = await access.infer(work)
    fields = {
        "backend": result.backend,
        "match": result.verdict.named,
        "similarity": result.verdict.score,
        "other": result.other and seen(result.other),
        "stranger_rate": result.stranger_rate,
        **answers.labelled(result.label),
    }
    return Verification.model_validate(
        seen(result.observation) | answers.decided(result.verdict) | fields
    )


@router.post("/detect", responses=failures(*PHOTO_ERRORS, errors.TooManyFacesError))
async def detect(access: AnyKey, form: Detect) -> Detections:
    """Where the faces are, largest first, and whether each is good enough to use."""
    service, scope, choice = access.service, access.scope_if_any(form.gallery), Choice(form.face)
    analysis = await access.infer(
        lambda: photos.detect(service, scope, form.image, choice, form.backend)
    )
    return Detections(faces=[answers.detected(face) for face in analysis.observations])


@router.post(
    "/alignment",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}} | failures(*PHOTO_ERRORS),
)
async def show_alignment(access: Manager, form: Photo) -> Response:
    """A picture of what the rsc backend makes of the largest face, or the one that `face` picks."""
    scope, photo = access.scope(form.gallery), Upload(form.image, form.face)
    png = await access.infer(lambda: photos.alignment_picture(access.service, scope, photo))
    return Response(png, media_type="image/png")


@router.post(
    "/preview",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}} | failures(*BODY_ERRORS, errors.BadImageError),
)
async def preview(access: AnyKey, form: PhotoFile) -> Response:
    """The photo upright, as a JPEG that any browser shows. `Photo-Size` is its full size."""
    shown = await access.infer(lambda: photos.preview(form.image))
    size = {"Photo-Size": f"{shown.width}x{shown.height}"}
    return Response(shown.jpeg, headers=size, media_type="image/jpeg")
