"""Galleries, their setting and their calibration."""

from typing import Annotated, Literal, Self
from uuid import UUID

from fastapi import Depends, Path
from pydantic import AfterValidator, Field, model_validator

from facekeep import errors
from facekeep.api.access import Admin, Manager
from facekeep.api.common import (
    BACKEND_ERRORS,
    BODY_ERRORS,
    Existing,
    GalleryName,
    Input,
    Items,
    Output,
    failures,
)
from facekeep.api.jobs import Job
from facekeep.api.routing import keyed_router
from facekeep.events import pictures, sighting_log
from facekeep.events.sightings import MOST_DAYS
from facekeep.gallery.galleries import Gallery as StoredGallery
from facekeep.gallery.scope import Scope
from facekeep.maintenance import backends, galleries
from facekeep.matching.stranger_rate import (
    DEFAULT_STRANGER_RATE,
    HIGHEST_STRANGER_RATE,
    LOWEST_STRANGER_RATE,
)
from facekeep.names import GALLERY_NAME, BackendName, check_time_zone
from facekeep.recognition import calibration
from facekeep.recognition.service import Service

router = keyed_router("galleries")
Name = Annotated[str, Path(pattern=GALLERY_NAME)]
Rate = Annotated[
    float,
    Field(
        ge=LOWEST_STRANGER_RATE,
        le=HIGHEST_STRANGER_RATE,
        description="The share of strangers that may be named; 0.01 is 1%.",
    ),
]
TimeZone = Annotated[
    str,
    Field(examples=["Europe/Berlin"], description="In which attendance counts its days."),
    AfterValidator(check_time_zone),
]


class Gallery(Output):
    id: UUID
    name: str
    stranger_rate: float
    share_metadata: bool
    keep_sightings_days: int
    keep_unknown_faces: bool
    event_pictures: bool
    require_liveness: bool
    time_zone: str
    people: int
    faces: int
    strangers: int = Field(description="Known strangers. They count as neither people nor faces.")
    backend: str = Field(description="What serves a request that names none.")
    model: str | None

    @classmethod
    def of(cls, service: Service, gallery: StoredGallery, **more: object) -> Self:
        backend = gallery.backend or service.backend().name
        shown = {"backend": backend, "faces": gallery.named_faces}
        return cls.model_validate(vars(gallery) | shown | more)


class Cut(Output):
    cut: float = Field(description="The score that a name needs.")
    floor: float | None = Field(description="The similarity that it needs too. Null for `rsc`.")
    prior: Literal["measured", "cautious"] = Field(
        description="`cautious`: these weights have no prior, so cut and floor are raised."
    )
    estimated_stranger_rate: float = Field(description="Below the setting by the safety margin.")
    basis: Literal["prior", "mixed", "gallery"] = Field(description="What the cut rests on.")
    evidence: float = Field(description="The weight of the gallery's own faces at the cut, 0 to 1.")
    samples: int
    stale: bool = Field(description="The gallery has changed since; the cut is raised meanwhile.")


class GalleryReport(Gallery):
    calibration: dict[str, Cut] = Field(description="For each backend that it is ready for.")
    move: Job | None = Field(description="The job that is taking it to another backend.")
    fault: str | None = Field(description="Why nobody in it can be named at present.")


class Setting(Input):
    stranger_rate: Rate | None = None
    share_metadata: bool | None = Field(
        None, description="Whether an identify-only key gets the metadata of the person it matches."
    )
    backend: BackendName | None = Field(
        None, description="Moves it there in the background. Needs an admin key."
    )

    keep_sightings_days: int | None = Field(
        None, ge=0, le=MOST_DAYS, description="0 switches the log off, and erases it."
    )
    keep_unknown_faces: bool | None = Field(
        None, description="With the log: also a crop and embedding of each unknown visitor."
    )
    event_pictures: bool | None = Field(
        None, description="Gives each visit's events a picture, which is kept for a day."
    )
    require_liveness: bool | None = Field(
        None, description="Every face is checked for liveness, on every route."
    )
    time_zone: TimeZone | None = None
    existing: Existing = False

    @model_validator(mode="after")
    def _something(self) -> Self:
        if not self.model_dump(exclude_none=True, exclude={"existing"}):
            raise ValueError("send a setting, such as `stranger_rate` or `backend`")
        return self


class NewGallery(Input):
    name: GalleryName
    stranger_rate: Rate = DEFAULT_STRANGER_RATE
    backend: BackendName | None = Field(None, description="Default: the first that is on.")
    keep_sightings_days: int = Field(0, ge=0, le=MOST_DAYS)
    event_pictures: bool = False
    require_liveness: bool = False
    time_zone: TimeZone | None = None


async def _named(access: Manager, name: Name) -> Scope:
    return access.scope(name)


Named = Annotated[Scope, Depends(_named)]


@router.get("/galleries", responses=failures())
def list_galleries(access: Manager) -> Items[Gallery]:
    """Those that the key reaches."""
    reached = galleries.reached(access.service.database, access.caller)
    return Items[Gallery](items=[Gallery.of(access.service, gallery) for gallery in reached])


@router.post(
    "/galleries",
    status_code=201,
    responses=failures(errors.ConflictError, errors.BackendOffError, *BODY_ERRORS),
)
def create_gallery(access: Admin, form: NewGallery) -> GalleryReport:
    scope = access.scope(form.name)
    galleries.create(scope, form.stranger_rate, access.service.backend(form.backend).name)
    if form.keep_sightings_days:
        sighting_log.configure(scope, form.keep_sightings_days, None)
    if form.event_pictures:
        pictures.configure(scope, True)
    if form.require_liveness:
        galleries.require_liveness(scope, True)
    if form.time_zone:
        galleries.set_time_zone(scope, form.time_zone)
    return _report(access.service, scope)


@router.get("/galleries/{name}", responses=failures(errors.NotFoundError))
def get_gallery(access: Manager, scope: Named) -> GalleryReport:
    """Its size, its settings, and the cut that follows from them."""
    return _report(access.service, scope)


@router.patch(
    "/galleries/{name}",
    responses=failures(errors.ConflictError, errors.NotFoundError, *BACKEND_ERRORS, *BODY_ERRORS),
)
def configure_gallery(access: Manager, scope: Named, form: Setting) -> GalleryReport:
    """Changes the settings that are sent. Makes it if need be."""
    scope = access.scope(scope.gallery, form.existing)
    if form.backend:  # first, so that a refused move erases no log
        backends.choose(access.service, scope, form.backend)
    if form.keep_sightings_days is not None or form.keep_unknown_faces is not None:
        sighting_log.configure(scope, form.keep_sightings_days, form.keep_unknown_faces)
    if form.event_pictures is not None:
        pictures.configure(scope, form.event_pictures)
    if form.require_liveness is not None:
        galleries.require_liveness(scope, form.require_liveness)
    if form.time_zone:
        galleries.set_time_zone(scope, form.time_zone)
    if form.share_metadata is not None:
        galleries.share_metadata(scope, form.share_metadata)
    if form.stranger_rate:
        galleries.set_stranger_rate(scope, form.stranger_rate)
    return _report(access.service, scope)


@router.delete("/galleries/{name}", status_code=204, responses=failures(errors.NotFoundError))
def erase_gallery(access: Admin, scope: Named) -> None:
    """Erases the gallery and everyone in it for good."""
    galleries.erase(scope)


def _report(service: Service, scope: Scope) -> GalleryReport:
    move, gallery = backends.moving(scope), scope.known()
    cuts = calibration.cuts(service, gallery)
    job, fault = move and Job.of(move), backends.fault(service, gallery)
    return GalleryReport.of(service, gallery, calibration=cuts, move=job, fault=fault)
