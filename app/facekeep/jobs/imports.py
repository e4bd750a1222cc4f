"""The handler of imports: waiting files are enrolled a batch to a transaction."""

import logging
from dataclasses import replace

from facekeep.errors import (
    BackendOffError,
    BusyError,
    ConflictError,
    FacekeepError,
    LookAlikeError,
    ModelMismatchError,
)
from facekeep.gallery import galleries, new_faces
from facekeep.gallery.new_faces import NewFace
from facekeep.intake import Intake
from facekeep.jobs import building, files, queue
from facekeep.jobs.files import File
from facekeep.jobs.parallel import in_parallel
from facekeep.jobs.queue import Job
from facekeep.service import Service

log = logging.getLogger(__name__)


def step(service: Service, job: Job) -> None:
    with service.database.connect() as connection:
        if not (batch := files.waiting(connection, job)):
            if job.state == "running":
                queue.set_state(connection, job, "done")
            elif queue.abandoned(connection, job):
                raise ConflictError(
                    "The sender stopped before all files had arrived. Run the import again."
                )
            return
        gallery = galleries.find(connection, job.gallery)
    try:
        backend = service.backend_for(gallery)
        backend.pipeline.load()
    except (BackendOffError, ModelMismatchError) as error:  # failing would throw the photos away
        raise BusyError("The import waits for its gallery's backend.") from error
    intake = Intake(service, building.ready(service, gallery, backend), backend)
    face, force = job.options["face"], job.options["force"]

    def prepare(file: File) -> NewFace | FacekeepError:
        assert isinstance(file.content, bytes)
        try:
            return intake.from_photo(file.content, file.name, face, force)
        except FacekeepError as error:
            return error
        except Exception:  # one odd file must not hold up the job for ever
            log.exception("a file of an import failed")
            return FacekeepError("Facekeep failed on this file. Its log has more.")

    results = in_parallel(service.settings.threads, prepare, batch)
    _commit(intake, job, {file.id: result for file, result in zip(batch, results, strict=True)})


def _commit(intake: Intake, job: Job, results: dict[int, NewFace | FacekeepError]) -> None:
    with intake.admitting(job.actor, create=False) as edit:
        if not (names := files.still_waiting(edit.connection, job, list(results))):
            return
        outcomes = {id: result for id, result in results.items() if id in names}
        new = {
            i: replace(r, person=names[i]) for i, r in outcomes.items() if isinstance(r, NewFace)
        }
        refused = {id: r for id, r in outcomes.items() if isinstance(r, FacekeepError)}
        if not job.options["force"]:
            screenings = intake.screen(edit, list(new.values()))
            for id, screening in zip(list(new), screenings, strict=True):
                if screening.look_alike:
                    refused[id] = LookAlikeError("", person=screening.look_alike)
                    del new[id]
        ids = new_faces.add(edit, list(new.values()))
        added = sum(face.id == id for face, id in zip(new.values(), ids, strict=True))
        files.close(edit.connection, job, list(new), refused)
        queue.advance(
            edit.connection, job, added=added, unchanged=len(new) - added, skipped=len(refused)
        )
