"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from facekeep import errors
from facekeep.errors import FacekeepError, InvalidInputError

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
UNROUTED = {404: errors.NotFoundError, 405: errors.MethodNotAllowedError}
# Every code that a request can be answered with, and what it means.
CODES = {
    kind.code: kind.__doc__
    for kind in vars(errors).values()
    if isinstance(kind, type)
    and issubclass(kind, FacekeepError)
    and "code" in vars(kind)
    and kind is not errors.SetupError
} | {FacekeepError.code: "Facekeep failed. Its log has more under the request's id."}


class Problem(BaseModel):
    """An RFC 9457 problem document. Some codes add fields, such as `boxes` or `person`.

    Where `detail` advises a field or a route, `fact` is `detail` without that, and `advice` names
    the advice, such as `force` or `pick_face`, so that you can put it in your own words.
    """

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str = Field(description="What was wrong and what to do next.")


def respond(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> JSONResponse:
    detail = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail, **more)
    return JSONResponse(body.model_dump(), status, headers or HEADERS.get(status), MEDIA_TYPE)


def invalid(errors: Sequence[Mapping[str, Any]]) -> InvalidInputError:
    """Names each field and its fault, and never repeats the value."""
    faults = []
    for error in errors[:5]:
        _source, *path = error["loc"]
        field = ".".join(str(part)[:40] for part in path) or "body"
        faults.append(f"`{field}`: {error['msg'].removeprefix('Value error, ').rstrip('.')}")
    return InvalidInputError("; ".join(faults) + ".")


def documented(*errors: type[FacekeepError]) -> dict[int | str, dict[str, Any]]:
    """OpenAPI responses for these errors, each described by its docstring."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in sorted({error.status for error in errors}):
        lines = [f"- `{e.code}`: {e.__doc__}" for e in dict.fromkeys(errors) if e.status == status]
        content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        responses[status] = {"description": "\n".join(lines), "content": content}
    return responses


def install(app: FastAPI) -> None:
    @app.exception_handler(FacekeepError)
    async def explained(request: Request, error: FacekeepError) -> JSONResponse:
        return respond(error.status, error.code, str(error), **error.details)

    @app.exception_handler(RequestValidationError)
    async def rejected(request: Request, error: RequestValidationError) -> JSONResponse:
        return await explained(request, invalid(error.errors()))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> JSONResponse:
        kind = UNROUTED.get(error.status_code, errors.MalformedBodyError)
        return respond(kind.status, kind.code, f"{error.detail}. See /docs.", error.headers)
