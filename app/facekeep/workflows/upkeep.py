"""What a serving process does between requests."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from facekeep import memory
from facekeep.database import statistics
from facekeep.errors import BackendOffError, BusyError, DatabaseUnavailableError
from facekeep.events import outbox
from facekeep.events.courier import Courier
from facekeep.gallery import galleries, spaces, visits
from facekeep.jobs import building
from facekeep.jobs.worker import work
from facekeep.service import Service
from facekeep.workflows import erasure, purge, sightings

PAUSE_SECONDS, PURGE_PAUSE_SECONDS = 0.5, 60
NEWS_PAUSE_SECONDS, LAPSE_PAUSE_SECONDS = 0.25, 1
MEMORY_PAUSE_SECONDS = 3
log = logging.getLogger(__name__)


def watch(service: Service) -> None:
    """Drops erased vectors from memory, and restarts an embedded database that has died."""
    try:
        with service.database.connect() as connection:
            every = galleries.with_faces(connection)
    except DatabaseUnavailableError:
        if service.database.revive:
            service.database.revive()
        raise
    for backend in service.backends.values():
        backend.sweep(every)


def recalibrate(service: Service) -> None:
    with service.database.connect() as connection:
        statistics.analyse_outgrown(connection)
        every = galleries.with_faces(connection)
    failure = None
    for gallery in every:
        for backend in service.backends_for(gallery):
            try:
                if backend.name == gallery.backend:
                    building.ready(service, gallery, backend)
                backend.calibrator.renew_if_due(gallery)
            except (BusyError, BackendOffError):
                continue
            except Exception as error:  # one gallery's fault must not hold up the others
                failure = error
    if failure:
        raise failure


def discard(service: Service) -> bool:
    """Deletes what galleries that have moved left behind."""
    with service.database.connect() as connection:
        return spaces.discard_retired(connection)


def expire(service: Service) -> None:
    erasure.erase_expired(service)


def tell_of_visits(service: Service) -> None:
    service.recorder.tell_what_is_due()


def let_lapse(service: Service) -> None:
    sightings.erase_expired(service.database)
    with service.database.connect() as connection:
        visits.expire(connection, datetime.now(UTC) - service.recorder.gap)
        outbox.expire(connection)
    service.recorder.forget()


def purge_erased(service: Service) -> None:
    purge.purge_if_due(service.database, purge.PATIENCE)


def give_back_memory(_: Service) -> None:
    memory.give_back()


def labour(service: Service) -> bool:
    return work(service) or discard(service)


@contextmanager
def running(service: Service) -> Iterator[None]:
    stop = threading.Event()

    def repeat(chore: Callable[[Service], bool | None], pause: float) -> None:
        """A chore returns True to go on at once."""
        busy = failing = False
        while not stop.wait(0 if busy else pause):
            try:
                busy, failing = bool(chore(service)), False
            except Exception:
                if not failing and not stop.is_set():
                    log.exception("%s failed, and will be retried", chore.__name__)
                busy, failing = False, True

    # All are safe to cut off at exit: each commits in transactions.
    chores: list[tuple[Callable[[Service], bool | None], float]] = [
        (chore, PAUSE_SECONDS) for chore in (watch, recalibrate, labour, expire)
    ]
    broker = service.recorder.broker
    courier = Courier(service.database, broker)

    def dispatch(_: Service) -> None:
        courier.dispatch()

    chores += [(tell_of_visits, NEWS_PAUSE_SECONDS), (dispatch, NEWS_PAUSE_SECONDS)]
    chores += [(give_back_memory, MEMORY_PAUSE_SECONDS)]
    chores += [(let_lapse, LAPSE_PAUSE_SECONDS), (purge_erased, PURGE_PAUSE_SECONDS)]
    threads = [threading.Thread(target=repeat, args=chore, daemon=True) for chore in chores]
    if broker:
        broker.start()
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        if broker:
            broker.stop()
        service.database.interrupt()
        deadline = time.monotonic() + 2
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
