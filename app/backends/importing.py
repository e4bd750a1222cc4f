"""Bulk enrolment: files wait in Postgres, and are enrolled a batch to a transaction."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from app.backends import enrolling
from app.backends.batches import in_parallel
from app.backends.service import Service
from app.errors import FacekeepError, InvalidInputError, LookAlikeError
from app.gallery import enrolment, jobs
from app.gallery.edits import editing
from app.gallery.enrolment import NewFace
from app.gallery.jobs import File, Job
from app.gallery.names import clean_name, printable
from app.sources.entries import Entry

log = logging.getLogger(__name__)


def start(
    service: Service, gallery: str, actor: str, total: int, face: str | None, force: bool
) -> Job:
    if not total:
        raise InvalidInputError("There are no files to enrol.")
    options = {"face": face, "force": force, "model": service.vision.model}
    with editing(service.database, gallery, actor, create=True) as edit:
        if service.vision.model:
            service.facenet.check(edit.gallery)
        return jobs.create(edit, "import", "receiving", options, total)


def feed(service: Service, job: Job, entries: Sequence[Entry]) -> Iterator[None]:
    """Stores the files, and pauses after each batch. At the end, any replica may take the job."""
    batch: list[File] = []
    held = 0
    for number, entry in enumerate(entries, 1):
        batch.append(file := _read(entry))
        held += len(file.content) if isinstance(file.content, bytes) else 0
        if held >= jobs.BATCH_BYTES or len(batch) == jobs.BATCH_FILES or number == len(entries):
            with editing(service.database, job.gallery, job.actor) as edit:
                jobs.add_files(edit, job, batch)
                if number == len(entries):
                    jobs.set_state(edit.connection, job, "running")
            batch, held = [], 0
            yield


def _read(entry: Entry) -> File:
    path, name = printable(entry.path), ""
    try:
        if not entry.person:
            raise InvalidInputError("No person goes with it. Put it in a folder with their name.")
        name = clean_name(entry.person)
        return File(path, name, entry.read())
    except FacekeepError as error:
        return File(path, name, error)


def step(service: Service, job: Job) -> None:
    with service.database.connect() as connection:
        if not (files := jobs.waiting(connection, job)):
            _finish(connection, job)
            return
    face, force = job.options["face"], job.options["force"]

    def prepare(file: File) -> NewFace | FacekeepError:
        assert isinstance(file.content, bytes)
        try:
            return enrolling.from_photo(service, file.content, file.name, face, force)
        except FacekeepError as error:
            return error
        except Exception:  # one odd file must not hold up the job for ever
            log.exception("a file of an import failed")
            return FacekeepError("Facekeep failed on this file. Its log has more.")

    results = dict(
        zip((f.id for f in files), in_parallel(service, job, prepare, files), strict=True)
    )
    _commit(service, job, results)


def _commit(service: Service, job: Job, results: dict[int, NewFace | FacekeepError]) -> None:
    with enrolling.admitting(service, job.gallery, job.actor, create=False) as edit:
        if not (names := jobs.still_waiting(edit, job, list(results))):
            return
        outcomes = {id: result for id, result in results.items() if id in names}
        new = {
            i: replace(r, person=names[i]) for i, r in outcomes.items() if isinstance(r, NewFace)
        }
        refused = {id: r for id, r in outcomes.items() if isinstance(r, FacekeepError)}
        if not job.options["force"]:
            screenings = enrolling.screen_all(service, edit, list(new.values()))
            for id, screening in zip(list(new), screenings, strict=True):
                if screening.look_alike:
                    refused[id] = LookAlikeError("", person=screening.look_alike)
                    del new[id]
        ids = enrolment.enrol(edit, list(new.values()))
        added = sum(face.id == id for face, id in zip(new.values(), ids, strict=True))
        jobs.close_files(edit, job, list(new), refused)
        jobs.advance(
            edit.connection, job, added=added, unchanged=len(new) - added, skipped=len(refused)
        )


def _finish(connection: Connection, job: Job) -> None:
    if job.state == "running":
        jobs.set_state(connection, job, "done")
    elif jobs.abandoned(connection, job):
        reason = "The sender stopped before all files had arrived. Run the import again."
        jobs.set_state(connection, job, "failed", reason)
