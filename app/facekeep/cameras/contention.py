"""Whether this machine has too little time for its cameras."""

import math
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Decoders hardly fall behind on a full machine, since each needs little. It is recognition that
# starves. But they do wait for a core, and their work then takes so many times as long.
SLOWDOWN = 7  # less is usual with time to spare, when decoders merely wake together
SAMPLE_SECONDS = 0.2  # of work, over which that is judged
SAVING_SECONDS = 10, 40  # at random, so that cameras take turns


class Contention:
    def __init__(self) -> None:
        self._worked = self._took = 0.0
        self._until = -math.inf

    @property
    def short_of_time(self) -> bool:
        return time.monotonic() < self._until

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """Around work that waits for nothing but a core."""
        worked, began = time.thread_time(), time.monotonic()
        yield
        self._worked += time.thread_time() - worked
        self._took += (now := time.monotonic()) - began
        if self._worked >= SAMPLE_SECONDS:
            if self._took > SLOWDOWN * self._worked:
                self._until = now + random.uniform(*SAVING_SECONDS)
            self._worked = self._took = 0
