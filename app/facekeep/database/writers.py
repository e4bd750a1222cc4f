"""A queue for this process's writers, so that those who wait hold no connection."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from facekeep.errors import BusyError

MAX_WRITERS, MAX_WAIT_SECONDS = 128, 30


class Writers:
    def __init__(self) -> None:
        self._places = threading.Semaphore(MAX_WRITERS)
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    @contextmanager
    def turn(self, gallery: str) -> Iterator[None]:
        with self._guard:
            lock = self._locks.setdefault(gallery, threading.Lock())
        with _held(self._places, 0), _held(lock, MAX_WAIT_SECONDS):
            yield


@contextmanager
def _held(lock: "threading.Lock | threading.Semaphore", seconds: float) -> Iterator[None]:
    if not lock.acquire(timeout=seconds):
        raise BusyError("The gallery is busy with other changes. Try again shortly.")
    try:
        yield
    finally:
        lock.release()
