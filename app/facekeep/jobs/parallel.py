"""Inference for a batch."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(threads: int, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Call outside any transaction. A failure or an interrupt drops what has not begun."""
    pool = ThreadPoolExecutor(threads, "job")
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
