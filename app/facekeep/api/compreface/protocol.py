"""CompreFace's errors, keys and parameters."""

import math
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from pydantic import BaseModel, Field, ValidationError

from facekeep import errors
from facekeep.access.callers import Role
from facekeep.api.access import Access, authenticate
from facekeep.api.bodies import Allowance, from_base64, read_fields
from facekeep.gallery.scope import Scope
from facekeep.recognition.service import Service
from facekeep.vision.inputs import MAX_BYTES
from facekeep.vision.observations import Choice

M = TypeVar("M", bound=BaseModel)
NO_FACE = "No face is found in the given image"  # a client compares this text exactly
# Its JavaScript client joins options with "?" where it means "&".
MISJOINED = re.compile(r"\?(?=(det_prob_threshold|limit|prediction_count|face_plugins|status)=)")


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def translated(error: errors.FacekeepError) -> ProtocolError:
    match error:
        case errors.NoFaceError():
            return ProtocolError(28, NO_FACE)
        case errors.SeveralFacesError():
            return ProtocolError(31, "More than one face in the source image")
        case errors.BadImageError():
            return ProtocolError(21, str(error))
        case errors.BusyError() | errors.DatabaseUnavailableError():
            return ProtocolError(41, str(error), 503)
    return ProtocolError(26, str(error))


class Options(BaseModel):
    limit: int = Field(0, ge=0)
    det_prob_threshold: float = 0.85
    prediction_count: int = Field(1, ge=1)
    face_plugins: str = ""
    status: bool = False
    detect_faces: bool = True

    @property
    def choice(self) -> Choice:
        """CompreFace finds no face under a negative threshold."""
        least = self.det_prob_threshold if self.det_prob_threshold >= 0 else math.inf
        return Choice(min_confidence=least, limit=self.limit or None, whole=not self.detect_faces)

    def wants(self, plugin: str) -> bool:
        return plugin in self.face_plugins.replace(" ", "").split(",")


@dataclass(frozen=True)
class Call:
    request: Request
    access: Access
    scope: Scope

    @property
    def service(self) -> Service:
        return self.access.service

    @property
    def query(self) -> dict[str, Any]:
        return dict(parse_qsl(MISJOINED.sub("&", self.request.url.query)))

    async def fields(self, files: int = 0) -> dict[str, Any]:
        """From the body and the query string. Fields that nobody reads are no error."""
        try:
            return self.query | await read_fields(self.request, Allowance(files * MAX_BYTES))
        except errors.UnsupportedMediaError:
            return self.query

    async def infer(self, work: Callable[[], Any]) -> Any:
        return await self.access.infer(work)


def parse(model: type[M], fields: dict[str, Any]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        [fault, *_] = error.errors(include_input=False)
        if fault["type"] == "missing" or fields.get(str(fault["loc"][0])) is None:
            raise ProtocolError(5, f"Field {fault['loc'][0]} cannot be empty") from None
        raise ProtocolError(26, f"{fault['loc'][0]}: {fault['msg']}") from None


def image_in(fields: dict[str, Any], name: str = "file") -> bytes:
    if not isinstance(fields.get(name), str | bytes):
        raise ProtocolError(34, f"Required part {name} is missing")
    try:
        return from_base64(fields[name])
    except ValueError:
        raise ProtocolError(21, "Provided value is not Base64") from None


def _keyed(role: Role) -> Callable[[Request], Awaitable[Call]]:
    async def check(request: Request) -> Call:
        if not (key := request.headers.get("x-api-key")):
            raise ProtocolError(20, "Missing header: x-api-key")
        kind = request.url.path.split("/")[3].capitalize()
        try:
            access = await authenticate(request, key, role)
            return Call(request, access, access.scope(request.query_params.get("gallery")))
        except errors.UnauthorizedError:
            raise ProtocolError(10, f"{kind} service with API Key {key} not found", 404) from None
        except errors.ForbiddenError as error:  # the protocol has no 403
            raise ProtocolError(10, str(error), 404) from None

    return check


Asking = Annotated[Call, Depends(_keyed(Role.IDENTIFY))]
Managing = Annotated[Call, Depends(_keyed(Role.MANAGE))]
