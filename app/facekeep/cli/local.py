"""This machine's database, opened by a command, which does there what a service would."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from facekeep import memory
from facekeep.access.callers import OPERATOR
from facekeep.client import Client
from facekeep.database.opening import NoDatabaseError
from facekeep.errors import BusyError, DatabaseUnavailableError
from facekeep.events import pictures, sighting_log
from facekeep.gallery.scope import Scope
from facekeep.maintenance import erasure, purge
from facekeep.recognition.service import Service, open_service
from facekeep.settings import load_settings
from facekeep.tasks import job_management

DAYS = 7 * 24 * 3600  # seconds: a command may take as long as it needs


@dataclass(frozen=True)
class Local:
    service: Service
    scope: Scope

    @contextmanager
    def client(self) -> Iterator[Client]:
        with memory.loading():
            from facekeep.api.loopback import serving

        with serving(self.service) as (url, key), Client(url, key, timeout=DAYS, patience=0) as own:
            yield own

    def steps(self, job_id: str, feeding: Iterable[None]) -> Iterator[object]:
        from facekeep import background

        job = job_management.get(self.scope, UUID(job_id))
        return background.job_runner(self.service).finish(job, feeding)


@contextmanager
def opened(gallery: str, *, create: bool, trial: bool) -> Iterator[Local]:
    memory.tune()
    settings = load_settings()
    with ExitStack() as stack:
        try:
            service = stack.enter_context(open_service(settings, create=create and not trial))
        except NoDatabaseError:
            if not trial:
                raise
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            empty = settings.model_copy(update={"data_dir": scratch, "database_url": None})
            service = stack.enter_context(open_service(empty))
        _erase_expired(service)
        scope = Scope(service.database, OPERATOR, gallery)
        if not create:
            scope.known()
        yield Local(service, scope)
        with suppress(BusyError, DatabaseUnavailableError):
            purge.purge_if_due(service.database, patience=timedelta(0))


def _erase_expired(service: Service) -> None:
    erasure.erase_expired(service)
    sighting_log.erase_expired(service.database)
    with service.database.connect() as connection:
        pictures.expire(connection)
