"""Bounds on the work and the bytes that a process takes on at once."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from facekeep.errors import BusyError, MalformedBodyError, TooLargeError, UploadTimeoutError
from facekeep.jobs.parallel import give_way
from facekeep.service import Service

T = TypeVar("T")
HELD_BYTES = 256 * 2**20
SMALL_BODY = 4 * 2**20
RESERVE = HELD_BYTES // 4  # what large bodies leave free for small ones
SLOWEST_BYTES_A_SECOND = 16 * 2**10
# Each can use every core. A second lets a short clip pass a long one, but holds its own decoder.
LONG_AT_ONCE, LONG_QUEUE = 2, 16
WATCH_SECONDS = 0.5


class Capacity:
    """Used from the event loop alone, so its counters need no lock."""

    def __init__(self, service: Service) -> None:
        settings, self._runtime = service.settings, service.runtime
        # With one to a core, the cores idle a fifth of the time, as threads wait for Python's lock.
        self._pool = ThreadPoolExecutor(2 * settings.threads, "inference")
        self._long_pool = ThreadPoolExecutor(LONG_AT_ONCE, "long", give_way)
        self._long = 0
        self._limit = settings.threads * settings.queue_per_thread
        self._idle_seconds = settings.upload_idle_seconds
        self._held = 0
        service.metrics.queue_depth.set_function(lambda: self._runtime.requests)

    def check_queue(self) -> None:
        if self._runtime.requests >= self._limit:
            raise BusyError("The service is at capacity. Try again shortly.")

    async def run(self, work: Callable[[], T]) -> T:
        """Runs inference. A request takes its place only once its upload is complete."""
        self.check_queue()
        self._runtime.requests += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self._runtime.requests -= 1

    async def run_long(
        self, work: Callable[[], T], gone: Callable[[], Awaitable[bool]], give_up: threading.Event
    ) -> T:
        """Runs a clip or a large batch, in a queue of its own and behind every other request."""
        if self._long >= LONG_QUEUE:
            raise BusyError("Too many clips and batches are waiting. Try again shortly.")
        self._long += 1
        result = asyncio.get_running_loop().run_in_executor(self._long_pool, work)
        try:
            while not (await asyncio.wait([result], timeout=WATCH_SECONDS))[0]:
                if await gone():
                    give_up.set()
            return result.result()
        finally:
            give_up.set()
            self._long -= 1

    async def read(self, request: Request, limit: int) -> AsyncGenerator[bytes, None]:
        """The body, which counts as held until `release`."""
        too_large = TooLargeError(f"The request is over {limit // 2**20} MiB. Send a smaller one.")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        clock, chunks, size = asyncio.get_running_loop().time, request.stream(), 0
        started = clock()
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
            self._held += len(chunk)
            request.state.held_bytes = size
            if size > limit:
                raise too_large
            if not self._has_room_for(size):
                raise BusyError("Too many uploads are in progress. Try again shortly.")
            yield chunk

    def _has_room_for(self, size: int) -> bool:
        """Whether a body may go on arriving, now that `size` bytes of it are held."""
        held_by_others = self._held - size
        if held_by_others <= RESERVE:  # an archive alone may be as large as the whole bound
            return True
        return self._held <= (HELD_BYTES if size <= SMALL_BODY else HELD_BYTES - RESERVE)

    def release(self, request: Request) -> None:
        self._held -= getattr(request.state, "held_bytes", 0)
