"""Gets the default backend ready, and the others on their way."""

from collections.abc import Iterator

from facekeep.access.callers import OPERATOR
from facekeep.errors import SetupError
from facekeep.maintenance import backends, galleries
from facekeep.recognition.service import Service
from facekeep.vision import models

# Long enough to learn that weights cannot be had, and short beside the rest of a start.
QUICK_FAILURE_SECONDS = 0.5


def start(service: Service) -> None:
    """Fails if the default backend cannot be had, unless there are galleries that need another."""
    default, *others = service.backends.values()
    for backend in others:
        backend.pipeline.prepare()
    if not (fault := default.pipeline.fault()):
        default.pipeline.load()
        return
    used = {gallery.backend for gallery in galleries.reached(service.database, OPERATOR)}
    if not any(backend.name in used and not backend.pipeline.fault() for backend in others):
        raise SetupError(fault)


def states(service: Service) -> dict[str, str | None]:
    """What keeps each backend from serving: "" for nothing, and None while it is being prepared."""
    waits = QUICK_FAILURE_SECONDS / len(service.backends)
    return {name: backend.pipeline.fault(waits) for name, backend in service.backends.items()}


def remarks(service: Service) -> Iterator[str]:
    """What an operator should know of backends that are not installed, and of the galleries."""
    yield from models.not_installed(service.settings)
    for gallery in galleries.reached(service.database, OPERATOR):
        if remark := backends.remark(service, gallery):
            yield remark
