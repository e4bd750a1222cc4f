"""Gets each part's weights ready once, here or in the background, and remembers what failed."""

import threading
import time
from collections.abc import Callable

from facekeep.errors import BackendOffError, PreparingError, SetupError

RETRY_SECONDS = 60  # so that a file which is put in place later needs no restart


class Preparation:
    def __init__(self, name: str, work: Callable[[], object]) -> None:
        self._name, self._work = name, work
        self._over, self._lock = threading.Event(), threading.Lock()
        self._in_background = False
        self._fault, self._next_try = "", 0.0

    def start(self) -> None:
        """In the background."""
        self._in_background = True
        threading.Thread(target=self._attempt, daemon=True).start()

    def fault(self, seconds: float | None) -> str | None:
        """Why the part cannot be had, or "". None if that is still open after so many seconds."""
        if not self._in_background:
            self._attempt()
        return self._fault if self._over.wait(seconds) else None

    def require(self) -> None:
        fault = self.fault(0)
        if fault is None:
            raise PreparingError(f"{self._name} is being prepared. Try again shortly.", self._over)
        if fault:
            if self._in_background and time.monotonic() > self._next_try:
                self.start()
            raise BackendOffError(fault)

    def _attempt(self) -> None:
        with self._lock:
            if self._over.is_set() and not (self._fault and time.monotonic() > self._next_try):
                return
            self._next_try = float("inf")
            try:
                self._work()
                self._fault = ""
            except (SetupError, OSError) as error:
                self._fault, self._next_try = str(error), time.monotonic() + RETRY_SECONDS
            finally:
                self._over.set()
