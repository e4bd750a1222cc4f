"""The handler of a change of model: embed every crop aside, then switch at once."""

from facekeep.errors import ConflictError
from facekeep.gallery import derived
from facekeep.gallery.edits import Edit, editing
from facekeep.jobs import queue
from facekeep.jobs.batches import in_parallel
from facekeep.jobs.queue import Job
from facekeep.service import Service


def step(service: Service, job: Job) -> None:
    backend = service.embedding_backend()
    if (model := backend.model.id) != job.options["model"]:
        raise ConflictError("No service runs the weights that this job was started with.")
    with service.database.connect() as connection:
        crops = derived.unstaged_crops(connection, job.gallery_id, model)
    embeddings = in_parallel(service, job, backend.embed_stored, crops.values())
    with editing(service.database, job.gallery, job.actor) as edit:
        if queue.get(edit.connection, edit.gallery.id, job.id).finished:
            return
        if edit.gallery.model != model:
            staged = derived.stage(edit, model, dict(zip(crops, embeddings, strict=True)))
            queue.advance(edit.connection, job, added=staged)
            if derived.unstaged_crops(edit.connection, job.gallery_id, model):
                return
            require_crops(edit)
            derived.switch_over(edit, model)
        queue.set_state(edit.connection, job, "done")


def require_crops(edit: Edit) -> None:
    if count := derived.count_cropless(edit.connection, edit.gallery.id):
        raise ConflictError(
            f"{count} faces were enrolled as embeddings, so no crop can carry them over. Delete "
            "them first (they are those whose `box` is null), or keep the earlier weights."
        )
