"""The background tasks that keep a replica's caches and calibrations in step with the galleries."""

from functools import partial

from sqlalchemy import func, select

from facekeep.database import statistics
from facekeep.database.tables import Galleries, Spaces
from facekeep.errors import BackendOffError, BusyError
from facekeep.gallery import galleries, spaces
from facekeep.recognition import building
from facekeep.recognition.service import Service
from facekeep.tasks.scheduler import Task, digest

REST_SECONDS = 0.5  # so that a run of enrolments does not copy a large index each time


def tasks(service: Service) -> list[Task]:
    changes = func.concat(
        digest(Galleries.id, Galleries.revision, Galleries.backend, Galleries.model),
        digest(Spaces.id, Spaces.complete, Spaces.retired_at),
    )
    retired = select(func.min(Spaces.retired_at) + spaces.GRACE).scalar_subquery()
    return [
        Task("sweeping caches", partial(sweep, service), watch=changes, rest=REST_SECONDS),
        Task("holding rivals", partial(hold_rivals, service), watch=changes, rest=REST_SECONDS),
        Task("recalibrating", partial(recalibrate, service), watch=changes, rest=REST_SECONDS),
        Task("discarding old embeddings", partial(discard, service), due=retired),
    ]


def sweep(service: Service) -> None:
    """Drops erased vectors from memory."""
    with service.database.connect() as connection:
        every = galleries.with_faces(connection)
    for backend in service.backends.values():
        backend.sweep(every)


def hold_rivals(service: Service) -> None:
    """Apart from `sweep`, since a first load takes long."""
    with service.database.connect() as connection:
        every = galleries.with_faces(connection)
    for backend in service.embedding_backends:
        backend.rivals.keep_up(every)


def recalibrate(service: Service) -> bool:
    """Whether any gallery still waits for it."""
    with service.database.connect() as connection:
        statistics.analyse_outgrown(connection)
        every = galleries.with_faces(connection)
    failure, waiting = None, False
    for gallery in every:
        for backend in service.backends_for(gallery):
            try:
                if backend.name == gallery.backend:
                    building.ready(service, gallery, backend)
                waiting |= backend.calibrator.renew_if_due(gallery)
            except BackendOffError:
                continue
            except BusyError:
                waiting = True
            except Exception as error:  # one gallery's fault must not hold up the others
                failure = error
    if failure:
        raise failure
    return waiting


def discard(service: Service) -> bool:
    """Deletes a batch of what galleries that have moved left behind."""
    with service.database.connect() as connection:
        return spaces.discard_retired(connection)
