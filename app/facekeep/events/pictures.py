"""The picture of a visit, behind a link that needs no key, where a gallery has asked for them."""

import secrets
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, delete, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from facekeep.database import purge_requests
from facekeep.database.engine import Database
from facekeep.database.purge_requests import Deleted
from facekeep.database.tables import EventPictures
from facekeep.database.vectors import packed, unpack
from facekeep.errors import NotFoundError
from facekeep.gallery import locks
from facekeep.gallery.scope import Scope
from facekeep.names import printable

PATH = "/pictures/{token}.jpg"
LIFE = timedelta(days=1)
CURRENT = EventPictures.at > func.now() - LIFE
BETTER = 0.1  # in merit, which is worth writing the picture again


@dataclass(frozen=True)
class PendingPicture:
    """A track's best view, which is cut out only if it is to be kept."""

    person_id: int | None  # whom that track is named as
    merit: float
    cut: Callable[[], bytes]
    model: str | None = None  # with the embedding, only for a face without a name
    vector: np.ndarray | None = None


def link(public_url: str, token: str) -> str:
    return public_url + PATH.format(token=token)


def read(database: Database, token: str) -> bytes:
    own = select(EventPictures.jpeg).filter_by(token=printable(token)).where(CURRENT)
    with database.connect() as connection:
        jpeg = connection.scalar(own)
    if not jpeg:
        raise NotFoundError("There is no such picture. Its link may have expired.")
    return jpeg


def configure(scope: Scope, wanted: bool) -> None:
    """Switching them off erases those that there are."""
    with scope.editing(create=True) as edit:
        locks.lock_visits(edit.connection, edit.gallery.id)
        edit.configure(event_pictures=wanted)
        if not wanted:
            erase(edit.connection, edit.gallery.id)


def keep(
    connection: Connection, gallery_id: UUID, views: Iterable[tuple[UUID, PendingPicture]]
) -> None:
    """By visit. A view replaces a worse one, and any from before the visit had its name."""
    if not (best := dict(sorted(views, key=lambda pair: pair[1].merit))):
        return
    own = select(EventPictures.visit_id, EventPictures.person_id, EventPictures.merit)
    own = own.filter_by(gallery_id=gallery_id).where(EventPictures.visit_id.in_(best))
    kept = {row.visit_id: row for row in connection.execute(own)}
    for visit_id, view in best.items():
        old = kept.get(visit_id)
        if not old or old.person_id != view.person_id or view.merit > old.merit + BETTER:
            new = {
                "person_id": view.person_id,
                "merit": view.merit,
                "jpeg": view.cut(),
                "model": view.model,
                "vector": view.vector,
            }
            ids = {
                "gallery_id": gallery_id,
                "visit_id": visit_id,
                "token": secrets.token_urlsafe(32),
            }
            upsert = insert(EventPictures).values(new | ids)
            connection.execute(upsert.on_conflict_do_update("event_pictures_pk", set_=new))


def embeddings(
    connection: Connection, gallery_id: UUID, model: str
) -> tuple[list[UUID], np.ndarray]:
    """All that this model made, and their visits."""
    query = select(EventPictures.visit_id, packed(EventPictures.vector))
    rows = connection.execute(query.filter_by(gallery_id=gallery_id, model=model)).all()
    return [row[0] for row in rows], unpack([row[1] for row in rows])


def assign(
    connection: Connection, gallery_id: UUID, visit_ids: Collection[UUID], person_id: int | None
) -> None:
    """So that they go when that person is erased."""
    own = update(EventPictures).filter_by(gallery_id=gallery_id)
    connection.execute(own.where(EventPictures.visit_id.in_(visit_ids)).values(person_id=person_id))


def erase(
    connection: Connection, gallery_id: UUID, visit_ids: Collection[UUID] | None = None
) -> None:
    """Without `visit_ids`, all of them."""
    own = delete(EventPictures).filter_by(gallery_id=gallery_id)
    chosen = own if visit_ids is None else own.where(EventPictures.visit_id.in_(visit_ids))
    if connection.execute(chosen).rowcount:
        connection.execute(purge_requests.adding(Deleted.SIGHTINGS))


def expire(connection: Connection) -> None:
    key = (EventPictures.gallery_id, EventPictures.visit_id)
    old = select(*key).where(~CURRENT).with_for_update(skip_locked=True)
    if connection.execute(delete(EventPictures).where(tuple_(*key).in_(old))).rowcount:
        connection.execute(purge_requests.adding(Deleted.EXPIRED_SIGHTINGS))
