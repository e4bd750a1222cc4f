"""A queue for each cost of request, so that a cheap one never waits behind an expensive one."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from fastapi import Request

from facekeep.api import uploads
from facekeep.api.recording import Recordings
from facekeep.errors import BusyError
from facekeep.recognition.service import Service
from facekeep.recognition.workers import Workload

T = TypeVar("T")
LARGE_PHOTO = 512 * 2**10  # bytes
# A second lets a short clip pass a long one, but holds its own decoder.
LONG_AT_ONCE, LONG_PLACES = 2, 16


class Queue:
    """Used from the event loop alone. A request takes its place once its upload is complete."""

    def __init__(
        self, name: str, threads: int, places: int, on_start: Callable[[], None] | None = None
    ) -> None:
        self._pool = ThreadPoolExecutor(threads, name, on_start)
        self._name, self._turns, self._places = name, asyncio.Semaphore(threads), places
        self.length = 0  # of those that wait or run

    def check(self) -> None:
        if self.length >= self._places:
            raise BusyError(f"Too many {self._name} are waiting. Try again shortly.")

    async def run(
        self, request: Request, work: Callable[[], T], workload: Workload | None = None
    ) -> T:
        """A caller who hangs up gives up their place. Work that has begun is cancelled."""
        self.check()
        self.length += 1
        try:
            if not (workload or self._turns.locked()):
                return await self._in_turn(work, Workload())
            return await _unless_hung_up(request, self._in_turn(work, workload or Workload()))
        finally:
            self.length -= 1

    async def _in_turn(self, work: Callable[[], T], workload: Workload) -> T:
        await self._turns.acquire()
        running = asyncio.get_running_loop().run_in_executor(self._pool, work)
        running.add_done_callback(self._finished)
        try:
            return await asyncio.shield(running)  # the turn lasts until the thread is free
        finally:
            workload.cancelled.set()

    def _finished(self, running: asyncio.Future[Any]) -> None:
        self._turns.release()
        with suppress(asyncio.CancelledError):
            running.exception()  # nobody may be left to ask for it


async def _unless_hung_up(request: Request, work: Coroutine[Any, Any, T]) -> T:
    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(hang_up())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise BusyError("The caller has gone.")
        return working.result()
    finally:
        working.cancel()
        watching.cancel()


class Capacity:
    def __init__(self, service: Service) -> None:
        settings, self._runtime, behind = (
            service.settings,
            service.runtime,
            service.workers.give_way,
        )
        threads = settings.threads
        places = threads * settings.queue_per_thread
        self.uploads = uploads.Uploads(settings.upload_idle_seconds)
        # With one to a core, the cores idle a fifth of the time, as threads wait for Python's lock.
        self.photos = Queue("photos", 2 * threads, places)
        self._large_photos = Queue("large photos", threads, places)  # this bounds their memory
        # These hand their frames to the service's workers, and mostly wait for them.
        self.bursts = Queue("bursts", places, places, behind)
        self.long = Queue("clips and batches", LONG_AT_ONCE, LONG_PLACES, behind)
        self.recordings = Recordings()
        service.metrics.queue_depth.set_function(lambda: self._runtime.requests)

    def for_photo(self, size: int) -> Queue:
        """By its request's bytes."""
        return self._large_photos if size >= LARGE_PHOTO else self.photos

    async def run_photo(self, request: Request, work: Callable[[], T]) -> T:
        self._runtime.requests += 1
        try:
            return await self.for_photo(uploads.held_bytes(request)).run(request, work)
        finally:
            self._runtime.requests -= 1
