"""The threads that share out bulk work: the frames of clips and bursts, groups and imports."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from queue import PriorityQueue
from typing import Any, TypeVar

from facekeep.errors import BusyError

T = TypeVar("T")
R = TypeVar("R")
NICENESS = 10  # beside a request, such a thread gets a tenth of the core


@dataclass
class Workload:
    """All the bulk work of one request, or of one step of a job."""

    seconds: float = 0  # that its items have taken so far
    cancelled: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        """Long work calls this often."""
        if self.cancelled.is_set():
            raise BusyError("The caller has gone.")


class Workers:
    """One thread to a core. The workload that has cost least so far goes first.

    An item is overtaken for at most as long as its workload has run, so no workload starves.
    """

    def __init__(self, threads: int) -> None:
        self.behind_requests = False  # a server sets it before any work is done
        self._threads, self._numbers = threads, count()
        self._waiting: PriorityQueue[tuple[float, int, Callable[[], None]]] = PriorityQueue()
        self._pool = ThreadPoolExecutor(threads, "bulk", self.give_way)

    def map(
        self, work: Callable[[T], R], items: Iterable[T], workload: Workload | None = None
    ) -> Iterator[R]:
        """In order. Call it outside any transaction, and never from within `work`."""
        own = workload or Workload()
        for result in _in_order(
            lambda item: self._submit(partial(work, item), own), items, self._threads
        ):
            own.check()
            yield result

    def give_way(self) -> None:
        """Puts this thread, and those that it starts, behind requests. Only Linux can."""
        if self.behind_requests and sys.platform == "linux":
            thread = threading.get_native_id()
            niceness = max(NICENESS, os.getpriority(os.PRIO_PROCESS, thread))
            os.setpriority(os.PRIO_PROCESS, thread, niceness)

    def _submit(self, work: Callable[[], R], workload: Workload) -> Future[R]:
        future: Future[R] = Future()
        turn = time.monotonic() + workload.seconds
        self._waiting.put((turn, next(self._numbers), partial(_run, work, workload, future)))
        self._pool.submit(lambda: self._waiting.get()[-1]())
        return future


def _run(work: Callable[[], Any], workload: Workload, future: Future[Any]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    started = time.monotonic()
    try:
        workload.check()
        result = work()
        workload.seconds += time.monotonic() - started
        future.set_result(result)
    except BaseException as error:
        future.set_exception(error)


def in_turn(threads: int, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """On threads of its own, for a command whose work waits for a service or for `Workers`."""
    with ThreadPoolExecutor(threads) as pool:
        yield from _in_order(lambda item: pool.submit(work, item), items, threads)


def _in_order(submit: Callable[[T], Future[R]], items: Iterable[T], threads: int) -> Iterator[R]:
    """It takes only a few items ahead of its results. A failure drops what has not begun."""
    ahead: deque[Future[R]] = deque()
    try:
        for item in items:
            ahead.append(submit(item))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        for future in ahead:
            future.cancel()
