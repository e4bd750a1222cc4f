"""An import whose files arrive in parts, and wait until it is previewed and started."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from facekeep.errors import ConflictError, FacekeepError
from facekeep.gallery.scope import Scope
from facekeep.imports import files, held, members, planning, submission
from facekeep.imports.files import File
from facekeep.imports.planning import Plan
from facekeep.imports.sources.entries import Entry, collection
from facekeep.imports.sources.layouts import Options
from facekeep.names import printable
from facekeep.recognition.service import Service
from facekeep.tasks import job_management, jobs
from facekeep.tasks.jobs import Job


def begin(service: Service, scope: Scope, first: Sequence[Entry], total: int) -> Job:
    job = submission.start(service, scope, max(total, len(first)), {"held": True})
    return add(scope, job.id, first)


def add(scope: Scope, job_id: UUID, more: Sequence[Entry]) -> Job:
    """A path that has arrived before is passed over, so a part can be sent again."""
    for batch in submission.in_batches(map(_unnamed, more)):
        with scope.editing() as edit:
            held.add(
                edit.connection, _held(jobs.get(edit.connection, edit.gallery.id, job_id)), batch
            )
    return job_management.get(scope, job_id)


def plan(service: Service, scope: Scope, job_id: UUID, folder: str, options: Options) -> Plan:
    job = _held(job_management.get(scope, job_id))
    if job.received < job.total:
        raise ConflictError(f"Only {job.received} of the {job.total} files have arrived.")

    def read(file_id: int) -> bytes:
        with scope.database.connect() as connection:
            return held.content(connection, job, file_id)

    with scope.database.connect() as connection:
        jobs.keep_receiving(connection, job)
        stored = held.listing(connection, job)
    entries = (
        Entry(path, "", partial(read, id), stored=id, fault=fault) for id, path, fault in stored
    )
    return planning.plan(service, scope, collection(entries, folder), options)


def start(scope: Scope, job_id: UUID, chosen: Plan, options: Options) -> Job:
    named: dict[int, File] = {}
    further = []  # a table may name a file twice, or one that is missing
    for entry in chosen.layout.entries:
        if entry.stored and entry.stored not in named:
            named[entry.stored] = submission.as_file(entry)
        else:
            further.append(submission.as_file(replace(entry, stored=None)))
    with scope.editing() as edit:
        connection = edit.connection
        job = _held(jobs.get(connection, edit.gallery.id, job_id))
        stored = files.without_erased(connection, job, [*named.values()])
        total = held.release(connection, job, stored)
        members.add_without_photos(edit, job, stored)
        for batch in submission.in_batches(further):
            files.add(connection, job, kept := files.without_erased(connection, job, batch))
            members.add_without_photos(edit, job, kept)
            total += len(kept)
        jobs.restart(
            connection,
            job,
            submission.stored_options(options, chosen.layout.notes) | submission.demands(scope),
            total,
        )
    return job_management.get(scope, job_id)


def _held(job: Job) -> Job:
    if not job.held:
        raise ConflictError(job.error or "This import has already been started.")
    return job


def _unnamed(entry: Entry) -> File:
    try:
        return File(printable(entry.path), "", entry.read())
    except FacekeepError as error:
        return File(printable(entry.path), "", error)
