"""The resources of one Facekeep process, built once and passed in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from app.backends.facenet import FacenetBackend
from app.backends.interface import Backend
from app.backends.rsc import RscBackend
from app.errors import BackendOffError, GalleryTooLargeError, ModelMismatchError
from app.gallery import galleries
from app.gallery.database import Database
from app.gallery.galleries import Gallery
from app.gallery.opening import open_database
from app.matching import priors
from app.metrics import Metrics
from app.settings import Settings
from app.vision.pipeline import Vision


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    vision: Vision
    metrics: Metrics
    backends: dict[str, Backend]

    @property
    def default_backend(self) -> str:
        return next(iter(self.backends))

    @property
    def facenet(self) -> FacenetBackend:
        backend = self.backend("facenet")
        assert isinstance(backend, FacenetBackend)
        return backend

    @property
    def rsc(self) -> RscBackend:
        backend = self.backend("rsc")
        assert isinstance(backend, RscBackend)
        return backend

    def backend(self, name: str) -> Backend:
        if name not in self.backends:
            raise BackendOffError(f"This service runs without {name}: see FACEKEEP_BACKENDS.")
        return self.backends[name]

    def backends_for(self, gallery: Gallery) -> Iterator[Backend]:
        """Those that can serve this gallery."""
        for backend in self.backends.values():
            try:
                backend.check(gallery)
            except (ModelMismatchError, GalleryTooLargeError):
                continue
            yield backend

    def open(self, name: str, backend: str) -> Gallery:
        """The gallery as it is now, ready for this backend."""
        with self.database.connect() as connection:
            gallery = galleries.find(connection, name)
        self.backend(backend).check(gallery)
        return self.backend(backend).catch_up(gallery)


def assemble(settings: Settings, database: Database, vision: Vision, metrics: Metrics) -> Service:
    backends: dict[str, Backend] = {}
    if vision.model:
        prior = priors.load("facenet", settings.prior_file)
        backends["facenet"] = FacenetBackend(database, vision, vision.model, prior)
    if "rsc" in settings.backends:
        backends["rsc"] = RscBackend(database, vision, priors.load("rsc", settings.prior_file))
    return Service(settings, database, vision, metrics, backends)


@contextmanager
def open_service(settings: Settings) -> Iterator[Service]:
    metrics = Metrics()
    vision = Vision(settings, metrics)
    with open_database(settings) as database:
        yield assemble(settings, database, vision, metrics)
