"""Checking, export and restore."""

import io
from typing import Annotated

from fastapi import Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Admin
from facekeep.api.bodies import Allowance, File
from facekeep.api.common import (
    BODY_ERRORS,
    MAX_ARCHIVE_BYTES,
    GalleryName,
    InGallery,
    Input,
    Items,
    Output,
    failures,
)
from facekeep.api.galleries import Gallery
from facekeep.api.routing import keyed_router
from facekeep.maintenance.check import check
from facekeep.maintenance.export import export, spooled
from facekeep.maintenance.restore import restore

router = keyed_router("maintenance")


class Check(Output):
    faces: int
    wrong: int = Field(description="Thresholds that differed from brute force.")
    repaired: bool


class CheckQuery(InGallery):
    repair: bool = False


class ExportQuery(Input):
    gallery: GalleryName | None = Field(
        None, description="Default: all, with keys and audit trail."
    )


class Restore(Input):
    allowance = Allowance(MAX_ARCHIVE_BYTES, bulk=True)

    archive: File
    replace: bool = Field(
        False, description="Replace galleries of the same names. Their keys stay."
    )


@router.post("/check", name="check", responses=failures(errors.NotFoundError))
def check_thresholds(access: Admin, query: Annotated[CheckQuery, Query()]) -> Check:
    """Compares every threshold with brute force. Its time grows with the square of the faces."""
    return Check.model_validate(check(access.scope(query.gallery), repair=query.repair))


@router.get(
    "/export",
    name="export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/gzip": {}}}} | failures(errors.NotFoundError),
)
def export_archive(access: Admin, query: Annotated[ExportQuery, Query()]) -> StreamingResponse:
    """An archive of one moment. It holds biometric data, and is not encrypted."""
    return StreamingResponse(
        spooled(export(access.service.database, access.caller, query.gallery)),
        media_type="application/gzip",
        headers={"Content-Disposition": 'attachment; filename="facekeep.jsonl.gz"'},
    )


@router.post("/restore", responses=failures(*BODY_ERRORS, errors.ConflictError))
def restore_archive(access: Admin, form: Restore) -> Items[Gallery]:
    """Restores all of an archive or nothing."""
    file = io.BytesIO(form.archive)
    restored = restore(access.service.database, access.caller, file, replace=form.replace)
    return Items[Gallery](items=[Gallery.of(access.service, gallery) for gallery in restored])
