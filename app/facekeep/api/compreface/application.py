"""The adapter as an application of its own, so that no native error body can show through."""

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from facekeep.api import problems
from facekeep.api.compreface import collection, recognition
from facekeep.api.compreface.protocol import ProtocolError, translated
from facekeep.api.compreface.shapes import Json
from facekeep.errors import FacekeepError
from facekeep.vision.inputs import MAX_BYTES

PREFIX = "/api/v1"


async def _respond(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, FacekeepError):
        error = translated(error)
    if not isinstance(error, ProtocolError):
        status = 404 if isinstance(error, HTTPException) else 400
        error = ProtocolError(0, "Something went wrong, please try again", status)
    body = {"message": str(error).encode(errors="replace").decode(), "code": error.code}
    return JSONResponse(body, error.status, problems.HEADERS.get(error.status))


def create(state: State) -> ASGIApp:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state = state
    app.include_router(recognition.router)
    app.include_router(collection.router)
    for kind in (ProtocolError, FacekeepError, HTTPException, Exception):
        app.add_exception_handler(kind, _respond)
    methods, headers = ["GET", "POST", "PUT", "DELETE"], ["*"]  # no cookie grants anything
    app.add_middleware(
        CORSMiddleware, allow_origins=["*"], allow_methods=methods, allow_headers=headers
    )

    @app.get("/config")
    async def limits() -> Json:
        return {"clientMaxFileSize": MAX_BYTES, "clientMaxBodySize": MAX_BYTES}

    async def without_trailing_slash(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["raw_path"].endswith(b"/"):  # an encoded one belongs to a name
            scope["path"] = scope["path"].removesuffix("/")
        await app(scope, receive, send)

    return without_trailing_slash
