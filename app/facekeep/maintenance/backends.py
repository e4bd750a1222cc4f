"""Which backend serves a gallery, and moving it to another."""

from dataclasses import dataclass

from facekeep.access.callers import Role
from facekeep.errors import (
    BackendOffError,
    ConflictError,
    GalleryTooLargeError,
    ModelMismatchError,
    NotFoundError,
)
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.maintenance import moves
from facekeep.recognition import building
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.service import Service
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job


@dataclass(frozen=True)
class Offer:
    backend: str  # the gallery's
    model: str | None  # what makes that backend's embeddings here
    models: dict[str, str]  # of every backend that is on and makes embeddings


def offer(service: Service, scope: Scope | None) -> Offer:
    name = (scope and scope.find().backend) or service.backend().name
    models = {backend.name: backend.model_id for backend in service.embedding_backends}
    return Offer(name, models.get(name), models)


def ready_model(service: Service, scope: Scope, asked: str | None) -> str | None:
    """The id of the model that is asked for, once the gallery has all its thresholds."""
    if asked is None:
        return None
    backend = service.backend_for(gallery := scope.find(), asked)
    building.ready(service, gallery, backend)
    return backend.model_id


def move(service: Service, scope: Scope, name: str | None = None) -> Job:
    """To that backend; or by default to this service's weights for the gallery's own."""
    if not scope.find().exists:
        raise NotFoundError("There is no such gallery.")
    if job := choose(service, scope, name):
        return job
    raise ConflictError(
        f"Gallery {scope.gallery} needs no change: it has that backend and its weights already."
    )


def choose(service: Service, scope: Scope, name: str | None) -> Job | None:
    """Gives the move, if one is needed, and calls off any that goes elsewhere."""
    scope.caller.require(Role.ADMIN)
    backend = service.backend(name or scope.find().backend)
    if scope.find().faces:
        backend.pipeline.load()
    with scope.editing(create=True) as edit:
        edit.update(provisional=False)
        gallery, same = edit.gallery, None
        for job in jobs.unfinished(edit.connection, gallery.id):
            if job.kind == moves.KIND and job.options["model"] == backend.model_id:
                same = job
            elif job.kind == moves.KIND:
                jobs.set_state(edit.connection, job, "failed", "Another move took its place.")
        if same or (gallery.backend == backend.name and gallery.model in (None, backend.model_id)):
            return same
        if not isinstance(backend, EmbeddingBackend):
            backend.check(gallery)
        moves.check(edit, backend)
        job = building.start(edit, moves.KIND, backend)
        moves.switch_if_ready(edit, backend, job)
        return jobs.get(edit.connection, gallery.id, job.id)


def moving(scope: Scope) -> Job | None:
    with scope.reading() as (connection, gallery):
        unfinished = jobs.unfinished(connection, gallery.id)
    return next((job for job in unfinished if job.kind == moves.KIND), None)


def fault(service: Service, gallery: Gallery) -> str | None:
    """Why this service names nobody in the gallery, if it cannot."""
    try:
        backend = service.backend_for(gallery)
    except (BackendOffError, ModelMismatchError, GalleryTooLargeError) as error:
        return str(error)
    with service.database.connect() as connection:
        return moves.too_few_people(connection, gallery, backend)


def remark(service: Service, gallery: Gallery) -> str | None:
    """What its operator should know at start-up."""
    default = service.backend().name
    if found := fault(service, gallery):
        return found
    if gallery.backend in (None, default) or not service.embedding_backends:
        return None
    return (
        f"Gallery {gallery.name} stays on {gallery.backend}, while new ones use {default}. To "
        f"move it: `facekeep reembed --gallery {gallery.name} --backend {default}`."
    )
