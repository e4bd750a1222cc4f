"""The handler of a move to another backend or other weights: build their space, then switch."""

from facekeep.backends.interface import Backend
from facekeep.errors import ConflictError
from facekeep.gallery import backlog, spaces
from facekeep.gallery.edits import Edit, editing
from facekeep.jobs import queue
from facekeep.jobs.building import Builder
from facekeep.jobs.queue import Job
from facekeep.service import Service

KIND = "reembed"


def step(service: Service, job: Job) -> None:
    builder = Builder.of(service, job)
    if not builder.advance():
        return
    with editing(service.database, job.gallery, job.actor) as edit:
        if not queue.get(edit.connection, edit.gallery.id, job.id).finished:
            switch_if_ready(edit, builder.backend, job)


def switch_if_ready(edit: Edit, backend: Backend, job: Job) -> None:
    if not edit.gallery.ready_for(backend.model_id):
        return
    require_crops(edit)
    if edit.gallery.faces:
        spaces.make_default(edit, spaces.keep(edit, backend.name, backend.model_id))
    else:
        edit.update(backend=backend.name, model=None)
    edit.record("gallery.reembedded", [edit.gallery.id])
    queue.set_state(edit.connection, job, "done")


def require_crops(edit: Edit) -> None:
    if count := backlog.count_cropless(edit.connection, edit.gallery.id):
        raise ConflictError(
            f"Faces that were enrolled as embeddings ({count}) have no crop to carry them over. "
            "Delete them first (their box is null), or keep the gallery as it is."
        )
