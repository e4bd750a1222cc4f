"""The key that a request carries, and the role that a route needs."""

import asyncio
import hmac
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import APIKeyHeader, HTTPBearer

from facekeep.access import key_management
from facekeep.access.callers import Caller, Role
from facekeep.access.keys import digest
from facekeep.api.capacity import Capacity
from facekeep.errors import PreparingError, UnauthorizedError
from facekeep.events.recorder import Recorder
from facekeep.events.visit_reporter import Recording
from facekeep.gallery.scope import Existing, Scope
from facekeep.names import DEFAULT_GALLERY
from facekeep.recognition.service import Service

T = TypeVar("T")
PREPARATION_SECONDS = 45
_bearer = HTTPBearer(auto_error=False, description="Just the key, without the word Bearer.")
_header = APIKeyHeader(name="X-API-Key", auto_error=False, description="The same key, instead.")


@dataclass(frozen=True)
class Access:
    """What a route has to work with, once the key has been checked."""

    caller: Caller
    service: Service
    recorder: Recorder
    capacity: Capacity
    secret: bytes  # the same on every replica
    request: Request

    def scope(self, gallery: str | None, existing: Existing | None = None) -> Scope:
        scope = Scope.of(self.service.database, self.caller, gallery)
        return replace(scope, existing=existing or False)

    def scope_if_any(self, gallery: str | None) -> Scope | None:
        """For calls that can do without one: a key with several galleries need not name any."""
        if gallery or len(self.caller.galleries) < 2 or self.caller.reaches(DEFAULT_GALLERY):
            return self.scope(gallery)
        return None

    async def infer(self, work: Callable[[], T]) -> T:
        """For one photo."""
        return await when_prepared(lambda: self.capacity.run_photo(self.request, work))

    async def record(self, scope: Scope, recording: Recording | None) -> None:
        if recording:
            await self.capacity.recordings.run(scope.gallery, recording)


async def when_prepared(attempt: Callable[[], Awaitable[T]]) -> T:
    """If weights are still being prepared, it waits for them without holding a thread."""
    deadline = time.monotonic() + PREPARATION_SECONDS
    while True:
        try:
            return await attempt()
        except PreparingError as error:
            while not error.over.is_set():
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.1)


async def authenticate(request: Request, secret: str | None, role: Role) -> Access:
    if not secret:
        raise UnauthorizedError("Send a key as `Authorization: Bearer KEY` or `X-API-Key: KEY`.")
    state = request.app.state
    if hmac.compare_digest(digest(secret), state.admin_digest):
        caller = state.admin
    else:
        caller = await run_in_threadpool(key_management.holder, state.service.database, secret)
    request.state.key_id = caller.id
    resources = state.service, state.recorder, state.capacity, state.secret
    return Access(caller.require(role), *resources, request)


class NeedsRole:
    """A dependency whose check `KeyedRoute` runs early, before the body is read."""

    def __init__(self, role: Role) -> None:
        self._role = role

    async def check(self, request: Request) -> None:
        bearer = await _bearer(request)
        secret = await _header(request) or (bearer.credentials if bearer else None)
        request.state.access = await authenticate(request, secret, self._role)

    async def __call__(
        self,
        request: Request,
        _documents_bearer: Annotated[object, Depends(_bearer)],
        _documents_header: Annotated[object, Depends(_header)],
    ) -> Access:
        return request.state.access


AnyKey = Annotated[Access, Depends(NeedsRole(Role.IDENTIFY))]
Manager = Annotated[Access, Depends(NeedsRole(Role.MANAGE))]
Admin = Annotated[Access, Depends(NeedsRole(Role.ADMIN))]
