"""The log of sightings, and the inbox of unknown visitors."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Manager
from facekeep.api.common import (
    BACKEND_ERRORS,
    BODY_ERRORS,
    Camera,
    Existing,
    InGallery,
    Items,
    Moment,
    Output,
    Paged,
    PageOf,
    failures,
)
from facekeep.api.faces import ENROL_ERRORS, EnrolledFace
from facekeep.api.routing import keyed_router
from facekeep.events import inbox, sighting_export, sighting_log, sighting_search
from facekeep.matching.decision import Outcome

router = keyed_router("sightings")
MISSING = failures(errors.NotFoundError)
CHANGE = (errors.NotFoundError, errors.ConflictError, *BODY_ERRORS)
GalleryQuery = Annotated[InGallery, Query()]


class Sighting(Output):
    id: UUID
    outcome: Outcome
    person: str | None = Field(description="Null unless `outcome` is `named`.")
    display_name: str | None
    at: datetime = Field(description="When the visit began.")
    until: datetime = Field(description="When they were last seen in it.")
    camera: str | None
    key: str = Field(description="The id of the key that asked; `admin` for the admin key.")
    key_label: str | None
    confidence: float | None = Field(description="Of the name. Null where an operator gave it.")
    reason: str | None = Field(
        description="Why there is no name: as `/identify`'s, or `corrected`. "
        "`manual` marks a check-in by hand."
    )
    has_crop: bool


class Visitor(Output):
    sightings: list[Sighting] = Field(description="Newest first. Each has a crop.")


class Search(InGallery):
    person: str | None = None
    unknown: bool = Field(False, description="Only those without a name.")
    outcome: Outcome | None = None
    camera: Camera = Field(
        None, description="Or the key's label, where no camera was named. Case does not count."
    )
    since: Moment | None = Field(None, description="UTC, unless it says otherwise.")
    before: Moment | None = None

    @property
    def search(self) -> sighting_search.Search:
        return sighting_search.Search(
            self.person, self.unknown, self.camera, self.since, self.before, self.outcome
        )


class PagedSearch(Search, Paged):
    pass


class AsSeen(InGallery):
    was: str | None = Field(
        None, description="Do it only if the sighting still has this name. Empty: still has none."
    )


class Correction(AsSeen):
    person: str | None = Field(description="Who it really was; null for nobody enrolled.")


class Chosen(InGallery):
    sighting_ids: list[UUID] = Field(min_length=1, max_length=inbox.LATEST)


class Naming(Chosen):
    person: str = Field(description="Added if new.")
    force: bool = Field(False, description="As for `POST /faces`.")
    existing: Existing = False


@router.get("/sightings", responses=MISSING)
def list_sightings(access: Manager, query: Annotated[PagedSearch, Query()]) -> PageOf[Sighting]:
    """Newest first. Empty unless the gallery's `keep_sightings_days` is set."""
    page = sighting_log.page(access.scope(query.gallery), query.search, query.window)
    return PageOf[Sighting].model_validate(page)


@router.get(
    "/sightings/export",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}, **MISSING},
)
def export_sightings(access: Manager, query: Annotated[Search, Query()]) -> Response:
    """The same as CSV, with times in UTC."""
    lines = sighting_export.as_csv(access.scope(query.gallery), query.search)
    headers = {"Content-Disposition": 'attachment; filename="sightings.csv"'}
    return StreamingResponse(lines, headers=headers, media_type="text/csv")


@router.get(
    "/sightings/{id}/crop",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, **MISSING},
)
def get_sighting_crop(access: Manager, id: UUID, query: GalleryQuery) -> Response:
    """An unknown visitor's face, in a gallery with `keep_unknown_faces`."""
    return Response(sighting_log.crop(access.scope(query.gallery), id), media_type="image/jpeg")


@router.patch("/sightings/{id}", responses=failures(*CHANGE))
def correct_sighting(access: Manager, id: UUID, form: Correction) -> Sighting:
    """Changes the log alone: no face is enrolled or moved."""
    [corrected] = sighting_log.correct(access.scope(form.gallery), [id], form.person, was=form.was)
    return Sighting.model_validate(corrected)


@router.delete(
    "/sightings/{id}",
    status_code=204,
    responses=failures(errors.NotFoundError, errors.ConflictError),
)
def forget_sighting(access: Manager, id: UUID, query: Annotated[AsSeen, Query()]) -> None:
    sighting_log.forget(access.scope(query.gallery), [id], query.was)


@router.get("/visitors", responses=MISSING)
def list_visitors(access: Manager, query: GalleryQuery) -> Items[Visitor]:
    """The latest 2,000 unknown faces, sorted into people. Those who came most often are first.

    Visitors who have since been enrolled, or kept as known strangers, are left out.
    """
    groups = inbox.visitors(access.service, access.scope(query.gallery))
    return Items[Visitor].model_validate({"items": [{"sightings": own} for own in groups]})


@router.post(
    "/visitors/name",
    responses=failures(*CHANGE, *BACKEND_ERRORS, *ENROL_ERRORS, errors.NoFaceError),
)
def name_visitor(access: Manager, form: Naming) -> EnrolledFace:
    """Enrols up to five different views of them, and gives the sightings that name."""
    scope = access.scope(form.gallery, form.existing)
    done = inbox.name(access.service, scope, form.sighting_ids, form.person, form.force)
    return EnrolledFace.of(done)


@router.post(
    "/visitors/stranger",
    status_code=204,
    responses=failures(*CHANGE, *BACKEND_ERRORS, errors.NoFaceError),
)
def mark_visitor(access: Manager, form: Chosen) -> None:
    """Keeps up to three of their faces as known strangers. They come to the inbox no more."""
    inbox.mark_stranger(access.service, access.scope(form.gallery), form.sighting_ids)


@router.post("/visitors/forget", status_code=204, responses=failures(*CHANGE))
def forget_visitor(access: Manager, form: Chosen) -> None:
    """Erases the sightings and their faces, unless one of them has been named meanwhile."""
    sighting_log.forget(access.scope(form.gallery), form.sighting_ids, was="")
