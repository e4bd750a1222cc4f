"""Jobs and their files. A lease spares replicas double work; the gallery's lock makes it exact."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, delete, func, insert, select, tuple_, update

from app.errors import FacekeepError, LookAlikeError, NotFoundError
from app.gallery.edits import Edit
from app.gallery.names import name_key
from app.gallery.paging import Page, Query, Window, paginate, serial
from app.gallery.tables import Galleries, JobFiles, Jobs, People

LEASE = timedelta(seconds=10)
ABANDONED_AFTER = timedelta(minutes=10)
BATCH_FILES, BATCH_BYTES = 192, 32 * 2**20


@dataclass(frozen=True)
class Job:
    id: UUID
    gallery_id: UUID
    kind: str  # "import" or "reembed"
    state: str
    options: dict[str, Any]
    actor: str
    total: int
    added: int
    unchanged: int
    skipped: int
    error: str | None
    created_at: datetime
    gallery: str

    @property
    def processed(self) -> int:
        return self.added + self.unchanged + self.skipped

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed")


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


_ALL: Query = select(
    *(getattr(Jobs, field) for field in list(Job.__dataclass_fields__)[:-1]), Galleries.name
).join_from(Jobs, Galleries)
_ABANDONED = (Jobs.state == "receiving") & (Jobs.updated_at < func.now() - ABANDONED_AFTER)


def _this(job: Job) -> Any:
    return (Jobs.gallery_id == job.gallery_id) & (Jobs.id == job.id)


def _files(job: Job) -> Any:
    return (JobFiles.gallery_id == job.gallery_id) & (JobFiles.job_id == job.id)


def create(edit: Edit, kind: str, state: str, options: dict[str, Any], total: int) -> Job:
    job_id = uuid4()
    row = {"kind": kind, "state": state, "options": options, "total": total, "actor": edit.actor}
    edit.connection.execute(insert(Jobs), row | {"gallery_id": edit.gallery.id, "id": job_id})
    edit.record(f"{kind}.started", [job_id])
    return get(edit.connection, edit.gallery.id, job_id)


def get(connection: Connection, gallery_id: UUID, job_id: UUID) -> Job:
    if row := connection.execute(
        _ALL.where(Jobs.gallery_id == gallery_id, Jobs.id == job_id)
    ).first():
        return Job(*row)
    raise NotFoundError("This gallery has no job with that id. It may have been cancelled.")


def latest(connection: Connection, gallery_id: UUID) -> list[Job]:
    query = _ALL.where(Jobs.gallery_id == gallery_id).order_by(Jobs.created_at.desc()).limit(100)
    return [Job(*row) for row in connection.execute(query)]


def remove(edit: Edit, job_id: UUID) -> None:
    job = get(edit.connection, edit.gallery.id, job_id)
    edit.connection.execute(delete(Jobs).where(_this(job)))
    edit.record("job.removed", [job_id])


def advance(connection: Connection, job: Job, **counts: int) -> None:
    values = {name: getattr(Jobs, name) + count for name, count in counts.items()}
    connection.execute(update(Jobs).where(_this(job)).values(values))


def set_state(connection: Connection, job: Job, state: str, error: str | None = None) -> None:
    going = Jobs.state.in_(["receiving", "running"])
    connection.execute(update(Jobs).where(_this(job), going).values(state=state, error=error))
    if error:  # no photo stays behind
        waiting = update(JobFiles).where(_files(job), JobFiles.photo.is_not(None))
        dropped = connection.execute(waiting.values(photo=None, code="job_failed", reason=error))
        advance(connection, job, skipped=dropped.rowcount)


def claim(connection: Connection, model: str | None, only: UUID | None = None) -> Job | None:
    """The job that has waited longest, of those that nobody holds and this model can do."""
    suits = func.coalesce(Jobs.options["model"].astext, "") == (model or "")
    suits |= Jobs.leased_until < func.now() - ABANDONED_AFTER  # no such replica is left
    free = select(Jobs.gallery_id, Jobs.id).where(suits, Jobs.leased_until <= func.now())
    if only:
        free = free.where(Jobs.id == only, Jobs.state.in_(["receiving", "running"]))
    else:
        free = free.where((Jobs.state == "running") | _ABANDONED)
    free = (
        free.order_by(Jobs.leased_until).limit(1).with_for_update(skip_locked=True, key_share=True)
    )
    taken = update(Jobs).where(tuple_(Jobs.gallery_id, Jobs.id).in_(free))
    taken = taken.values(leased_until=func.now() + LEASE)
    row = connection.execute(taken.returning(Jobs.gallery_id, Jobs.id)).first()
    return get(connection, *row) if row else None


def abandoned(connection: Connection, job: Job) -> bool:
    """Whether its sender has long been silent."""
    return bool(connection.scalar(select(_ABANDONED).where(_this(job))))


def hold(connection: Connection, job: Job, lease: timedelta = LEASE) -> None:
    connection.execute(update(Jobs).where(_this(job)).values(leased_until=func.now() + lease))


def _refusal(error: FacekeepError) -> dict[str, Any]:
    if isinstance(error, LookAlikeError):  # by key, so that erasing that person clears it
        reason, other = (
            "The face is almost surely someone else's.",
            name_key(error.details["person"]),
        )
        return {"photo": None, "code": error.code, "reason": reason, "look_alike_key": other}
    return {"photo": None, "code": error.code, "reason": str(error), "look_alike_key": None}


def add_files(edit: Edit, job: Job, files: Sequence[File]) -> None:
    receiving = update(Jobs).where(_this(job), Jobs.state == "receiving")
    if not edit.connection.execute(receiving.values(updated_at=func.now())).rowcount:
        raise NotFoundError("The job was stopped before all its files had arrived.")
    blank = {"code": None, "reason": None, "look_alike_key": None}
    rows = [
        {"gallery_id": job.gallery_id, "job_id": job.id, "path": file.path, "name": file.name}
        | {"name_key": name_key(file.name)}
        | (
            blank | {"photo": file.content}
            if isinstance(file.content, bytes)
            else _refusal(file.content)
        )
        for file in files
    ]
    edit.connection.execute(insert(JobFiles), rows)
    advance(edit.connection, job, skipped=sum(row["photo"] is None for row in rows))


def waiting(connection: Connection, job: Job) -> list[File]:
    """The next batch."""
    sizes = (
        select(JobFiles.id, func.length(JobFiles.photo)).order_by(JobFiles.id).limit(BATCH_FILES)
    )
    ids, held = [], 0
    for file_id, size in connection.execute(sizes.where(_files(job), JobFiles.photo.is_not(None))):
        if held < BATCH_BYTES:
            ids.append(file_id)
            held += size
    query = select(JobFiles.path, JobFiles.name, JobFiles.photo, JobFiles.id).order_by(JobFiles.id)
    rows = connection.execute(query.where(_files(job), JobFiles.id.in_(ids)))
    return [File(path, name, photo, id) for path, name, photo, id in rows if photo is not None]


def still_waiting(edit: Edit, job: Job, ids: Collection[int]) -> dict[int, str]:
    """Their people's names now. Another replica, or an erasure, may have got there first."""
    query = select(JobFiles.id, JobFiles.name).where(_files(job), JobFiles.photo.is_not(None))
    return dict(edit.connection.execute(query.where(JobFiles.id.in_(ids))).all())


def close_files(
    edit: Edit, job: Job, done: Collection[int], refused: dict[int, FacekeepError]
) -> None:
    edit.connection.execute(delete(JobFiles).where(_files(job), JobFiles.id.in_(done)))
    for file_id, error in refused.items():
        file = update(JobFiles).where(_files(job), JobFiles.id == file_id)
        edit.connection.execute(file.values(_refusal(error)))


def skipped(connection: Connection, job: Job, window: Window) -> Page[Skipped]:
    other = select(People.name).where(
        People.gallery_id == JobFiles.gallery_id, People.name_key == JobFiles.look_alike_key
    )
    columns = (
        JobFiles.path,
        JobFiles.name,
        JobFiles.code,
        JobFiles.reason,
        other.scalar_subquery(),
    )
    query = select(*columns, JobFiles.id).where(_files(job), JobFiles.code.is_not(None))
    return paginate(connection, query, [(JobFiles.id, serial)], window, lambda r: Skipped(*r[:-1]))
