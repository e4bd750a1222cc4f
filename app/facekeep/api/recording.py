"""A request is answered only once its visits are stored. Each gallery has a line of its own."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from facekeep.errors import BusyError

THREADS = 16  # a gallery uses one at a time, and with it one connection
PLACES = 64  # in each gallery's line


class Recordings:
    """Used from the event loop alone. Those who wait hold no thread and no connection."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(THREADS, "recordings")
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._lengths: Counter[str] = Counter()

    async def run(self, gallery: str, work: Callable[[], object]) -> None:
        if self._lengths[gallery] >= PLACES:
            raise BusyError("The gallery's log is busy, so nothing was stored. Try again shortly.")
        self._lengths[gallery] += 1
        try:
            async with self._turns[gallery]:
                await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self._lengths[gallery] -= 1
            if not self._lengths[gallery]:
                del self._lengths[gallery], self._turns[gallery]
