"""An import's files: those that wait in Postgres, and the reasons that others were skipped."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from facekeep.database.paging import Page, Window, paginate, serial
from facekeep.database.tables import JobFiles, People
from facekeep.errors import FacekeepError, LookAlikeError
from facekeep.jobs import queue
from facekeep.jobs.queue import Job
from facekeep.names import name_key

BATCH_FILES, BATCH_BYTES = 192, 32 * 2**20


@dataclass(frozen=True)
class File:
    path: str
    name: str
    content: bytes | FacekeepError
    id: int = 0


@dataclass(frozen=True)
class Skipped:
    path: str
    person: str
    code: str
    reason: str
    look_alike: str | None


def _of(job: Job) -> Any:
    return (JobFiles.gallery_id == job.gallery_id) & (JobFiles.job_id == job.id)


def _columns(content: bytes | FacekeepError) -> dict[str, Any]:
    """Of a file that waits, or of one that was refused."""
    blank = {"photo": None, "code": None, "reason": None, "look_alike_key": None}
    if isinstance(content, bytes):
        return blank | {"photo": content}
    if isinstance(content, LookAlikeError):  # by key, so that erasing that person clears it
        other = name_key(content.details["person"])
        reason = "The face is almost surely someone else's."
        return blank | {"code": content.code, "reason": reason, "look_alike_key": other}
    return blank | {"code": content.code, "reason": str(content)}


def add(connection: Connection, job: Job, files: Sequence[File]) -> None:
    queue.keep_receiving(connection, job)
    rows = [
        {"gallery_id": job.gallery_id, "job_id": job.id, "path": file.path, "name": file.name}
        | {"name_key": name_key(file.name), **_columns(file.content)}
        for file in files
    ]
    connection.execute(insert(JobFiles), rows)
    queue.advance(connection, job, skipped=sum(row["photo"] is None for row in rows))


def waiting(connection: Connection, job: Job) -> list[File]:
    """The next batch."""
    sizes = (
        select(JobFiles.id, func.length(JobFiles.photo)).order_by(JobFiles.id).limit(BATCH_FILES)
    )
    ids, held = [], 0
    for file_id, size in connection.execute(sizes.where(_of(job), JobFiles.photo.is_not(None))):
        if held < BATCH_BYTES:
            ids.append(file_id)
            held += size
    query = select(JobFiles.path, JobFiles.name, JobFiles.photo, JobFiles.id).order_by(JobFiles.id)
    rows = connection.execute(query.where(_of(job), JobFiles.id.in_(ids)))
    return [File(path, name, photo, id) for path, name, photo, id in rows if photo is not None]


def still_waiting(connection: Connection, job: Job, ids: Collection[int]) -> dict[int, str]:
    """Their people's names now. Another replica, or an erasure, may have got there first."""
    query = select(JobFiles.id, JobFiles.name).where(_of(job), JobFiles.photo.is_not(None))
    return dict(connection.execute(query.where(JobFiles.id.in_(ids))).all())


def close(
    connection: Connection, job: Job, done: Collection[int], refused: dict[int, FacekeepError]
) -> None:
    connection.execute(delete(JobFiles).where(_of(job), JobFiles.id.in_(done)))
    for file_id, error in refused.items():
        file = update(JobFiles).where(_of(job), JobFiles.id == file_id)
        connection.execute(file.values(_columns(error)))


def give_up(connection: Connection, job: Job, reason: str) -> None:
    """Skips all that wait, so that no photo stays behind."""
    rest = update(JobFiles).where(_of(job), JobFiles.photo.is_not(None))
    dropped = connection.execute(rest.values(photo=None, code="job_failed", reason=reason))
    queue.advance(connection, job, skipped=dropped.rowcount)


def skipped(connection: Connection, job: Job, window: Window) -> Page[Skipped]:
    other = select(People.name).where(
        People.gallery_id == JobFiles.gallery_id, People.name_key == JobFiles.look_alike_key
    )
    columns = (JobFiles.path, JobFiles.name, JobFiles.code, JobFiles.reason)
    query = select(*columns, other.scalar_subquery(), JobFiles.id)
    query = query.where(_of(job), JobFiles.code.is_not(None))
    return paginate(connection, query, [(JobFiles.id, serial)], window, lambda r: Skipped(*r[:-1]))
