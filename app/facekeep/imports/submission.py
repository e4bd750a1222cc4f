"""Starts an import, stores its files for the job's handler, and reports on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from facekeep.database.paging import Page, Window
from facekeep.errors import ConflictError, FacekeepError, InvalidInputError
from facekeep.gallery import metadata, people
from facekeep.gallery.scope import Scope
from facekeep.imports import files, members
from facekeep.imports.files import File, Skipped
from facekeep.imports.planning import Plan
from facekeep.imports.sources.entries import Entry
from facekeep.imports.sources.layouts import Options
from facekeep.names import clean_name, clean_text, name_key, printable
from facekeep.recognition import building
from facekeep.recognition.service import Service
from facekeep.tasks import job_management, jobs
from facekeep.tasks.jobs import Job

NOBODY_S = "No person goes with it. Put it in a folder with their name, or list it in the table."
CANCELLED = "The import was cancelled."


@dataclass(frozen=True)
class Expected:
    name: str
    display_name: str | None
    files: int
    new: bool


@dataclass(frozen=True)
class Passed:
    path: str
    reason: str


@dataclass(frozen=True)
class Preview:
    people: list[Expected]
    unassigned: list[str]  # the paths of files that go to nobody
    skipped: list[Passed]  # those, and others that are known to be of no use


def preview(scope: Scope, entries: Sequence[Entry]) -> Preview:
    """It reads no photo."""
    planned = [as_file(entry, read=False) for entry in entries]
    with scope.reading() as (connection, gallery):
        present = people.present_names(connection, gallery.id, (file.name for file in planned))
    own: dict[str, list[File]] = {}
    for file in (file for file in planned if file.name):
        own.setdefault(name_key(present.get(name_key(file.name), file.name)), []).append(file)

    def expected(theirs: list[File]) -> Expected:
        name, shown = theirs[0].name, theirs[-1].details.get("display_name")
        known, photos = present.get(name_key(name)), sum(file.usable for file in theirs)
        return Expected(known or name, shown, photos, not known)

    return Preview(
        [expected(theirs) for theirs in own.values()],
        [file.path for file in planned if not file.name],
        [Passed(file.path, str(file.content)) for file in planned if not file.usable],
    )


def submit(service: Service, scope: Scope, plan: Plan, options: Options) -> Job:
    """`start` and all of `feed`."""
    entries = plan.layout.entries
    job = start(service, scope, len(entries), stored_options(options, plan.layout.notes))
    for _ in feed(scope, job, entries):
        pass
    return job_management.get(scope, job.id)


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
        return jobs.create(edit, "import", "receiving", options | demands(scope), total)


def demands(scope: Scope) -> dict[str, Any]:
    """Those of the caller's key, which its job keeps even if the key goes."""
    return {"require_liveness": True} if scope.caller.require_liveness else {}


def feed(scope: Scope, job: Job, entries: Sequence[Entry]) -> Iterator[None]:
    """Stores the files, and pauses after each batch. At the end, any replica may take the job."""
    sent = 0
    for batch in in_batches(map(as_file, entries)):
        sent += len(batch)
        with scope.editing() as edit:
            members.add_without_photos(edit, job, files.add(edit.connection, job, batch))
            if sent == len(entries):
                jobs.set_state(edit.connection, job, "running")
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


def as_file(entry: Entry, *, read: bool = True) -> File:
    """One that is `stored` already is not read again."""
    file = File(printable(entry.path), "", b"", entry.stored or 0)
    try:
        if not entry.person:
            raise entry.fault or InvalidInputError(NOBODY_S)
        if "\ufffd" in entry.person:  # what an upload's path has in place of one
            raise InvalidInputError(
                "The person's name has a control character, a broken letter, "
                "or a backslash that an upload cannot carry. Rename the folder or the file."
            )
        listed = {members.LISTED: True} if entry.listed else {}
        file = replace(file, name=clean_name(entry.person), details=listed)
        clean_text(entry.details.get("display_name"), "display_name")
        metadata.checked(entry.details.get("merge_metadata", {}))
        file = replace(file, details=entry.details | listed)
        if entry.fault:
            raise entry.fault
        return replace(file, content=entry.read()) if read and not entry.stored else file
    except FacekeepError as error:
        return replace(file, content=error)


def skipped(scope: Scope, job_id: UUID, window: Window, *, enrolled: bool = False) -> Page[Skipped]:
    """Or the files that were `enrolled`, but with a warning."""
    with scope.reading() as (connection, gallery):
        job = jobs.get(connection, gallery.id, job_id)
        return files.skipped(connection, job, window, enrolled=enrolled)


def faceless(scope: Scope, job: Job) -> list[str]:
    if not (job.finished and job.counts.get("skipped")):
        return []
    with scope.database.connect() as connection:
        return files.faceless(connection, job)


def cancel(scope: Scope, job_id: UUID) -> Job:
    with scope.editing() as edit:
        connection = edit.connection
        job = jobs.get(connection, edit.gallery.id, job_id)
        if job.kind != "import":
            raise ConflictError("Only an import has a report to keep. Delete this job to stop it.")
        if job.held:
            raise ConflictError("The import has not been started. Delete the job to drop it.")
        if job.state not in ("done", "failed"):
            jobs.set_state(connection, job, "failed", CANCELLED)
            files.give_up(connection, job, CANCELLED)
            edit.record("job.cancelled", [job_id])
        return jobs.get(connection, edit.gallery.id, job_id)
