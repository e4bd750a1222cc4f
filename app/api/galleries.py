"""Galleries, their setting and their calibration."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Path, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app import errors
from app.api.access import Admin, Manager, Services
from app.api.bodies import Body
from app.api.common import BODY_ERRORS, GalleryName, Input, Items, Output, failures, reading
from app.backends.calibrator import Calibration
from app.backends.service import Service
from app.gallery import changes, galleries
from app.gallery.edits import editing
from app.gallery.galleries import DEFAULT_STRANGER_RATE, HIGHEST_STRANGER_RATE, LOWEST_STRANGER_RATE
from app.gallery.names import DEFAULT_GALLERY, GALLERY_NAME

router = APIRouter(tags=["galleries"])
Name = Annotated[str, Path(pattern=GALLERY_NAME)]
Rate = Annotated[
    float,
    Field(
        ge=LOWEST_STRANGER_RATE,
        le=HIGHEST_STRANGER_RATE,
        description="The share of strangers that may be named; 0.01 is 1%.",
    ),
]


class Gallery(Output):
    id: UUID
    name: str
    stranger_rate: Rate
    people: int
    faces: int
    model: str | None


class Cut(Output):
    cut: float = Field(description="The score that a name needs.")
    estimated_stranger_rate: float = Field(description="Below the setting by the safety margin.")
    basis: Literal["prior", "mixed", "gallery"] = Field(description="What the cut rests on.")
    evidence: float = Field(description="The weight of the gallery's own faces at the cut, 0 to 1.")
    samples: int
    stale: bool = Field(description="The gallery has changed since; the cut is raised meanwhile.")


class GalleryReport(Gallery):
    calibration: dict[str, Cut] = Field(description="For each backend that can serve it.")


class Setting(Input):
    stranger_rate: Rate


class NewGallery(Input):
    name: GalleryName
    stranger_rate: Rate = DEFAULT_STRANGER_RATE


SETTING, NEW_GALLERY = Body(Setting), Body(NewGallery)


@router.get("/galleries", responses=failures())
def list_galleries(caller: Manager, service: Services) -> Items[Gallery]:
    """Those that the key reaches."""
    with service.database.connect() as connection:
        reached = [g for g in galleries.every(connection) if caller.reaches(g.name)]
    return Items[Gallery].model_validate({"items": reached})


@router.post(
    "/galleries",
    status_code=201,
    responses=failures(errors.ConflictError, *BODY_ERRORS),
    openapi_extra=NEW_GALLERY.openapi,
)
async def create_gallery(caller: Admin, service: Services, request: Request) -> GalleryReport:
    form = await NEW_GALLERY.read(request)

    def create() -> GalleryReport:
        with reading(service, caller, form.name) as (_, gallery):
            if gallery.exists:
                raise errors.ConflictError("A gallery of that name exists. PATCH it instead.")
        return _configure(service, caller.id, form.name, form.stranger_rate)

    return await run_in_threadpool(create)


@router.get("/galleries/{name}", responses=failures(errors.NotFoundError))
def get_gallery(caller: Manager, service: Services, name: Name) -> GalleryReport:
    """Its size, its setting, and the cut that follows from them."""
    with reading(service, caller, name) as (_, gallery):
        if not (gallery.exists or name == DEFAULT_GALLERY or name in caller.galleries):
            raise errors.NotFoundError("There is no such gallery. GET /galleries lists them.")
    return _report(service, gallery)


@router.patch("/galleries/{name}", responses=failures(*BODY_ERRORS), openapi_extra=SETTING.openapi)
async def configure_gallery(
    caller: Manager, service: Services, name: Name, request: Request
) -> GalleryReport:
    """Sets the share of strangers that may be named, making the gallery if need be."""
    name = caller.gallery(name)
    form = await SETTING.read(request)
    return await run_in_threadpool(_configure, service, caller.id, name, form.stranger_rate)


@router.delete("/galleries/{name}", status_code=204, responses=failures(errors.NotFoundError))
def erase_gallery(caller: Admin, service: Services, name: Name) -> None:
    """Erases the gallery and everyone in it for good."""
    with editing(service.database, name, caller.id) as edit:
        changes.erase_gallery(edit)


def _configure(service: Service, actor: str, name: str, rate: float) -> GalleryReport:
    with editing(service.database, name, actor, create=True) as edit:
        changes.set_stranger_rate(edit, rate)
        gallery = galleries.find(edit.connection, name)
    return _report(service, gallery)


def _report(service: Service, gallery: galleries.Gallery) -> GalleryReport:
    cuts = {
        backend.name: _cut(backend.calibrator.current(gallery), gallery.stranger_rate)
        for backend in service.backends_for(gallery)
    }
    return GalleryReport.model_validate(vars(gallery) | {"calibration": cuts})


def _cut(calibration: Calibration, rate: float) -> Cut:
    curve = calibration.curves["identify"]
    evidence = curve.evidence(rate)
    return Cut(
        cut=curve.cut(rate),
        estimated_stranger_rate=curve.likely_rate(curve.cut(rate)),
        basis="gallery" if evidence >= 0.4 else "mixed" if evidence >= 0.05 else "prior",
        evidence=evidence,
        samples=curve.samples,
        stale=calibration.stale,
    )
