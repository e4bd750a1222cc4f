"""Runs each background task when it has work. One query finds that out for all of them."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy import func, select

from facekeep.database.engine import Database
from facekeep.database.notifications import Listener
from facekeep.errors import DatabaseUnavailableError

# Seconds between two queries: at most, at most where no notification can arrive, and at least.
POLL, POOLED_POLL, SHORTEST_POLL = 5, 0.5, 0.05
BUSY_POLL = 0.25  # while a task is due
RETRY_SECONDS, STOP_SECONDS = 0.5, 2
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Task:
    """It runs at the start too. It must commit in transactions, since an exit may cut it off."""

    name: str
    run: Callable[[], bool | None]  # True if it has more to do
    due: Any = None  # SQL for the time from which it has work
    watch: Any = None  # SQL for a value. The task runs when that changes.
    every: float | None = None  # seconds after which it runs in any case
    rest: float = 0  # seconds between two runs, at least
    wake: threading.Event = field(default_factory=threading.Event)


@contextmanager
def running(database: Database, tasks: Sequence[Task]) -> Iterator[None]:
    """Each task has a thread that sleeps until it is woken, so that none holds up another."""
    stop = threading.Event()
    loops = [partial(_repeat, task, stop) for task in tasks]
    loops.append(partial(_monitor, database, tasks, stop))
    threads = [threading.Thread(target=loop, daemon=True) for loop in loops]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for task in tasks:
            task.wake.set()
        database.interrupt()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def _repeat(task: Task, stop: threading.Event) -> None:
    failing = False
    while not stop.is_set():
        try:
            more, failing = task.run(), False
        except Exception:
            if not (failing or stop.is_set()):
                log.exception("%s failed, and will be retried", task.name)
            more = failing = True
        stop.wait(RETRY_SECONDS if failing else task.rest)
        if not more:
            task.wake.wait(task.every)
        task.wake.clear()


def _monitor(database: Database, tasks: Sequence[Task], stop: threading.Event) -> None:
    """It also restarts an embedded database that has died."""

    def run() -> None:
        try:
            _wake_when_due(database, tasks, stop)
        except DatabaseUnavailableError:
            if database.revive and not stop.is_set():
                database.revive()
            raise

    _repeat(Task("watching the database", run, every=0), stop)


def _wake_when_due(database: Database, tasks: Sequence[Task], stop: threading.Event) -> None:
    timed = [task for task in tasks if task.due is not None]
    watching = [task for task in tasks if task.watch is not None]
    query = select(
        *(func.extract("epoch", task.due - func.now()) for task in timed),
        *(task.watch for task in watching),
    )
    before: dict[Task, object] = {}
    with database.connect() as connection:
        listener = Listener(connection)
        while not stop.is_set():
            row, pause = (
                connection.execute(query).one(),
                POLL if listener.listening else POOLED_POLL,
            )
            for task, seconds in zip(timed, row, strict=False):
                if seconds is not None:
                    pause = min(pause, float(seconds) if seconds > 0 else BUSY_POLL)
                    if seconds <= 0:
                        task.wake.set()
            for task, value in zip(watching, row[len(timed) :], strict=True):
                if task not in before or before[task] != value:
                    task.wake.set()
                before[task] = value
            deadline = time.monotonic() + pause
            stop.wait(SHORTEST_POLL)
            while not stop.is_set() and (left := deadline - time.monotonic()) > 0:
                if listener.wait(min(left, BUSY_POLL)):
                    break


def digest(*columns: Any) -> Any:
    """For a task's `watch`: it changes when any row of these columns does."""
    return select(
        func.sum(func.hashtextextended(func.concat_ws(" ", *columns), 0))
    ).scalar_subquery()
