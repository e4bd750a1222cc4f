"""Reads a request's fields, from a multipart form or JSON, within limits and into memory."""

import base64
import binascii
import json
import sys
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BeforeValidator, WithJsonSchema
from starlette.formparsers import MultiPartException, MultiPartParser

from facekeep.api.capacity import Capacity
from facekeep.errors import (
    InvalidInputError,
    MalformedBodyError,
    TooLargeError,
    UnsupportedMediaError,
)
from facekeep.vision.inputs import MAX_BYTES

FIELD_BYTES = 2**20
MAX_FIELDS, MAX_FILES = 32, 8
BARE = {
    "image": "photo, with Content-Type: image/jpeg",
    "video": "clip, with Content-Type: video/mp4",
}


@dataclass(frozen=True)
class Allowance:
    """What a body may hold beyond a few small fields."""

    file_bytes: int = 0
    repeated: tuple[str, ...] = ()  # a form's fields that make lists
    repeats: int = 0  # of each of those
    bare: str | None = None  # `image` or `video`: the field that a body of just that type fills
    bulk: bool = False  # it is a clip, an archive or many photos


def from_base64(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.partition(",")[2] if value.lstrip().startswith("data:") else value
    try:
        padded = "".join(text.split()).rstrip("=")
        return base64.b64decode(padded + "=" * (-len(padded) % 4), altchars=b"-_", validate=True)
    except (binascii.Error, ValueError) as error:
        raise ValueError("must be a file (with curl, -F image=@photo.jpg) or base64") from error


FILE_SCHEMA = {"type": "string", "contentEncoding": "base64"}
File = Annotated[bytes, BeforeValidator(from_base64), WithJsonSchema(FILE_SCHEMA)]


async def read_fields(request: Request, allowance: Allowance) -> dict[str, Any]:
    capacity: Capacity = request.app.state.capacity
    if allowance.file_bytes and not allowance.bulk:
        capacity.for_photo(int(request.headers.get("content-length", 0))).check()
    read = partial(capacity.uploads.read, request, bulk=allowance.bulk)
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        chunks = read(allowance.file_bytes + FIELD_BYTES)
        return await _form(request, chunks, allowance)
    if allowance.bare and kind.startswith((f"{allowance.bare}/", "application/octet-stream")):
        limit = MAX_BYTES if allowance.bare == "image" else allowance.file_bytes
        return {allowance.bare: b"".join([chunk async for chunk in read(limit)])}
    if kind not in ("application/json", "application/x-www-form-urlencoded"):
        or_bare = f" Or send just the {BARE[allowance.bare]} or the like." if allowance.bare else ""
        raise UnsupportedMediaError(f"Send the fields as multipart/form-data or as JSON.{or_bare}")
    limit = allowance.file_bytes * 4 // 3 + FIELD_BYTES
    raw = b"".join([chunk async for chunk in read(limit)])
    try:
        if kind != "application/json" and not raw.lstrip().startswith(b"{"):  # as from curl -d
            return dict(parse_qsl(raw.decode(), max_num_fields=MAX_FIELDS))
        if raw.count(b",") > FIELD_BYTES // 8:  # many tiny values parse into gigabytes
            raise ValueError("it has too many values")
        fields = json.loads(raw)
    except (ValueError, RecursionError) as error:
        binary = allowance.bare and isinstance(error, UnicodeError)
        hint = f" Say so if it is just the {BARE[allowance.bare or '']}." if binary else ""
        raise MalformedBodyError(f"The body cannot be parsed: {error}.{hint}") from error
    if not isinstance(fields, dict):
        raise MalformedBodyError("The body must be a JSON object.")
    return fields


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


async def _form(
    request: Request, chunks: AsyncGenerator[bytes, None], allowance: Allowance
) -> dict[str, Any]:
    parser = _InMemoryParser(
        request.headers,
        chunks,
        max_files=MAX_FILES + allowance.repeats,
        max_fields=MAX_FIELDS + allowance.repeats,
        max_part_size=2 * MAX_BYTES,
    )
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        if allowance.repeats and str(error).startswith("Too many"):
            raise TooLargeError(
                f"There are over {allowance.repeats:,} files. Send fewer."
            ) from error
        raise MalformedBodyError(f"The multipart form is malformed: {error}") from error
    fields: dict[str, Any] = {}
    try:
        for name, part in form.multi_items():
            value = part if isinstance(part, str) else part.file.read()
            if name in allowance.repeated:
                fields.setdefault(name, []).append(value)
            elif name in fields:
                raise InvalidInputError("A field is there twice. Send one photo in each request.")
            else:
                fields[name] = value
    finally:
        await form.close()
    return {name: value for name, value in fields.items() if value not in ("", [""])}
