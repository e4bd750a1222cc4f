"""The handler of imports: waiting files are enrolled a batch to a transaction."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from uuid import UUID

from facekeep.enrolment.enroller import Enroller
from facekeep.enrolment.screening import Screening
from facekeep.errors import (
    BackendOffError,
    BadImageError,
    BusyError,
    ConflictError,
    FacekeepError,
    InvalidInputError,
    LookAlikeError,
    ModelMismatchError,
    PoorQualityError,
)
from facekeep.gallery import faces, galleries, new_faces, people
from facekeep.gallery.edits import Edit
from facekeep.gallery.new_faces import NewFace
from facekeep.imports import files, held, members
from facekeep.imports.files import File
from facekeep.names import name_key
from facekeep.recognition import building, liveness
from facekeep.recognition.service import Service
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job

REPORT_SECONDS = 0.5
ELSEWHERE = (
    "This very photo is enrolled as someone else, and stays so. To change that, move the face."
)

log = logging.getLogger(__name__)


class LikeAStrangerWarning(FacekeepError):
    code = "known_stranger"


def step(service: Service, job: Job) -> None:
    with service.database.connect() as connection:
        if job.held:
            if jobs.abandoned(connection, job):
                held.discard(connection, job)
                raise ConflictError(
                    "It was never started, so nobody was enrolled. Upload it again."
                )
            return
        if not (batch := files.waiting(connection, job)):
            if job.state == "running":
                jobs.set_state(connection, job, "done")
            elif jobs.abandoned(connection, job):
                raise ConflictError(
                    "The sender stopped before all files had arrived. Run the import again."
                )
            return
        gallery = galleries.find(connection, job.gallery)
    judged = gallery.require_liveness or job.options.get("require_liveness")
    try:
        judge = liveness.judge(service) if judged else None
        backend = service.backend_for(gallery)
        backend.pipeline.load()
    except (BackendOffError, ModelMismatchError) as error:  # failing would throw the photos away
        raise BusyError("The import waits for its gallery's backend.") from error
    enroller = Enroller(service, building.ready(service, gallery, backend), backend, judge)
    face, force, count_one = job.options["face"], job.options["force"], _reporter(service, job)

    def prepare(file: File) -> NewFace | FacekeepError:
        assert isinstance(file.content, bytes)
        count_one()
        if file.id in hopeless:
            return BadImageError(
                "Facekeep crashed on this file each time. Save it anew, as a JPEG."
            )
        try:
            return enroller.from_photo(file.content, file.name, face, force)
        except FacekeepError as error:
            return error
        except Exception:  # one odd file must not hold up the job for ever
            log.exception("a file of an import failed")
            return FacekeepError("Facekeep failed on this file. Its log has more.")

    with files.trying(service.database, job, batch) as hopeless:
        results = list(service.workers.map(prepare, batch))
    with enroller.editing(job.actor, create=False) as edit:
        _commit(enroller, edit, job, batch, {f.id: r for f, r in zip(batch, results, strict=True)})


def _reporter(service: Service, job: Job) -> Callable[[], None]:
    """Keeps the job's progress moving within a batch."""
    lock, begun, reported = threading.Lock(), 0, time.monotonic()

    def count_one() -> None:
        nonlocal begun, reported
        with lock:
            if time.monotonic() - reported >= REPORT_SECONDS:
                reported = time.monotonic()
                with service.database.transaction() as connection:
                    jobs.advance(connection, job, **{jobs.AHEAD: begun})
            begun += 1

    return count_one


def _commit(
    enroller: Enroller,
    edit: Edit,
    job: Job,
    batch: list[File],
    results: dict[int, NewFace | FacekeepError],
) -> None:
    connection, gallery = edit.connection, edit.gallery
    if not (names := files.still_waiting(connection, job, list(results))):
        return
    present = people.present_names(connection, gallery.id, names.values())
    names = {id: present.get(name_key(name), name) for id, name in names.items()}
    files.rename(
        connection, job, {f.id: names[f.id] for f in batch if names.get(f.id, f.name) != f.name}
    )
    outcomes = {id: result for id, result in results.items() if id in names}
    new = {id: replace(r, person=names[id]) for id, r in outcomes.items() if isinstance(r, NewFace)}
    outcomes |= (elsewhere := _enrolled_elsewhere(edit, new))
    new = {id: face for id, face in new.items() if id not in elsewhere}
    screenings = zip(new, enroller.screen(edit, list(new.values())), strict=True)
    objections = {id: objection for id, one in screenings if (objection := one.objection)}
    refused = {id: r for id, r in outcomes.items() if isinstance(r, FacekeepError)}
    force = job.options["force"]
    new = {id: face for id, face in new.items() if force or id not in objections}
    poor = zip(new.items(), enroller.are_poor(edit, list(new.values())), strict=True)
    poor_faces = {id: face.flaws for (id, face), is_poor in poor if is_poor}
    if not force:
        refused |= objections
        refused |= {id: enroller.too_poor(flaws, Screening()) for id, flaws in poor_faces.items()}
        new = {id: face for id, face in new.items() if id not in refused}
    # A name that an operator has corrected is not made again.
    without_face = (f for f in batch if f.id in refused and f.id not in elsewhere)
    members.add(edit, job, [replace(file, name=names[file.id]) for file in without_face])
    known = people.ids_of(connection, gallery.id, names.values())

    ids = dict(zip(new, new_faces.add(edit, list(new.values())), strict=True))
    added = [id for id, face in new.items() if face.id == ids[id]]
    doubts = {
        id: objections.get(id) or _doubt(enroller, edit, poor_faces.get(id, ()), ids[id])
        for id in added
    }
    doubts |= _describe(edit, [replace(f, name=names[f.id]) for f in batch if f.id in new])
    warnings = {id: doubt for id, doubt in doubts.items() if doubt}
    files.drop(connection, job, new.keys() - warnings)
    files.refuse(connection, job, refused)
    files.refuse(connection, job, warnings, enrolled=True)
    made = {name_key(face.person) for face in new.values()} - known.keys()
    counts = {"added": len(added), "unchanged": len(new) - len(added), "skipped": len(refused)}
    jobs.advance(connection, job, **counts, warnings=len(warnings), people_made=len(made))


def _enrolled_elsewhere(edit: Edit, new: dict[int, NewFace]) -> dict[int, FacekeepError]:
    """An import never gives a face a second name, or it would undo an operator's correction."""
    holders = zip(new, new_faces.other_holders(edit, list(new.values())), strict=True)
    return {
        id: LookAlikeError(ELSEWHERE, person=holder, reason=ELSEWHERE)
        if holder
        else LikeAStrangerWarning("This very photo is kept as a known stranger, and stays so.")
        for id, holder in holders
        if holder is not None
    }


def _doubt(
    enroller: Enroller, edit: Edit, flaws: Sequence[str], face_id: UUID
) -> FacekeepError | None:
    if flaws:
        return PoorQualityError(f"The face is poor: {', '.join(flaws).replace('_', ' ')}.")
    if edit.gallery.strangers and enroller.like_a_stranger(
        faces.get(edit.connection, edit.gallery, face_id)
    ):
        return LikeAStrangerWarning("The face resembles a known stranger.")
    return None


def _describe(edit: Edit, rows: list[File]) -> dict[int, FacekeepError]:
    """Gives the rows whose details could not be kept."""
    faults: dict[int, FacekeepError] = {}
    for row in rows:
        try:
            members.describe(edit, row.name, row)
        except InvalidInputError as error:
            faults[row.id] = error
    return faults
