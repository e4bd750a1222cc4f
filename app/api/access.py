"""Who is calling, and what they may reach. Keys are checked before any body is read."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer

from app.backends.service import Service
from app.errors import ForbiddenError, InvalidInputError, UnauthorizedError
from app.gallery import keys
from app.gallery.keys import Role
from app.gallery.names import DEFAULT_GALLERY

_bearer = HTTPBearer(auto_error=False, description="`Authorization: Bearer KEY`")
_header = APIKeyHeader(name="X-API-Key", auto_error=False, description="The same key, instead.")


@dataclass(frozen=True)
class Caller:
    id: str  # as the audit trail records it
    role: Role
    galleries: tuple[str, ...] = ()

    def reaches(self, gallery: str) -> bool:
        return self.role is Role.ADMIN or gallery in self.galleries

    def gallery(self, asked: str | None) -> str:
        """A key that is tied to one gallery need not name it."""
        name = asked or (self.galleries[0] if len(self.galleries) == 1 else DEFAULT_GALLERY)
        if not self.reaches(name):
            raise ForbiddenError(f"This key reaches only: {', '.join(self.galleries)}.")
        return name

    def require(self, role: Role) -> "Caller":
        if not self.role.covers(role):
            raise ForbiddenError(f"This needs a key with the {role} role; yours has {self.role}.")
        return self


async def _service(request: Request) -> Service:
    return request.app.state.service


Services = Annotated[Service, Depends(_service)]


async def authenticate(request: Request, secret: str | None) -> Caller:
    if not secret:
        raise UnauthorizedError("Send a key as `Authorization: Bearer KEY` or `X-API-Key: KEY`.")
    if hmac.compare_digest(keys.digest(secret), request.app.state.admin_digest):
        caller = Caller("admin", Role.ADMIN)
    else:
        caller = await run_in_threadpool(_look_up, request.app.state.service, secret)
    request.state.key_id = caller.id
    return caller


def _look_up(service: Service, secret: str) -> Caller:
    with service.database.connect() as connection:
        for key in keys.every(connection, secret):
            return Caller(str(key.id), key.role, tuple(key.galleries))
    raise UnauthorizedError("The key is wrong or has been revoked.")


def _at_least(role: Role) -> Callable[..., Awaitable[Caller]]:
    async def check(
        request: Request,
        bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
        header: Annotated[str | None, Depends(_header)],
    ) -> Caller:
        secret = bearer.credentials if bearer and not header else header
        caller = (await authenticate(request, secret)).require(role)
        takes_body = request.scope["route"].openapi_extra
        if not takes_body and int(request.headers.get("content-length", 0)) > len("{}"):
            # Ignoring it could act on the wrong gallery.
            raise InvalidInputError("This call takes its options in the URL, not in a body.")
        return caller

    return check


AnyKey = Annotated[Caller, Depends(_at_least(Role.IDENTIFY))]
Manager = Annotated[Caller, Depends(_at_least(Role.MANAGE))]
Admin = Annotated[Caller, Depends(_at_least(Role.ADMIN))]
