"""An import whose files arrive in parts, and wait until it is previewed and started."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from facekeep.errors import ConflictError, FacekeepError
from facekeep.jobs import files, held, members, queue
from facekeep.jobs.files import File
from facekeep.jobs.queue import Job
from facekeep.names import printable
from facekeep.service import Service
from facekeep.sources.entries import Entry, collection
from facekeep.workflows import imports, jobs, layouts
from facekeep.workflows.layouts import Options, Plan
from facekeep.workflows.scope import Scope


def begin(service: Service, scope: Scope, first: Sequence[Entry], total: int) -> Job:
    job = imports.start(service, scope, max(total, len(first)), {"held": True})
    return add(scope, job.id, first)


def add(scope: Scope, job_id: UUID, more: Sequence[Entry]) -> Job:
    """A path that has arrived before is passed over, so a part can be sent again."""
    for batch in imports.in_batches(map(_unnamed, more)):
        with scope.editing() as edit:
            held.add(
                edit.connection, _held(queue.get(edit.connection, edit.gallery.id, job_id)), batch
            )
    return jobs.get(scope, job_id)


def plan(service: Service, scope: Scope, job_id: UUID, options: Options) -> Plan:
    job = _held(jobs.get(scope, job_id))
    if job.received < job.total:
        raise ConflictError(f"Only {job.received} of the {job.total} files have arrived.")

    def read(file_id: int) -> bytes:
        with scope.database.connect() as connection:
            return held.content(connection, job, file_id)

    with scope.database.connect() as connection:
        queue.keep_receiving(connection, job)
        stored = held.listing(connection, job)
    entries = (
        Entry(path, "", partial(read, id), stored=id, fault=fault) for id, path, fault in stored
    )
    return layouts.plan(service, scope, collection(entries), options)


def start(scope: Scope, job_id: UUID, chosen: Plan, options: Options) -> Job:
    named: dict[int, File] = {}
    further = []  # a table may name a file twice, or one that is missing
    for entry in chosen.reading.entries:
        if entry.stored and entry.stored not in named:
            named[entry.stored] = imports.as_file(entry)
        else:
            further.append(imports.as_file(replace(entry, stored=None)))
    with scope.editing() as edit:
        connection = edit.connection
        job = _held(queue.get(connection, edit.gallery.id, job_id))
        stored = files.without_erased(connection, job, [*named.values()])
        total = held.release(connection, job, stored)
        members.add_without_photos(edit, job, stored)
        for batch in imports.in_batches(further):
            files.add(connection, job, kept := files.without_erased(connection, job, batch))
            members.add_without_photos(edit, job, kept)
            total += len(kept)
        queue.restart(connection, job, imports.stored_options(options, chosen.reading.notes), total)
    return jobs.get(scope, job_id)


def _held(job: Job) -> Job:
    if not job.held:
        raise ConflictError(job.error or "This import has already been started.")
    return job


def _unnamed(entry: Entry) -> File:
    try:
        return File(printable(entry.path), "", entry.read())
    except FacekeepError as error:
        return File(printable(entry.path), "", error)
