"""The resources of one Facekeep process, built once and passed in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from facekeep.database.engine import Database
from facekeep.database.opening import open_database
from facekeep.errors import BackendOffError, GalleryTooLargeError, ModelMismatchError
from facekeep.gallery.galleries import Gallery
from facekeep.metrics import Metrics
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.backends.interface import Backend
from facekeep.recognition.backends.rsc import RscBackend
from facekeep.recognition.workers import Workers
from facekeep.settings import Settings
from facekeep.vision import models
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.runtime import Runtime


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    metrics: Metrics
    runtime: Runtime
    backends: dict[str, Backend]  # those that are on; first, the default for new galleries
    workers: Workers

    def backend(self, name: str | None = None) -> Backend:
        name = name or next(iter(self.backends))
        if name not in self.backends:
            raise BackendOffError(models.why_off(name, self.settings))
        return self.backends[name]

    def backend_for(self, gallery: Gallery, asked: str | None = None) -> Backend:
        """The one that is asked for, or else the gallery's own, once it is seen to serve it."""
        name = asked or gallery.backend
        if not asked and not self.embedding_backends:
            name = None  # rsc alone is on, and it serves any gallery from the crops
        if not asked and name and name not in self.backends:
            raise BackendOffError(
                f"Gallery {gallery.name} uses {name}. {models.why_off(name, self.settings)} "
                "To move the gallery instead: "
                f"`facekeep reembed --gallery {gallery.name} --backend {self.backend().name}`."
            )
        backend = self.backend(name)
        backend.check(gallery)
        return backend

    def embedding_backend_for(self, gallery: Gallery, asked: str | None = None) -> EmbeddingBackend:
        """As `backend_for`, for work that rsc cannot do. The first that can stands in for it."""
        backend = self.backend_for(gallery, asked)
        if isinstance(backend, EmbeddingBackend):
            return backend
        if asked or not self.embedding_backends:
            raise BackendOffError(f"This needs embeddings, which {backend.name} does not make.")
        return self.embedding_backends[0]

    @property
    def embedding_backends(self) -> list[EmbeddingBackend]:
        return [b for b in self.backends.values() if isinstance(b, EmbeddingBackend)]

    def backends_for(self, gallery: Gallery) -> Iterator[Backend]:
        """Those that can serve this gallery, whether or not it is ready for them."""
        for backend in self.backends.values():
            try:
                backend.check(gallery)
            except (ModelMismatchError, GalleryTooLargeError):
                continue
            yield backend


def assemble(
    settings: Settings,
    database: Database,
    runtime: Runtime | None = None,
    metrics: Metrics | None = None,
) -> Service:
    metrics = metrics or Metrics()
    runtime = runtime or Runtime(settings, metrics)
    backends: dict[str, Backend] = {}
    for name, model in models.switched_on(settings).items():
        if isinstance(model, EmbeddingModel):
            backends[name] = EmbeddingBackend(name, model, runtime, database)
        else:
            backends[name] = RscBackend(name, model, runtime, database)
    return Service(settings, database, metrics, runtime, backends, Workers(settings.threads))


@contextmanager
def open_service(settings: Settings, *, create: bool = True) -> Iterator[Service]:
    """Loads no network: each is loaded on its first use."""
    with open_database(settings, create=create) as database:
        yield assemble(settings, database)
