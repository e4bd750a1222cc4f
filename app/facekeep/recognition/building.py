"""Builds a gallery's space for a backend from the crops: at once if it is small, or as a job.

Inference and the search for rivals run outside the gallery's lock, so writers hardly wait.
"""

import threading
from dataclasses import dataclass
from uuid import UUID
from weakref import WeakValueDictionary

import numpy as np

from facekeep.errors import BackendOffError, NotFoundError, NotReadyError
from facekeep.gallery import backlog, galleries, spaces, thresholds
from facekeep.gallery.backlog import StoredCrop
from facekeep.gallery.edits import Edit, editing
from facekeep.gallery.galleries import Gallery, Space
from facekeep.recognition.backends.interface import Backend
from facekeep.recognition.service import Service
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job
from facekeep.vision.crops import Crop

AT_ONCE_UP_TO = 600  # faces: a few seconds of inference on two cores
EMBED_BATCH = 128
SETTLE_BATCH = 4096  # each reads the whole space once, and is stored under the lock
ACTOR = "service"

_guard = threading.Lock()
_builders: WeakValueDictionary[tuple[UUID, str], threading.Lock] = WeakValueDictionary()


def ready(service: Service, gallery: Gallery, backend: Backend) -> Gallery:
    """The gallery, once the backend can match against all its faces."""
    if gallery.ready_for(backend.model_id):
        return gallery
    backend.pipeline.load()
    with _guard:
        builder = _builders.setdefault((gallery.id, backend.model_id), threading.Lock())
    with builder:
        while not (gallery := _find(service, gallery.name)).ready_for(backend.model_id):
            if job := _job_if_large(service, gallery, backend):
                progress = round(min(0.99, job.processed / max(job.total, 1)), 2)
                raise NotReadyError(
                    f"The templates for {backend.name} are being built from the gallery's crops: "
                    f"{progress:.0%} done. Try again shortly.",
                    progress=progress,
                    job=str(job.id),
                )
            Builder(service, gallery.name, backend).advance()
    return gallery


def _find(service: Service, name: str) -> Gallery:
    with service.database.connect() as connection:
        return galleries.find(connection, name)


def _job_if_large(service: Service, gallery: Gallery, backend: Backend) -> Job | None:
    """The job that builds this space, which is started if none does and much is missing."""
    with service.database.connect() as connection:
        job = jobs.unfinished_for(connection, gallery.id, backend.model_id)
        space, limit = gallery.space(backend.model_id), AT_ONCE_UP_TO + 1
        lacking = gallery.faces
        if space and lacking >= limit:
            lacking = backlog.size(connection, space, limit)
            lacking += len(backlog.unsettled(connection, space, limit))
    if lacking <= AT_ONCE_UP_TO:
        return None
    if job:
        return job
    with editing(service.database, gallery.name, ACTOR) as edit:
        job = jobs.unfinished_for(edit.connection, gallery.id, backend.model_id)
        return job or start(edit, "build", backend)


def start(edit: Edit, kind: str, backend: Backend) -> Job:
    if not edit.gallery.exists:
        raise NotFoundError("There is no such gallery.")
    space = edit.gallery.space(backend.model_id)
    total = backlog.size(edit.connection, space) if space else edit.gallery.faces
    options = {"backend": backend.name, "model": backend.model_id}
    return jobs.create(edit, kind, "running", options, total)


@dataclass(frozen=True)
class Builder:
    service: Service
    gallery: str
    backend: Backend
    job: Job | None = None

    @classmethod
    def of(cls, service: Service, job: Job) -> "Builder":
        backend = service.backend(job.options["backend"])
        if backend.model_id != job.options["model"]:
            raise BackendOffError("No service runs the weights that this job was started with.")
        return cls(service, job.gallery, backend, job)

    def advance(self) -> bool:
        """Does one batch. True once the space is complete."""
        database, backend = self.service.database, self.backend
        with editing(database, self.gallery, ACTOR) as edit:
            if edit.gallery.ready_for(backend.model_id):
                return True
            space = spaces.keep(edit, backend.name, backend.model_id)
        if self._embed(space) or self._settle(space):
            return False
        with editing(database, self.gallery, ACTOR) as edit:
            return _kept(edit, space) and backlog.close(edit, space)

    def _embed(self, space: Space) -> bool:
        database, job = self.service.database, self.job
        after = job.options.get("after") if job else None
        with database.connect() as connection:
            crops = after and backlog.crops(connection, space, UUID(after), EMBED_BATCH)
            if not (crops := crops or backlog.crops(connection, space, None, EMBED_BATCH)):
                return False
        embeddings = self.service.workers.map(self._embed_one, crops)
        by_face = {crop.face_id: one for crop, one in zip(crops, embeddings, strict=True)}
        with editing(database, self.gallery, ACTOR) as edit:
            added = backlog.add(edit, space, by_face) if _kept(edit, space) else 0
            if job:
                jobs.advance(edit.connection, job, added=added)
                jobs.note(edit.connection, job, after=str(crops[-1].face_id))
        return True

    def _embed_one(self, stored: StoredCrop) -> np.ndarray:
        return self.backend.pipeline.embed_crop(Crop.from_jpeg(stored.jpeg, stored.landmarks))

    def _settle(self, space: Space) -> bool:
        database = self.service.database
        with database.transaction("REPEATABLE READ") as connection:
            if not (faces := backlog.unsettled(connection, space, SETTLE_BATCH)):
                return False
            revision = galleries.find(connection, self.gallery).revision
            settlement = thresholds.compute(connection, space, faces)
        with editing(database, self.gallery, ACTOR) as edit:
            thresholds.store_late(edit, space, settlement, revision)
        return True


def _kept(edit: Edit, space: Space) -> bool:
    return any(kept.id == space.id for kept in edit.gallery.spaces)


def step(service: Service, job: Job) -> None:
    """The handler of a build that a request has set off."""
    if Builder.of(service, job).advance():
        with service.database.connect() as connection:
            jobs.set_state(connection, job, "done")
