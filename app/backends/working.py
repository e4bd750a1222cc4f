"""Runs jobs, a batch at a time, so that several share a process fairly."""

from datetime import timedelta
from uuid import UUID

from app.backends import importing, reembedding
from app.backends.service import Service
from app.errors import BusyError, DatabaseUnavailableError, FacekeepError
from app.gallery import jobs

STEPS = {"import": importing.step, "reembed": reembedding.step}


def work(service: Service, only: UUID | None = None) -> bool:
    """Does one batch of one job. False if there was none to take."""
    with service.database.connect() as connection:
        job = jobs.claim(connection, service.vision.model, only)
    if job is None:
        return False
    try:
        STEPS[job.kind](service, job)
    except (DatabaseUnavailableError, BusyError):
        raise
    except FacekeepError as error:
        with service.database.transaction() as connection:
            jobs.set_state(connection, job, "failed", str(error))
    with service.database.connect() as connection:
        jobs.hold(connection, job, timedelta(0))
    return True
