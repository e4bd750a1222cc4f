"""Galleries, their setting and their calibration."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import Depends, Path
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Admin, Manager
from facekeep.api.common import BODY_ERRORS, GalleryName, Input, Items, Output, failures
from facekeep.api.routing import keyed_router
from facekeep.gallery.galleries import (
    DEFAULT_STRANGER_RATE,
    HIGHEST_STRANGER_RATE,
    LOWEST_STRANGER_RATE,
)
from facekeep.gallery.galleries import Gallery as StoredGallery
from facekeep.names import GALLERY_NAME
from facekeep.service import Service
from facekeep.workflows import galleries, review
from facekeep.workflows.scope import Scope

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


async def _named(access: Manager, name: Name) -> Scope:
    return access.scope(name)


Named = Annotated[Scope, Depends(_named)]


@router.get("/galleries", responses=failures())
def list_galleries(access: Manager) -> Items[Gallery]:
    """Those that the key reaches."""
    reached = galleries.reached(access.service.database, access.caller)
    return Items[Gallery].model_validate({"items": reached})


@router.post("/galleries", status_code=201, responses=failures(errors.ConflictError, *BODY_ERRORS))
def create_gallery(access: Admin, form: NewGallery) -> GalleryReport:
    return _report(access.service, galleries.create(access.scope(form.name), form.stranger_rate))


@router.get("/galleries/{name}", responses=failures(errors.NotFoundError))
def get_gallery(access: Manager, scope: Named) -> GalleryReport:
    """Its size, its setting, and the cut that follows from them."""
    return _report(access.service, galleries.get(scope))


@router.patch("/galleries/{name}", responses=failures(*BODY_ERRORS))
def configure_gallery(access: Manager, scope: Named, form: Setting) -> GalleryReport:
    """Sets the share of strangers that may be named, making the gallery if need be."""
    return _report(access.service, galleries.set_stranger_rate(scope, form.stranger_rate))


@router.delete("/galleries/{name}", status_code=204, responses=failures(errors.NotFoundError))
def erase_gallery(access: Admin, scope: Named) -> None:
    """Erases the gallery and everyone in it for good."""
    galleries.erase(scope)


def _report(service: Service, gallery: StoredGallery) -> GalleryReport:
    cuts = review.cuts(service, gallery)
    return GalleryReport.model_validate(vars(gallery) | {"calibration": cuts})
