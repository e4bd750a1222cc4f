"""Moves a gallery to this service's model, from its stored crops."""

from facekeep.errors import ConflictError
from facekeep.jobs import queue, reembedding
from facekeep.jobs.queue import Job
from facekeep.service import Service
from facekeep.workflows.scope import Scope


def start(service: Service, scope: Scope) -> Job:
    model = service.embedding_backend().model.id
    with scope.editing() as edit:
        if edit.gallery.model in (None, model):
            raise ConflictError(
                f"Gallery {scope.gallery} needs no change: nothing in it is another model's."
            )
        reembedding.require_crops(edit)
        return queue.create(edit, "reembed", "running", {"model": model}, edit.gallery.faces)
