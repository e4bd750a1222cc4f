"""Inference for a job's batch."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from facekeep.jobs import queue
from facekeep.jobs.queue import Job
from facekeep.service import Service

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(service: Service, job: Job, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """On every core, outside any transaction, and renewing the job's lease as it goes."""
    results, renewed = [], time.monotonic()
    pool = ThreadPoolExecutor(service.settings.threads, "job")
    try:
        for result in pool.map(work, items):
            results.append(result)
            if time.monotonic() - renewed > queue.LEASE.total_seconds() / 4:
                with service.database.connect() as connection:
                    queue.hold(connection, job)
                renewed = time.monotonic()
    finally:
        pool.shutdown(cancel_futures=True)
    return results
