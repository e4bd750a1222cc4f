"""Moves a gallery to this service's model: embed every crop aside, then switch at once."""

from app.backends.batches import in_parallel
from app.backends.service import Service
from app.errors import ConflictError
from app.gallery import derived, jobs
from app.gallery.edits import Edit, editing
from app.gallery.jobs import Job


def start(service: Service, gallery: str, actor: str) -> Job:
    model = service.facenet.model
    with editing(service.database, gallery, actor) as edit:
        if edit.gallery.model in (None, model):
            raise ConflictError(
                f"Gallery {gallery} needs no change: nothing in it is another model's."
            )
        _require_crops(edit)
        return jobs.create(edit, "reembed", "running", {"model": model}, edit.gallery.faces)


def step(service: Service, job: Job) -> None:
    model = service.facenet.model
    if model != job.options["model"]:
        raise ConflictError("No service runs the weights that this job was started with.")
    with service.database.connect() as connection:
        crops = derived.unstaged_crops(connection, job.gallery_id, model)
    embeddings = in_parallel(service, job, service.facenet.embed_crop, crops.values())
    with editing(service.database, job.gallery, job.actor) as edit:
        if jobs.get(edit.connection, edit.gallery.id, job.id).finished:
            return
        if edit.gallery.model != model:
            staged = derived.stage(edit, model, dict(zip(crops, embeddings, strict=True)))
            jobs.advance(edit.connection, job, added=staged)
            if derived.unstaged_crops(edit.connection, job.gallery_id, model):
                return
            _require_crops(edit)
            derived.switch_over(edit, model)
        jobs.set_state(edit.connection, job, "done")


def _require_crops(edit: Edit) -> None:
    if count := derived.count_cropless(edit.connection, edit.gallery.id):
        raise ConflictError(
            f"{count} faces were enrolled as embeddings, so no crop can carry them over. Delete "
            "them first (they are those whose `box` is null), or keep the earlier weights."
        )
