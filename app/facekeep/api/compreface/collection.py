"""Subjects and their examples: in Facekeep's words, people and their faces."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from facekeep.api.bodies import FIELD_BYTES
from facekeep.api.compreface.protocol import Call, Managing, ProtocolError, image_in, parse
from facekeep.api.compreface.shapes import Json
from facekeep.api.faces import admit
from facekeep.enrolment import faces, people
from facekeep.enrolment.enrol import Enrolment
from facekeep.errors import ConflictError, NotFoundError
from facekeep.gallery.faces import Face
from facekeep.maintenance import erasure
from facekeep.recognition.inputs import Upload

router = APIRouter(prefix="/recognition")


class Subject(BaseModel):
    subject: str = Field(max_length=50)


class Listing(BaseModel):
    page: int = Field(0, ge=0, le=10**9)
    size: int = Field(20, ge=1, le=10**6)
    subject: str | None = None


def _example(face: Face) -> Json:
    return {"image_id": str(face.id), "subject": face.person}


async def _subject_in_body(call: Call) -> str:
    name = parse(Subject, await call.fields()).subject
    if not name.strip():
        raise ProtocolError(5, "Field subject cannot be empty")
    if set(name) & set(";/\\"):
        raise ProtocolError(36, "The name cannot contain ; / or \\")
    return name


@contextmanager
def _known(subject: str) -> Iterator[None]:
    try:
        yield
    except NotFoundError:
        raise ProtocolError(42, f"Subject {subject} not found", 404) from None


@router.post("/faces", status_code=201)
async def add_example(call: Managing) -> Json:
    fields = await call.fields(files=1)
    if not isinstance(subject := fields.get("subject"), str):
        raise ProtocolError(33, "Required parameter subject is missing")
    done = await admit(call.access, call.scope, Enrolment(subject, Upload(image_in(fields))))
    return {"image_id": str(done.face.id), "subject": subject}


@router.get("/faces")
def list_examples(call: Managing) -> Json:
    form = parse(Listing, call.query)
    found, total = faces.numbered_page(call.scope, form.page, form.size, form.subject)
    return {
        "faces": [_example(face) for face in found],
        "page_number": form.page,
        "page_size": form.size,
        "total_pages": -(-total // form.size),
        "total_elements": total,
    }


@router.delete("/faces")
def delete_examples_of_subject(call: Managing) -> Json:
    if not (subject := call.query.get("subject", "")).strip():
        raise ProtocolError(26, "subject must not be blank")
    with suppress(NotFoundError):
        return {"deleted": faces.erase_all_of(call.scope, subject)}
    return {"deleted": 0}


@router.post("/faces/delete")
async def delete_examples(call: Managing) -> list[Json]:
    chunks = call.access.capacity.uploads.read(call.request, FIELD_BYTES)
    try:
        ids = json.loads(b"".join([chunk async for chunk in chunks]))
    except (ValueError, RecursionError):
        ids = None
    if not isinstance(ids, list):
        raise ProtocolError(26, "The body must be a JSON array of image ids")
    return await run_in_threadpool(_delete, call, ids)


@router.delete("/faces/{image_id}")
def delete_example(call: Managing, image_id: str) -> Json:
    if not (deleted := _delete(call, [image_id])):
        raise ProtocolError(44, f"Image {image_id} not found", 404)
    return deleted[0]


def _delete(call: Call, ids: list[object]) -> list[Json]:
    face_ids = []
    for image_id in ids:
        with suppress(ValueError):
            face_ids.append(UUID(str(image_id)))
    return [_example(face) for face in faces.erase_keeping_people(call.scope, face_ids)]


@router.get("/faces/{image_id}/img")
def get_picture(call: Managing, image_id: str) -> Response:
    jpeg = b""
    with suppress(ValueError, NotFoundError):
        jpeg = faces.crop(call.scope, UUID(image_id))
    return Response(jpeg, media_type="application/octet-stream")


@router.post("/subjects", status_code=201)
async def add_subject(call: Managing) -> Json:
    name = await _subject_in_body(call)
    try:
        await run_in_threadpool(people.add, call.scope, name)
    except ConflictError:
        raise ProtocolError(43, "Subject already exists") from None
    return {"subject": name}


@router.get("/subjects")
def list_subjects(call: Managing) -> Json:
    return {"subjects": people.names(call.scope)}


@router.put("/subjects/{subject:path}")
async def rename_subject(call: Managing, subject: str) -> Json:
    name = await _subject_in_body(call)
    with _known(subject):
        await run_in_threadpool(people.rename_or_merge, call.scope, subject, name)
    return {"updated": name != subject}


@router.delete("/subjects")
def delete_subjects(call: Managing) -> Json:
    if call.request.scope["raw_path"].endswith(b"/"):  # clients do not escape a name such as "#1"
        raise ProtocolError(26, "The subject is empty. To delete all, leave out the last slash")
    return {"deleted": erasure.erase_everyone(call.service, call.scope)}


@router.delete("/subjects/{subject:path}")
def delete_subject(call: Managing, subject: str) -> Json:
    with _known(subject):
        erasure.erase_people(call.service, call.scope, [subject])
    return {"subject": subject}
