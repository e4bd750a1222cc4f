"""Starts an import, and stores its files for the job's handler."""

from collections.abc import Iterator, Sequence

from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.jobs import building, files, queue
from facekeep.jobs.files import File
from facekeep.jobs.queue import Job
from facekeep.names import clean_name, printable
from facekeep.service import Service
from facekeep.sources.entries import Entry
from facekeep.workflows import jobs
from facekeep.workflows.scope import Scope


def submit(
    service: Service, scope: Scope, entries: Sequence[Entry], face: str | None, force: bool
) -> Job:
    """`start` and all of `feed`."""
    job = start(service, scope, len(entries), face, force)
    for _ in feed(scope, job, entries):
        pass
    return jobs.get(scope, job.id)


def start(service: Service, scope: Scope, total: int, face: str | None, force: bool) -> Job:
    if not total:
        raise InvalidInputError("There are no files to enrol.")
    options = {"face": face, "force": force}
    backend = service.backend_for(gallery := scope.find())
    backend.pipeline.load()
    building.ready(service, gallery, backend)
    with scope.editing(create=True) as edit:
        return queue.create(edit, "import", "receiving", options, total)


def feed(scope: Scope, job: Job, entries: Sequence[Entry]) -> Iterator[None]:
    """Stores the files, and pauses after each batch. At the end, any replica may take the job."""
    batch: list[File] = []
    held = 0
    for number, entry in enumerate(entries, 1):
        batch.append(file := _read(entry))
        held += len(file.content) if isinstance(file.content, bytes) else 0
        if held >= files.BATCH_BYTES or len(batch) == files.BATCH_FILES or number == len(entries):
            with scope.editing() as edit:
                files.add(edit.connection, job, batch)
                if number == len(entries):
                    queue.set_state(edit.connection, job, "running")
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
