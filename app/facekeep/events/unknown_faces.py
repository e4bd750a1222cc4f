"""The faces of unknown visitors, where a gallery has chosen to keep them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from facekeep.database import purge_requests
from facekeep.database.purge_requests import Deleted
from facekeep.database.tables import Sightings, UnknownFaces
from facekeep.database.vectors import packed, unpack
from facekeep.events import sightings
from facekeep.events.sightings import Sighting
from facekeep.gallery import locks
from facekeep.gallery.galleries import Gallery


@dataclass(frozen=True, eq=False)
class UnknownFace:
    jpeg: bytes
    flawed: bool
    model: str | None
    vector: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Waiting:
    """A face in the inbox."""

    sighting: Sighting
    flawed: bool
    model: str | None
    vector: np.ndarray | None


def keep(connection: Connection, gallery_id: UUID, faces: Mapping[UUID, UnknownFace]) -> None:
    """By sighting, in place of earlier ones, and only where that is still there and unknown."""
    there = select(Sightings.id).filter_by(gallery_id=gallery_id, person_id=None)
    ids = connection.scalars(there.where(Sightings.id.in_(faces)))
    if rows := [{"gallery_id": gallery_id, "sighting_id": id} | vars(faces[id]) for id in ids]:
        upsert = insert(UnknownFaces)
        newer = {field.name: upsert.excluded[field.name] for field in fields(UnknownFace)}
        connection.execute(upsert.on_conflict_do_update("unknown_faces_pk", set_=newer), rows)


def flawed(connection: Connection, gallery_id: UUID, ids: Collection[UUID]) -> dict[UUID, bool]:
    """For each of these sightings that has a face, whether that is flawed."""
    kept = select(UnknownFaces.sighting_id, UnknownFaces.flawed).filter_by(gallery_id=gallery_id)
    return dict(connection.execute(kept.where(UnknownFaces.sighting_id.in_(ids))).all())


def erase(connection: Connection, gallery_id: UUID, ids: Collection[UUID]) -> None:
    """By sighting. The sightings stay."""
    if not ids:
        return
    locks.lock_visits(connection, gallery_id)
    faces = delete(UnknownFaces).filter_by(gallery_id=gallery_id)
    if connection.execute(faces.where(UnknownFaces.sighting_id.in_(ids))).rowcount:
        connection.execute(purge_requests.adding(Deleted.UNKNOWN_FACES))


def embeddings(
    connection: Connection, gallery_id: UUID, model: str
) -> tuple[list[UUID], np.ndarray]:
    """All that this model made, and their sightings."""
    query = select(UnknownFaces.sighting_id, packed(UnknownFaces.vector))
    rows = connection.execute(query.filter_by(gallery_id=gallery_id, model=model)).all()
    return [row[0] for row in rows], unpack([row[1] for row in rows])


def latest(connection: Connection, gallery: Gallery, limit: int) -> list[Waiting]:
    faces = sightings.query(gallery).join_from(Sightings, UnknownFaces)
    faces = faces.add_columns(UnknownFaces.flawed, UnknownFaces.model, packed(UnknownFaces.vector))
    faces = faces.where(Sightings.person_id.is_(None)).order_by(Sightings.at.desc()).limit(limit)
    return [
        Waiting(
            sightings.from_row(row), row[-3], row[-2], unpack([row[-1]])[0] if row[-1] else None
        )
        for row in connection.execute(faces)
    ]


def crops(
    connection: Connection, gallery: Gallery, ids: Collection[UUID], limit: int
) -> list[bytes]:
    """Good ones first, and of those the newest."""
    jpegs = (
        select(UnknownFaces.jpeg)
        .join(Sightings)
        .where(sightings.kept(gallery), Sightings.id.in_(ids))
    )
    return list(
        connection.scalars(jpegs.order_by(UnknownFaces.flawed, Sightings.at.desc()).limit(limit))
    )
