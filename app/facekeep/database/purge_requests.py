"""Notes what has been deleted, so that a purge rewrites only the tables that held it."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import Connection, Insert, delete, func, insert, select

from facekeep.database.tables import Base, PurgeRequests


class Deleted(StrEnum):
    EVERYTHING = "everything"
    PEOPLE = "people"
    FACES = "faces"
    SIGHTINGS = "sightings"
    EXPIRED_SIGHTINGS = "expired sightings"
    UNKNOWN_FACES = "unknown faces"
    IMPORT_FILES = "import files"


_FACES = {"people", "faces", "crops", "warps", "embeddings", "templates", "job_files"}
_LOG = {"sightings", "unknown_faces", "visits", "deliveries", "event_pictures"}
_IMPORTS = {"jobs", "job_files"}
TABLES = {
    Deleted.EVERYTHING: set(Base.metadata.tables),
    Deleted.PEOPLE: _FACES | _LOG | _IMPORTS | {"distinct_pairs"},
    Deleted.FACES: _FACES,
    Deleted.SIGHTINGS: _LOG,
    Deleted.EXPIRED_SIGHTINGS: _LOG,
    Deleted.UNKNOWN_FACES: {"unknown_faces"},
    Deleted.IMPORT_FILES: _IMPORTS,
}


@dataclass(frozen=True)
class Request:
    kind: Deleted
    last_id: int
    age: timedelta  # of the oldest deletion


def adding(kind: Deleted) -> Insert:
    """A row of its own each time, so that no deletion waits for another."""
    return insert(PurgeRequests).values(kind=kind)


def waiting(connection: Connection) -> list[Request]:
    oldest = func.extract("epoch", func.now() - func.min(PurgeRequests.at))
    query = select(PurgeRequests.kind, func.max(PurgeRequests.id), oldest)
    rows = connection.execute(query.group_by(PurgeRequests.kind))
    return [Request(Deleted(kind), id, timedelta(seconds=float(age))) for kind, id, age in rows]


def settle(connection: Connection, request: Request) -> None:
    """Later deletions of its kind go on waiting."""
    done = delete(PurgeRequests).filter_by(kind=request.kind)
    connection.execute(done.where(PurgeRequests.id <= request.last_id))


def compact(connection: Connection) -> None:
    """Keeps the first and last of each kind, which say all, in a database that is never purged."""
    first, last = (
        select(end(PurgeRequests.id)).group_by(PurgeRequests.kind) for end in (func.min, func.max)
    )
    connection.execute(delete(PurgeRequests).where(PurgeRequests.id.not_in(first.union(last))))
