"""The resources of one Facekeep process, built once and passed in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend
from facekeep.backends.rsc import RscBackend
from facekeep.database.engine import Database
from facekeep.database.opening import open_database
from facekeep.errors import BackendOffError, GalleryTooLargeError, ModelMismatchError
from facekeep.gallery import galleries
from facekeep.gallery.galleries import Gallery
from facekeep.metrics import Metrics
from facekeep.settings import Settings
from facekeep.vision import models
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.runtime import Runtime


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    metrics: Metrics
    backends: dict[str, Backend]  # the default first

    @property
    def model_id(self) -> str | None:
        """Of what makes this service's embeddings, if anything does."""
        default = self.backend()
        return default.model.id if isinstance(default, EmbeddingBackend) else None

    def backend(self, name: str | None = None) -> Backend:
        name = name or next(iter(self.backends))
        if name not in self.backends:
            raise BackendOffError(f"This service runs without {name}: see FACEKEEP_BACKENDS.")
        return self.backends[name]

    def embedding_backend(self) -> EmbeddingBackend:
        if not isinstance(backend := self.backend(), EmbeddingBackend):
            raise BackendOffError("This service makes no embeddings: see FACEKEEP_BACKENDS.")
        return backend

    def backends_for(self, gallery: Gallery) -> Iterator[Backend]:
        """Those that can serve this gallery."""
        for backend in self.backends.values():
            try:
                backend.check(gallery)
            except (ModelMismatchError, GalleryTooLargeError):
                continue
            yield backend

    def open(self, name: str, backend: Backend) -> Gallery:
        """The gallery as it is now, ready for this backend."""
        with self.database.connect() as connection:
            gallery = galleries.find(connection, name)
        backend.check(gallery)
        return backend.catch_up(gallery)

    def load(self) -> None:
        """Loads every backend's weights now, rather than at first use."""
        for backend in self.backends.values():
            backend.pipeline.load()


def assemble(settings: Settings, database: Database, runtime: Runtime, metrics: Metrics) -> Service:
    backends: dict[str, Backend] = {}
    for name, model in models.switched_on(settings).items():
        if isinstance(model, EmbeddingModel):
            backends[name] = EmbeddingBackend(name, model, runtime, database)
        else:
            backends[name] = RscBackend(name, model, runtime, database)
    return Service(settings, database, metrics, backends)


@contextmanager
def open_service(settings: Settings) -> Iterator[Service]:
    metrics = Metrics()
    with open_database(settings) as database:
        yield assemble(settings, database, Runtime(settings, metrics), metrics)
