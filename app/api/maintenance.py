"""Review, checking, export and restore."""

import io
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field

from app import errors
from app.api.access import Admin, Manager, Services
from app.api.bodies import Body, File
from app.api.common import (
    BODY_ERRORS,
    MAX_ARCHIVE_BYTES,
    GalleryName,
    InGallery,
    Input,
    Items,
    Output,
    failures,
    reading,
)
from app.api.galleries import Gallery
from app.backends import health
from app.gallery import archive, checking, restore, review

router = APIRouter(tags=["maintenance"])


class Finding(Output):
    kind: Literal["duplicate", "mislabelled"] = Field(
        description="`duplicate`: merge the two people. `mislabelled`: move the face to the other."
    )
    person: str
    face_id: UUID
    other_person: str
    other_face_id: UUID
    similarity: float


class Scores(Output):
    strangers: list[float] = Field(description="Enrolled faces, with their person left out.")
    genuine: list[float] = Field(description="Enrolled faces, against their person's others.")


class Check(Output):
    faces: int
    wrong: int = Field(description="Thresholds that differed from brute force.")
    repaired: bool


class ReviewQuery(InGallery):
    limit: int = Field(100, ge=1, le=1000)


class CheckQuery(InGallery):
    repair: bool = False


class ExportQuery(Input):
    gallery: GalleryName | None = Field(
        None, description="Default: all, with keys and audit trail."
    )


class Restore(Input):
    archive: File


RESTORE = Body(Restore, files=1, file_bytes=MAX_ARCHIVE_BYTES)


@router.get("/review", responses=failures())
def list_findings(
    caller: Manager, service: Services, query: Annotated[ReviewQuery, Query()]
) -> Items[Finding]:
    """People likely enrolled under two names, and faces likely under a wrong one."""
    with reading(service, caller, query.gallery) as (connection, gallery):
        found = review.findings(connection, gallery.id, query.limit)
    return Items[Finding].model_validate({"items": found})


@router.get("/scores", responses=failures(errors.ModelMismatchError, errors.BackendOffError))
def sample_scores(
    caller: Manager, service: Services, query: Annotated[InGallery, Query()]
) -> Scores:
    """Up to 1,000 of each kind, on the scale of the facenet backend's cut."""
    gallery = service.open(caller.gallery(query.gallery), "facenet")
    strangers, genuine = health.sample_scores(service, gallery)
    return Scores(strangers=strangers.round(4).tolist(), genuine=genuine.round(4).tolist())


@router.post("/check", responses=failures(errors.NotFoundError))
def check(caller: Admin, service: Services, query: Annotated[CheckQuery, Query()]) -> Check:
    """Compares every threshold with brute force. Its time grows with the square of the faces."""
    name = caller.gallery(query.gallery)
    return Check.model_validate(
        checking.check(service.database, name, caller.id, repair=query.repair)
    )


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/gzip": {}}}} | failures(errors.NotFoundError),
)
def export(
    caller: Admin, service: Services, query: Annotated[ExportQuery, Query()]
) -> StreamingResponse:
    """An archive of one moment. It holds biometric data, and is not encrypted."""
    return StreamingResponse(
        archive.export(service.database, caller.id, query.gallery),
        media_type="application/gzip",
        headers={"Content-Disposition": 'attachment; filename="facekeep.jsonl.gz"'},
    )


@router.post(
    "/restore",
    responses=failures(*BODY_ERRORS, errors.ConflictError),
    openapi_extra=RESTORE.openapi,
)
async def restore_archive(caller: Admin, service: Services, request: Request) -> Items[Gallery]:
    """Restores all of an archive or nothing. Its galleries must be absent or empty here."""
    file = io.BytesIO((await RESTORE.read(request)).archive)
    restored = await run_in_threadpool(restore.restore, service.database, caller.id, file)
    return Items[Gallery].model_validate({"items": restored})
