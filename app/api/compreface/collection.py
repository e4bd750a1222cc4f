"""Subjects and their examples: in Facekeep's words, people and their faces."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from uuid import UUID

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from app.api.bodies import FIELD_BYTES
from app.api.common import reading
from app.api.compreface.protocol import Call, Managing, ProtocolError, image_in, parse
from app.api.compreface.shapes import Json
from app.backends import enrolling
from app.errors import NotFoundError
from app.gallery import changes, faces, people
from app.gallery.edits import Edit, editing
from app.gallery.galleries import Gallery

router = APIRouter(prefix="/recognition")


class Subject(BaseModel):
    subject: str = Field(max_length=50)


class Listing(BaseModel):
    page: int = Field(0, ge=0, le=10**9)
    size: int = Field(20, ge=1, le=10**6)
    subject: str | None = None


def _reading(call: Call) -> AbstractContextManager[tuple[Connection, Gallery]]:
    return reading(call.service, call.caller, call.gallery)


def _editing(call: Call, *, create: bool = False) -> AbstractContextManager[Edit]:
    return editing(call.service.database, call.gallery, call.caller.id, create=create)


def _example(face: faces.Face) -> Json:
    return {"image_id": str(face.id), "subject": face.person}


def find_face(call: Call, image_id: str, *, embedding: bool = False) -> faces.Face | None:
    with _reading(call) as (connection, gallery), suppress(ValueError, NotFoundError):
        return faces.get(connection, gallery.id, UUID(image_id), embedding=embedding)
    return None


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
    data, service = image_in(fields), call.service
    new = await call.infer(lambda: enrolling.from_photo(service, data, subject, None, force=False))
    done = await run_in_threadpool(
        enrolling.enrol, service, call.gallery, call.caller.id, new, False
    )
    return {"image_id": str(done.face.id), "subject": subject}


@router.get("/faces")
def list_examples(call: Managing) -> Json:
    form = parse(Listing, call.query)
    with _reading(call) as (connection, gallery):
        found, total = faces.numbered(
            connection, faces.query(gallery.id, form.subject), form.page, form.size
        )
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
    with _editing(call) as edit, suppress(NotFoundError):
        return {"deleted": changes.erase_person(edit, subject)}
    return {"deleted": 0}


@router.post("/faces/delete")
async def delete_examples(call: Managing) -> list[Json]:
    chunks = call.request.app.state.capacity.read(call.request, FIELD_BYTES)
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
    deleted = []
    with _editing(call) as edit:
        for image_id in ids:
            with suppress(ValueError, NotFoundError):
                deleted.append(
                    _example(changes.delete_face(edit, UUID(str(image_id)), keep_person=True))
                )
    return deleted


@router.get("/faces/{image_id}/img")
def get_picture(call: Managing, image_id: str) -> Response:
    jpeg = b""
    with _reading(call) as (connection, gallery), suppress(ValueError, NotFoundError):
        jpeg = faces.crop(connection, gallery.id, UUID(image_id))
    return Response(jpeg, media_type="application/octet-stream")


@router.post("/subjects", status_code=201)
async def add_subject(call: Managing) -> Json:
    name = await _subject_in_body(call)

    def add() -> Json:
        with _editing(call, create=True) as edit:
            if people.find(edit.connection, edit.gallery.id, name):
                raise ProtocolError(43, "Subject already exists")
            edit.record("person.added", people.ensure(edit, [name]).values())
        return {"subject": name}

    return await run_in_threadpool(add)


@router.get("/subjects")
def list_subjects(call: Managing) -> Json:
    with _reading(call) as (connection, gallery):
        return {"subjects": people.all_names(connection, gallery.id)}


@router.put("/subjects/{subject:path}")
async def rename_subject(call: Managing, subject: str) -> Json:
    name = await _subject_in_body(call)

    def rename() -> Json:
        with _editing(call) as edit, _known(subject):
            person = people.get(edit.connection, edit.gallery.id, subject)
            holder = people.find(edit.connection, edit.gallery.id, name)
            if holder and holder.id != person.id:
                changes.merge(edit, subject, name)
            elif name != subject:
                people.rename(edit, person, name)
        return {"updated": name != subject}

    return await run_in_threadpool(rename)


@router.delete("/subjects")
def delete_subjects(call: Managing) -> Json:
    if call.request.scope["raw_path"].endswith(b"/"):  # clients do not escape a name such as "#1"
        raise ProtocolError(26, "The subject is empty. To delete all, leave out the last slash")
    with _editing(call) as edit:
        return {"deleted": changes.erase_everyone(edit)}


@router.delete("/subjects/{subject:path}")
def delete_subject(call: Managing, subject: str) -> Json:
    with _editing(call) as edit, _known(subject):
        changes.erase_person(edit, subject)
    return {"subject": subject}
