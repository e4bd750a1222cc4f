"""Starts an import, and stores its files for the job's handler."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.gallery import metadata, people
from facekeep.jobs import building, files, queue
from facekeep.jobs.files import File
from facekeep.jobs.queue import Job
from facekeep.names import clean_name, clean_text, name_key, printable
from facekeep.service import Service
from facekeep.sources.entries import Entry
from facekeep.workflows import jobs
from facekeep.workflows.layouts import Options, Plan
from facekeep.workflows.scope import Scope

NOBODY_S = "No person goes with it. Put it in a folder with their name, or list it in the table."


@dataclass(frozen=True)
class Expected:
    name: str
    display_name: str | None
    files: int
    new: bool


@dataclass(frozen=True)
class Preview:
    people: list[Expected]
    unassigned: list[str]  # the paths of files that go to nobody


def preview(scope: Scope, entries: Sequence[Entry]) -> Preview:
    with scope.reading() as (connection, gallery):
        names = (printable(entry.person) for entry in entries)
        present = people.present_names(connection, gallery.id, names)
    own: dict[str, list[Entry]] = {}
    for entry in (entry for entry in entries if entry.person):
        name = present.get(name_key(entry.person), entry.person)
        own.setdefault(name_key(name), []).append(entry)

    def expected(theirs: list[Entry]) -> Expected:
        name, shown = theirs[0].person, theirs[-1].details.get("display_name")
        known = present.get(name_key(name))
        return Expected(
            known or printable(name.strip()), shown and printable(shown), len(theirs), not known
        )

    unassigned = [printable(entry.path) for entry in entries if not entry.person]
    return Preview([expected(theirs) for theirs in own.values()], unassigned)


def submit(service: Service, scope: Scope, plan: Plan, options: Options) -> Job:
    """`start` and all of `feed`."""
    entries = plan.reading.entries
    job = start(service, scope, len(entries), stored_options(options, plan.reading.notes))
    for _ in feed(scope, job, entries):
        pass
    return jobs.get(scope, job.id)


def stored_options(options: Options, notes: Iterable[str]) -> dict[str, Any]:
    return {"face": options.face, "force": options.force, "notes": list(notes)}


def start(service: Service, scope: Scope, total: int, options: dict[str, Any]) -> Job:
    if not total:
        raise InvalidInputError("There are no files to enrol.")
    backend = service.backend_for(gallery := scope.find())
    backend.pipeline.load()
    building.ready(service, gallery, backend)
    with scope.editing(create=True) as edit:
        if not gallery.exists and not edit.gallery.revision:
            edit.update(provisional=True)
        return queue.create(edit, "import", "receiving", options, total)


def feed(scope: Scope, job: Job, entries: Sequence[Entry]) -> Iterator[None]:
    """Stores the files, and pauses after each batch. At the end, any replica may take the job."""
    sent = 0
    for batch in in_batches(map(as_file, entries)):
        sent += len(batch)
        with scope.editing() as edit:
            files.add(edit.connection, job, batch)
            if sent == len(entries):
                queue.set_state(edit.connection, job, "running")
        yield


def in_batches(every: Iterable[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    held = 0
    for file in every:
        batch.append(file)
        held += len(file.content) if isinstance(file.content, bytes) else 0
        if held >= files.BATCH_BYTES or len(batch) == files.BATCH_FILES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def as_file(entry: Entry) -> File:
    """One that is `stored` already is not read again."""
    path, name = printable(entry.path), ""
    try:
        if not entry.person:
            raise InvalidInputError(NOBODY_S)
        name = clean_name(entry.person)
        clean_text(entry.details.get("display_name"), "display_name")
        metadata.checked(entry.details.get("merge_metadata", {}))
        content = b"" if entry.stored else entry.read()
        return File(path, name, content, entry.stored or 0, entry.details)
    except FacekeepError as error:
        return File(path, name, error, entry.stored or 0)
