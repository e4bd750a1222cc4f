"""Jobs: long work that users can follow. The gallery's lock makes each step count once."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, Text, delete, func, insert, literal, select, update

from facekeep.database import purge_requests
from facekeep.database.paging import Query
from facekeep.database.purge_requests import Deleted
from facekeep.database.tables import Galleries, Jobs
from facekeep.errors import NotFoundError
from facekeep.gallery.edits import Edit
from facekeep.tasks.queue import Key, Queue

QUEUE = Queue(Jobs.leased_until)
ABANDONED_AFTER = timedelta(minutes=10)
LISTED = 100
OUTCOMES = ("added", "unchanged", "skipped")
AHEAD = "ahead"  # the items that the present step has worked on, but not stored yet


@dataclass(frozen=True)
class Job:
    id: UUID
    gallery_id: UUID
    gallery: str
    kind: str  # picks the handler
    state: str  # "receiving" while its sender still adds to it; "running", "done" or "failed"
    options: dict[str, Any]
    actor: str
    total: int
    counts: dict[str, int]  # of the items that have been processed, by outcome; and other tallies
    error: str | None
    created_at: datetime

    @property
    def key(self) -> Key:
        return self.gallery_id, self.id

    @property
    def processed(self) -> int:
        return min(self.total, sum(self.counts.get(outcome, 0) for outcome in (*OUTCOMES, AHEAD)))

    @property
    def held(self) -> bool:
        """Whether it waits for its sender to start it."""
        return self.state == "receiving" and bool(self.options.get("held"))

    @property
    def received(self) -> int:
        return self.counts.get("received", 0) if self.options.get("held") else self.total

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed")


_ALL: Query = select(
    *(Jobs.id, Jobs.gallery_id, Galleries.name.label("gallery"), Jobs.kind, Jobs.state),
    *(Jobs.options, Jobs.actor, Jobs.total, Jobs.counts, Jobs.error, Jobs.created_at),
).join_from(Jobs, Galleries)
_UNFINISHED = Jobs.state.in_(["receiving", "running"])
_ABANDONED = (Jobs.state == "receiving") & (Jobs.updated_at < func.now() - ABANDONED_AFTER)


def _this(job: Job) -> Any:
    return QUEUE.row(job.key)


def create(edit: Edit, kind: str, state: str, options: dict[str, Any], total: int) -> Job:
    job_id = uuid4()
    row = {"kind": kind, "state": state, "options": options, "total": total, "actor": edit.actor}
    edit.connection.execute(insert(Jobs), row | {"gallery_id": edit.gallery.id, "id": job_id})
    edit.record(f"{kind}.started", [job_id])
    return get(edit.connection, edit.gallery.id, job_id)


def get(connection: Connection, gallery_id: UUID, job_id: UUID) -> Job:
    query = _ALL.where(Jobs.gallery_id == gallery_id, Jobs.id == job_id)
    if row := connection.execute(query).first():
        return Job(**row._mapping)
    raise NotFoundError("This gallery has no job with that id. It may have been cancelled.")


def latest(connection: Connection, gallery_id: UUID) -> list[Job]:
    query = _ALL.where(Jobs.gallery_id == gallery_id).order_by(Jobs.created_at.desc())
    return [Job(**row._mapping) for row in connection.execute(query.limit(LISTED))]


def unfinished(connection: Connection, gallery_id: UUID) -> list[Job]:
    query = _ALL.where(Jobs.gallery_id == gallery_id, _UNFINISHED).order_by(Jobs.created_at)
    return [Job(**row._mapping) for row in connection.execute(query)]


def unfinished_for(connection: Connection, gallery_id: UUID, model: str) -> Job | None:
    jobs = unfinished(connection, gallery_id)
    return next((job for job in jobs if job.options.get("model") == model), None)


def remove(edit: Edit, job_id: UUID) -> None:
    job = get(edit.connection, edit.gallery.id, job_id)
    edit.connection.execute(delete(Jobs).where(_this(job)))
    edit.request_purge(Deleted.IMPORT_FILES)
    edit.record("job.removed", [job_id])
    if edit.gallery.provisional and not latest(edit.connection, edit.gallery.id):
        edit.connection.execute(delete(Galleries).filter_by(id=edit.gallery.id))


def advance(connection: Connection, job: Job, **outcomes: int) -> None:
    """Adds to the job's counts, except that AHEAD is set anew. Needs a transaction."""
    held = select(Jobs.counts).where(_this(job)).with_for_update(key_share=True)
    counts = Counter((connection.scalar(held) or {}) | {AHEAD: 0}) + Counter(outcomes)
    connection.execute(update(Jobs).where(_this(job)).values(counts=dict(counts)))


def note(connection: Connection, job: Job, **options: str) -> None:
    """Keeps what the next step should know."""
    connection.execute(update(Jobs).where(_this(job)).values(options=job.options | options))


def restart(connection: Connection, job: Job, options: dict[str, Any], total: int) -> None:
    """Lets a job that was held run."""
    connection.execute(
        update(Jobs).where(_this(job)).values(state="running", options=options, total=total)
    )


def set_state(connection: Connection, job: Job, state: str, error: str | None = None) -> None:
    connection.execute(
        update(Jobs)
        .where(_this(job), _UNFINISHED)
        .values(state=state, error=error, options=Jobs.options.op("-")(literal("barred", Text)))
    )
    if job.kind == "import" and state in ("done", "failed"):  # it has held whole photos
        connection.execute(purge_requests.adding(Deleted.IMPORT_FILES))


def shorten(connection: Connection, job: Job, by: int) -> None:
    if by:
        connection.execute(update(Jobs).where(_this(job)).values(total=Jobs.total - by))


def keep_receiving(connection: Connection, job: Job) -> None:
    """Notes that the sender is still there."""
    receiving = update(Jobs).where(_this(job), Jobs.state == "receiving")
    if not connection.execute(receiving.values(updated_at=func.now())).rowcount:
        raise NotFoundError("The job was stopped before all its files had arrived.")


def abandoned(connection: Connection, job: Job) -> bool:
    """Whether its sender has long been silent."""
    return bool(connection.scalar(select(_ABANDONED).where(_this(job))))


def claim(connection: Connection, models: Collection[str], only: UUID | None = None) -> Job | None:
    """The job that has waited longest, of those that nobody holds and these models can do."""
    key = QUEUE.claim(connection, (Jobs.id == only) & _UNFINISHED if only else _runnable(models))
    return get(connection, *key) if key else None


def next_due(models: Collection[str]) -> Any:
    return QUEUE.next_due(_runnable(models))


def _runnable(models: Collection[str]) -> Any:
    gallery_s = select(Galleries.model).where(Galleries.id == Jobs.gallery_id).scalar_subquery()
    needed = func.coalesce(Jobs.options["model"].astext, gallery_s)
    orphaned = Jobs.leased_until < func.now() - ABANDONED_AFTER  # no replica has that model
    suits = needed.is_(None) | needed.in_(models) | orphaned
    return suits & ((Jobs.state == "running") | _ABANDONED)
