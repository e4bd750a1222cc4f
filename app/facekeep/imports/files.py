"""An import's files: those that wait in Postgres, and what is to be said of the others."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from facekeep.database.engine import Database
from facekeep.database.paging import Page, Window, paginate, serial
from facekeep.database.tables import JobFiles, People
from facekeep.errors import FacekeepError, LookAlikeError
from facekeep.gallery import import_files, people
from facekeep.names import name_key
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job

BATCH_FILES, BATCH_BYTES = 192, 32 * 2**20
# After so many tries from which no process came back, a file is tried alone; and then given up.
ALONE_FROM, GIVEN_UP_AT = 2, 4
MOST_NAMED = 1000  # of the people who are left without a face


@dataclass(frozen=True)
class File:
    path: str
    name: str
    content: bytes | FacekeepError
    id: int = 0
    details: dict[str, Any] = field(default_factory=dict)  # about its person, from a table

    @property
    def usable(self) -> bool:
        return isinstance(self.content, bytes)


@dataclass(frozen=True)
class Skipped:
    path: str
    person: str
    code: str
    reason: str
    look_alike: str | None


def of(job: Job) -> Any:
    return (JobFiles.gallery_id == job.gallery_id) & (JobFiles.job_id == job.id)


def _columns(content: bytes | FacekeepError) -> dict[str, Any]:
    """Of a file that waits, or of one that was refused."""
    blank: dict[str, Any] = {
        "details": {},
        "photo": None,
        "code": None,
        "reason": None,
        "look_alike_key": None,
    }
    if isinstance(content, bytes):
        return blank | {"photo": content}
    if isinstance(content, LookAlikeError):  # by key, so that erasing that person clears it
        other = name_key(content.details["person"])
        reason = content.details.get("reason", "The face is almost surely someone else's.")
        return blank | {"code": content.code, "reason": reason, "look_alike_key": other}
    return blank | {"code": content.code, "reason": str(content)}


def without_erased(connection: Connection, job: Job, files: Sequence[File]) -> list[File]:
    erased = import_files.barred(connection, job.gallery_id, job.id, {file.name for file in files})
    return [file for file in files if file.name not in erased]


def add(connection: Connection, job: Job, sent: Sequence[File]) -> list[File]:
    """Gives those that were taken."""
    files = without_erased(connection, job, sent)
    jobs.shorten(connection, job, len(sent) - len(files))
    insert_all(connection, job, files)
    jobs.advance(connection, job, skipped=sum(not file.usable for file in files))
    return files


def insert_all(connection: Connection, job: Job, files: Sequence[File]) -> None:
    jobs.keep_receiving(connection, job)
    present = people.present_names(connection, job.gallery_id, (file.name for file in files))
    files = [replace(file, name=present.get(name_key(file.name), file.name)) for file in files]
    rows = [
        {"gallery_id": job.gallery_id, "job_id": job.id, "path": file.path, "name": file.name}
        | {"name_key": name_key(file.name), **_columns(file.content)}
        | {"details": file.details if file.usable else {}}
        for file in files
    ]
    if rows:
        connection.execute(insert(JobFiles), rows)


def waiting(connection: Connection, job: Job) -> list[File]:
    """The next batch. It ends between two people if it can, so that strays are outvoted."""
    sizes = select(JobFiles.id, JobFiles.name_key, func.length(JobFiles.photo))
    sizes = sizes.where(of(job), JobFiles.photo.is_not(None)).order_by(JobFiles.id)
    if suspect := connection.execute(sizes.where(JobFiles.tries >= ALONE_FROM).limit(1)).first():
        sizes = sizes.where(JobFiles.id == suspect.id)
    rows, held = connection.execute(sizes.limit(BATCH_FILES + 1)).all(), 0
    batch = []
    for row in rows[:BATCH_FILES]:
        if held < BATCH_BYTES:
            batch.append(row)
            held += row[-1]
    cut_short = rows[len(batch)].name_key if len(rows) > len(batch) else None
    ids = [row.id for row in batch if row.name_key != cut_short] or [row.id for row in batch]
    query = select(
        JobFiles.path, JobFiles.name, JobFiles.photo.label("content"), JobFiles.id, JobFiles.details
    )
    query = query.where(of(job), JobFiles.id.in_(ids), JobFiles.photo.is_not(None))
    return [File(**row) for row in connection.execute(query.order_by(JobFiles.id)).mappings()]


@contextmanager
def trying(database: Database, job: Job, batch: Sequence[File]) -> Iterator[set[int]]:
    """Counts a try that only a crash leaves standing. Gives the files that have had too many."""
    rows = update(JobFiles).where(of(job), JobFiles.id.in_([file.id for file in batch]))
    with database.connect() as connection:
        counted = rows.values(tries=JobFiles.tries + 1).returning(JobFiles.id, JobFiles.tries)
        hopeless = {id for id, tries in connection.execute(counted) if tries > GIVEN_UP_AT}
    try:
        yield hopeless
    finally:
        with database.connect() as connection:
            connection.execute(rows.values(tries=JobFiles.tries - 1))


def still_waiting(connection: Connection, job: Job, ids: Collection[int]) -> dict[int, str]:
    """Their people's names now. Another replica, or an erasure, may have got there first."""
    query = select(JobFiles.id, JobFiles.name).where(of(job), JobFiles.photo.is_not(None))
    return dict(connection.execute(query.where(JobFiles.id.in_(ids))).all())


def rename(connection: Connection, job: Job, names: Mapping[int, str]) -> None:
    for file_id, name in names.items():
        file = update(JobFiles).where(of(job), JobFiles.id == file_id)
        connection.execute(file.values(name=name, name_key=name_key(name)))


def drop(connection: Connection, job: Job, done: Collection[int]) -> None:
    connection.execute(delete(JobFiles).where(of(job), JobFiles.id.in_(done)))


def refuse(
    connection: Connection, job: Job, errors: Mapping[int, FacekeepError], *, enrolled: bool = False
) -> None:
    """Keeps the reason in place of the photo. For one that is `enrolled`, it is a warning."""
    for file_id, error in errors.items():
        file = update(JobFiles).where(of(job), JobFiles.id == file_id)
        connection.execute(file.values(_columns(error) | {"enrolled": enrolled}))


def give_up(connection: Connection, job: Job, reason: str) -> None:
    """Skips all that wait, so that no photo stays behind."""
    rest = update(JobFiles).where(of(job), JobFiles.photo.is_not(None))
    dropped = connection.execute(
        rest.values(photo=None, details={}, code="job_failed", reason=reason)
    )
    jobs.advance(connection, job, skipped=dropped.rowcount)


def faceless(connection: Connection, job: Job) -> list[str]:
    """The people whose files were skipped, and who have no face otherwise."""
    has_faces = exists().where(
        People.gallery_id == job.gallery_id, People.name_key == JobFiles.name_key, People.faces > 0
    )
    names = select(func.min(JobFiles.name)).where(of(job), JobFiles.code.is_not(None))
    names = names.where(JobFiles.name_key != "", ~has_faces).group_by(JobFiles.name_key)
    return list(connection.scalars(names.order_by(JobFiles.name_key).limit(MOST_NAMED)))


def skipped(
    connection: Connection, job: Job, window: Window, *, enrolled: bool = False
) -> Page[Skipped]:
    """Or those that were `enrolled`, but with a warning."""
    other = select(People.name).where(
        People.gallery_id == JobFiles.gallery_id, People.name_key == JobFiles.look_alike_key
    )
    columns = (JobFiles.path, JobFiles.name, JobFiles.code, JobFiles.reason)
    query = select(*columns, other.scalar_subquery(), JobFiles.id)
    query = query.where(of(job), JobFiles.code.is_not(None), JobFiles.enrolled == enrolled)
    return paginate(connection, query, [(JobFiles.id, serial)], window, lambda r: Skipped(*r[:-1]))
