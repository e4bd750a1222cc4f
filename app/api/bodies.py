"""Request bodies, as a multipart form or as JSON.

FastAPI would parse a body before the key is checked, without a limit, and onto disk. So routes
take no body parameter: they call `Body.read`, and document themselves with `Body.openapi`.
"""

import base64
import binascii
import copy
import json
import sys
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BaseModel, BeforeValidator, ValidationError, WithJsonSchema
from starlette.formparsers import MultiPartException, MultiPartParser

from app.api import problems
from app.api.capacity import Capacity
from app.errors import InvalidInputError, MalformedBodyError, UnsupportedMediaError
from app.vision.decoding import MAX_BYTES

M = TypeVar("M", bound=BaseModel)
FIELD_BYTES = 2**20


def from_base64(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.partition(",")[2] if value.lstrip().startswith("data:") else value
    try:
        padded = "".join(text.split()).rstrip("=")
        return base64.b64decode(padded + "=" * (-len(padded) % 4), altchars=b"-_", validate=True)
    except (binascii.Error, ValueError) as error:
        raise ValueError("must be a file (with curl, -F image=@photo.jpg) or base64") from error


_FILE = {"type": "string", "contentEncoding": "base64"}
File = Annotated[bytes, BeforeValidator(from_base64), WithJsonSchema(_FILE)]


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


class Body(Generic[M]):
    def __init__(self, model: type[M], *, files: int = 0, file_bytes: int = MAX_BYTES) -> None:
        self._model, self._file_bytes = model, files * file_bytes

    async def read(self, request: Request) -> M:
        """Fields may also come in the query string."""
        if self._file_bytes:
            request.app.state.capacity.check_queue()
        fields, query = await self.fields(request), request.query_params
        if clashes := [name for name in query if fields.get(name, query[name]) != query[name]]:
            raise InvalidInputError(f"`{clashes[0]}` differs between the URL and the body.")
        try:
            return self._model.model_validate({**query, **fields})
        except ValidationError as error:
            raise problems.invalid(error.errors(include_input=False)) from None

    async def fields(self, request: Request) -> dict[str, Any]:
        capacity: Capacity = request.app.state.capacity
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind == "multipart/form-data":
            return await _form(request, capacity.read(request, self._file_bytes + FIELD_BYTES))
        if kind not in ("application/json", "application/x-www-form-urlencoded"):
            raise UnsupportedMediaError("Send the fields as multipart/form-data or as JSON.")
        limit = self._file_bytes * 4 // 3 + FIELD_BYTES
        raw = b"".join([chunk async for chunk in capacity.read(request, limit)])
        try:
            if kind != "application/json" and not raw.lstrip().startswith(b"{"):  # as from curl -d
                return dict(parse_qsl(raw.decode(), max_num_fields=32))
            if raw.count(b",") > FIELD_BYTES // 8:  # many tiny values parse into gigabytes
                raise ValueError("it has too many values")
            fields = json.loads(raw)
        except (ValueError, RecursionError) as error:
            raise MalformedBodyError(f"The body cannot be parsed: {error}") from error
        if not isinstance(fields, dict):
            raise MalformedBodyError("The body must be a JSON object.")
        return fields

    @property
    def openapi(self) -> dict[str, Any]:
        schema = self._model.model_json_schema()
        definitions = schema.pop("$defs", {})
        for field in schema["properties"].values():
            if "anyOf" in field:
                field.update(field.pop("anyOf")[0])
            if "$ref" in field:
                field.update(definitions[field.pop("$ref").rpartition("/")[2]] | field)
            if field.get("default", 0) is None:
                del field["default"]
        content = {"application/json": {"schema": schema}}
        if self._file_bytes:
            content = {"multipart/form-data": {"schema": _as_form(schema)}} | content
        return {"requestBody": {"required": True, "content": content}}


async def _form(request: Request, chunks: Any) -> dict[str, Any]:
    parser = _InMemoryParser(
        request.headers, chunks, max_files=8, max_fields=32, max_part_size=2 * MAX_BYTES
    )
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise MalformedBodyError(f"The multipart form is malformed: {error}") from error
    try:
        if len(form.multi_items()) > len(form):
            raise InvalidInputError("A field is there twice. Send one photo in each request.")
        return {k: v if isinstance(v, str) else v.file.read() for k, v in form.items() if v != ""}
    finally:
        await form.close()


def _as_form(schema: dict[str, Any]) -> dict[str, Any]:
    form = copy.deepcopy(schema)
    form.pop("examples", None)
    form["properties"] = {
        n: f for n, f in form["properties"].items() if n not in ("embedding", "model")
    }
    for name, field in form["properties"].items():
        if field.pop("contentEncoding", None):
            field["format"] = "binary"
        elif field["type"] == "string" and not {"default", "enum"} & set(field):
            field.pop("pattern", None)
            if name not in form.get("required", ()):
                field["default"] = ""  # or /docs would send the word "string"
    return form
