"""The files of an import that has not been started. Nobody's name goes with them yet."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, func, select, update

from facekeep.database.tables import JobFiles
from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.imports import files
from facekeep.imports.files import File
from facekeep.names import name_key
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job


def add(connection: Connection, job: Job, batch: Sequence[File]) -> None:
    fresh = {file.path: file for file in batch}
    for path in connection.scalars(
        select(JobFiles.path).where(files.of(job), JobFiles.path.in_(fresh))
    ):
        del fresh[path]
    if job.received + len(fresh) > job.total:
        raise InvalidInputError(f"That is more files than the {job.total} that were announced.")
    files.insert_all(connection, job, list(fresh.values()))
    jobs.advance(connection, job, received=len(fresh))


def listing(connection: Connection, job: Job) -> list[tuple[int, str, FacekeepError | None]]:
    """Each file's id and path, and why it could not be stored, if it could not."""
    query = select(JobFiles.id, JobFiles.path, JobFiles.code, JobFiles.reason).where(files.of(job))
    return [
        (id, path, FacekeepError.with_code(code, reason or "") if code else None)
        for id, path, code, reason in connection.execute(query)
    ]


def content(connection: Connection, job: Job, file_id: int) -> bytes:
    query = select(JobFiles.photo, JobFiles.reason).where(files.of(job), JobFiles.id == file_id)
    photo, reason = connection.execute(query).first() or (None, None)
    if photo is None:
        raise InvalidInputError(reason or "There is no such file.")
    return photo


def release(connection: Connection, job: Job, named: Sequence[File]) -> int:
    """Gives these files their people, and drops the others. Gives how many there now are."""
    own = files.of(job)
    connection.execute(delete(JobFiles).where(own, JobFiles.id.not_in([file.id for file in named])))
    rows = [
        {"file": f.id, "name": f.name, "name_key": name_key(f.name), "details": f.details}
        for f in named
    ]
    if rows:
        connection.execute(update(JobFiles).where(own, JobFiles.id == bindparam("file")), rows)
    files.refuse(
        connection, job, {f.id: f.content for f in named if not isinstance(f.content, bytes)}
    )
    counts = select(func.count(), func.count(JobFiles.code)).where(own)
    total, skipped = connection.execute(counts).one()
    jobs.advance(connection, job, skipped=skipped)
    return total


def discard(connection: Connection, job: Job) -> None:
    connection.execute(delete(JobFiles).where(files.of(job)))
