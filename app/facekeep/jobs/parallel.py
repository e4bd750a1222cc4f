"""Inference for a batch."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
NICENESS = 10  # beside a request, such a thread gets a tenth of the core


def in_parallel(threads: int, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Call outside any transaction. A failure or an interrupt drops what has not begun."""
    pool = ThreadPoolExecutor(threads, "job")
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def in_turn(threads: int, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `in_parallel`, for any number of items: it takes only a few ahead of its results."""
    pool, ahead = ThreadPoolExecutor(threads, "bulk"), deque[Future[R]]()
    try:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def give_way() -> None:
    """Puts this thread, and those that it starts, behind requests. Only Linux can."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(
            os.PRIO_PROCESS, thread, max(NICENESS, os.getpriority(os.PRIO_PROCESS, thread))
        )
