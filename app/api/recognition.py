"""Questions about a photo. Nothing here stores or logs it."""

from typing import Literal, Self

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict, Field, model_validator

from app import errors
from app.api import answers
from app.api.access import AnyKey, Caller, Manager, Services
from app.api.answers import Detections, Identification, IdentifiedFace, Verification, seen
from app.api.bodies import Body, File
from app.api.common import BODY_ERRORS, PHOTO_ERRORS, InGallery, Input, Selector, failures
from app.api.faces import PhotoOrEmbedding
from app.backends import identifying
from app.backends.interface import Match, Question
from app.backends.service import Service
from app.gallery.keys import Role
from app.matching.decision import DEFAULT_FIXED_THRESHOLD, Policy, Reason, Verdict
from app.vision.crops import to_jpeg
from app.vision.decoding import decode
from app.vision.pipeline import Sighting

router = APIRouter(tags=["recognition"])


class Probe(PhotoOrEmbedding):
    model_config = ConfigDict(json_schema_extra={"examples": [{"image": "/9j/4AAQSkZJRg=="}]})

    backend: Literal["facenet", "rsc"] | None = Field(None, description="Default: facenet, if on.")
    policy: Policy = Field(
        Policy.CALIBRATED,
        description="`calibrated` holds the gallery's stranger rate. `paper` and `fixed` are for "
        "comparison, and name many more strangers.",
    )
    threshold: float = Field(
        DEFAULT_FIXED_THRESHOLD, ge=-1, le=1, description="The similarity that `fixed` asks for."
    )
    candidates: int = Field(3, ge=1, le=50, description="How many people to rank.")


class Claim(InGallery):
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
    image: File
    face: Selector = None


class Upload(Input):
    image: File


UPLOAD = Body(Upload, files=1)
PROBE, CLAIM, PHOTO = Body(Probe, files=1), Body(Claim, files=2), Body(Photo, files=1)
CONFLICTS = (errors.ModelMismatchError, errors.GalleryTooLargeError)


@router.post(
    "/identify",
    responses=failures(*PHOTO_ERRORS, *CONFLICTS, errors.TooManyFacesError),
    openapi_extra=PROBE.openapi,
)
async def identify(caller: AnyKey, service: Services, request: Request) -> Identification:
    """Names each face in the photo, or says why not."""
    form = await PROBE.read(request)
    return await request.app.state.capacity.run(lambda: _identify(service, caller, form))


@router.post(
    "/verify",
    responses=failures(*PHOTO_ERRORS, *CONFLICTS, errors.NotFoundError, errors.SeveralFacesError),
    openapi_extra=CLAIM.openapi,
)
async def verify(caller: AnyKey, service: Services, request: Request) -> Verification:
    """Whether the photo shows a given person, or the same person as a second photo."""
    form = await CLAIM.read(request)
    return await request.app.state.capacity.run(lambda: _verify(service, caller, form))


@router.post(
    "/detect",
    responses=failures(*PHOTO_ERRORS, errors.TooManyFacesError),
    openapi_extra=PHOTO.openapi,
)
async def detect(caller: AnyKey, service: Services, request: Request) -> Detections:
    """Where the faces are, largest first, and whether each is good enough to use."""
    form = await PHOTO.read(request)
    if form.gallery:
        caller.gallery(form.gallery)
    found = await request.app.state.capacity.run(lambda: service.vision.look(form.image, form.face))
    return Detections(faces=[answers.detected(sighting) for sighting in found])


@router.post(
    "/alignment",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}}
    | failures(*PHOTO_ERRORS, errors.GalleryTooLargeError),
    openapi_extra=PHOTO.openapi,
)
async def show_alignment(caller: Manager, service: Services, request: Request) -> Response:
    """A picture of what the rsc backend makes of the largest face, or the one that `face` picks."""
    form = await PHOTO.read(request)

    def draw() -> bytes:
        gallery = service.open(caller.gallery(form.gallery), "rsc")
        return service.rsc.picture(
            gallery, service.vision.look_for_one(form.image, form.face or "largest")
        )

    return Response(await request.app.state.capacity.run(draw), media_type="image/png")


@router.post(
    "/preview",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}} | failures(*BODY_ERRORS, errors.BadImageError),
    openapi_extra=UPLOAD.openapi,
)
async def preview(caller: AnyKey, request: Request) -> Response:
    """The photo upright, as a JPEG that any browser shows. `Photo-Size` is its full size."""
    form = await UPLOAD.read(request)

    def convert() -> Response:
        photo = decode(form.image)
        size = {"Photo-Size": f"{photo.width}x{photo.height}"}
        return Response(to_jpeg(photo.pixels), headers=size, media_type="image/jpeg")

    return await request.app.state.capacity.run(convert)


def _identify(service: Service, caller: Caller, form: Probe) -> Identification:
    gallery, backend = caller.gallery(form.gallery), form.backend or service.default_backend
    question = Question(form.policy, form.threshold, form.candidates)
    if form.policy is not Policy.CALIBRATED:
        caller.require(Role.MANAGE)  # a lax rule would name anybody, and so list the gallery
        if backend != "facenet":
            raise errors.InvalidInputError("The rsc backend has only the calibrated policy.")
    if form.image is not None:
        sightings = service.vision.look(form.image, form.face)
        matches = identifying.identify(service, gallery, backend, sightings, question)
        faces = [_answer(caller, *pair) for pair in zip(sightings, matches, strict=True)]
    elif backend == "facenet":
        probe = service.facenet.accept(form.embedding or [], form.model or "")
        [match] = identifying.match(service, gallery, backend, [probe], [False], question)
        faces = [_answer(caller, None, match)]
    else:
        raise errors.InvalidInputError("The rsc backend needs `image`, not `embedding`.")
    return Identification(faces=faces, backend=backend, policy=form.policy)


def _answer(caller: Caller, sighting: Sighting | None, match: Match) -> IdentifiedFace:
    match = match.discreet() if caller.role is Role.IDENTIFY else match
    shown = match.candidates
    fields = {"person": match.person, "candidates": shown}
    similarity = {"similarity": shown[0].similarity if shown else None}
    return IdentifiedFace.model_validate(seen(sighting) | vars(match.verdict) | fields | similarity)


def _verify(service: Service, caller: Caller, form: Claim) -> Verification:
    gallery, vision = service.open(caller.gallery(form.gallery), "facenet"), service.vision
    sighting, other = vision.look_for_one(form.image, form.face), None
    probe, flawed = vision.embed(sighting), bool(sighting.flaws)
    if form.other_image is not None:
        other = vision.look_for_one(form.other_image, form.other_face)
        flawed |= bool(other.flaws)
        verdict = identifying.verify(service, gallery, probe, vision.embed(other), flawed)
    else:
        # To an identify-only key, a wrong name and a name that is not there must look the same.
        discreet = caller.role is Role.IDENTIFY
        refusal = Verdict(Reason.POOR_QUALITY if flawed else Reason.BELOW_THRESHOLD)
        try:
            template = identifying.template_of(service, gallery, form.person or "")
            verdict = identifying.verify(service, gallery, probe, template, flawed)
        except errors.NotFoundError:
            if not discreet:
                raise
            verdict = refusal
        if discreet:
            verdict = verdict.discreet() if verdict.named else refusal
    fields = {
        "match": verdict.named,
        "similarity": verdict.score,
        "other": other and seen(other),
        "stranger_rate": gallery.stranger_rate,
    }
    return Verification.model_validate(seen(sighting) | vars(verdict) | fields)
