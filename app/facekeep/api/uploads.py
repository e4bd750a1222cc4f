"""Bounds on the bytes that a process holds for its requests, and on how slowly they may come."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from fastapi import Request
from starlette.requests import ClientDisconnect

from facekeep.errors import BusyError, MalformedBodyError, TooLargeError, UploadTimeoutError

MIB = 2**20
SMALL_BODY = 4 * MIB
SLOWEST_BYTES_A_SECOND = 16 * 2**10


@dataclass
class _Budget:
    limit: int
    held: int = 0

    def has_room_for(self, size: int) -> bool:
        """Whether a body may go on arriving, now that `size` bytes of it are held."""
        reserve = self.limit // 4  # what large bodies leave free for small ones
        if self.held - size <= reserve:  # one alone may be as large as the whole budget
            return True
        return self.held <= (self.limit if size <= SMALL_BODY else self.limit - reserve)


class Uploads:
    """Used from the event loop alone. Bulk has its own budget, so it never keeps a photo out."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._photos, self._bulk = _Budget(256 * MIB), _Budget(256 * MIB)

    async def read(
        self, request: Request, limit: int, *, bulk: bool = False
    ) -> AsyncGenerator[bytes, None]:
        """The body, which counts as held until `release`."""
        too_large = TooLargeError(f"The request is over {limit // MIB} MiB. Send a smaller one.")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        clock, chunks, size = asyncio.get_running_loop().time, request.stream(), 0
        started, budget = clock(), self._bulk if bulk else self._photos
        request.state.budget = budget
        while True:
            on_pace = started + size / SLOWEST_BYTES_A_SECOND
            try:
                async with asyncio.timeout_at(min(clock(), on_pace) + self._idle_seconds):
                    chunk = await anext(chunks, None)
            except TimeoutError as error:
                raise UploadTimeoutError("The upload stalled. Send it again.") from error
            except ClientDisconnect as error:
                raise MalformedBodyError("The upload broke off.") from error
            if chunk is None:
                return
            size += len(chunk)
            budget.held += len(chunk)
            request.state.held_bytes = size
            if size > limit:
                raise too_large
            if not budget.has_room_for(size):
                raise BusyError("Too many uploads are in progress. Try again shortly.")
            yield chunk

    def release(self, request: Request) -> None:
        if size := held_bytes(request):
            request.state.budget.held -= size


def held_bytes(request: Request) -> int:
    return getattr(request.state, "held_bytes", 0)
