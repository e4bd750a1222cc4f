"""The handler of a move to another backend or other weights: build their space, then switch."""

from sqlalchemy import Connection

from facekeep.errors import ConflictError
from facekeep.gallery import backlog, people, spaces
from facekeep.gallery.edits import Edit, editing
from facekeep.gallery.galleries import Gallery
from facekeep.recognition.backends.interface import Backend
from facekeep.recognition.building import Builder
from facekeep.recognition.service import Service
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job

KIND = "reembed"


def step(service: Service, job: Job) -> None:
    builder = Builder.of(service, job)
    if not builder.advance():
        return
    with editing(service.database, job.gallery, job.actor) as edit:
        if not jobs.get(edit.connection, edit.gallery.id, job.id).finished:
            switch_if_ready(edit, builder.backend, job)


def switch_if_ready(edit: Edit, backend: Backend, job: Job) -> None:
    if not edit.gallery.ready_for(backend.model_id):
        return
    check(edit, backend)
    if edit.gallery.faces:
        spaces.make_default(edit, spaces.keep(edit, backend.name, backend.model_id))
    else:
        edit.update(backend=backend.name, model=None)
    edit.record("gallery.reembedded", [edit.gallery.id])
    jobs.set_state(edit.connection, job, "done")


def check(edit: Edit, backend: Backend) -> None:
    """Refuses a move after which someone would be recognised no more."""
    if fault := too_few_people(edit.connection, edit.gallery, backend):
        raise ConflictError(f"{fault} Enrol more people first, or keep the gallery as it is.")
    if count := backlog.count_cropless(edit.connection, edit.gallery.id):
        raise ConflictError(
            f"Faces that were enrolled as embeddings ({count}) have no crop to carry them over. "
            "Delete them first (their box is null), or keep the gallery as it is."
        )


def too_few_people(connection: Connection, gallery: Gallery, backend: Backend) -> str | None:
    """Why the backend would name nobody in a gallery that has faces, if that is so."""
    needed = backend.fewest_people
    if not (needed and gallery.named_faces):
        return None
    if (count := people.count_with_faces(connection, gallery.id, needed)) == needed:
        return None
    return (
        f"The {backend.name} backend names nobody until {needed} people have a face, "
        f"and gallery {gallery.name} has {count}."
    )
