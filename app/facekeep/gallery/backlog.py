"""What an incomplete space still lacks: faces to embed from their crops, and h to settle."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, exists, func, select

from facekeep.database.tables import Crops, Embeddings, Faces, Warps
from facekeep.gallery import new_faces, spaces
from facekeep.gallery.edits import Edit
from facekeep.gallery.galleries import Space
from facekeep.gallery.new_faces import Embedded


@dataclass(frozen=True)
class StoredCrop:
    face_id: UUID
    jpeg: bytes
    landmarks: list[list[float]] | None


def _lacks(space: Space, face_id: Any) -> Any:
    if space.holds_warps:
        return ~exists().where(Warps.gallery_id == space.gallery_id, Warps.face_id == face_id)
    return ~exists().where(space.owns(Embeddings), Embeddings.face_id == face_id)


def _missing(space: Space) -> Any:
    return (Crops.gallery_id == space.gallery_id) & _lacks(space, Crops.face_id)


def size(connection: Connection, space: Space, up_to: int | None = None) -> int:
    """How many faces are still to be embedded."""
    missing = select(Crops.face_id).where(_missing(space)).limit(up_to).subquery()
    return connection.execute(select(func.count()).select_from(missing)).scalar_one()


def crops(connection: Connection, space: Space, after: UUID | None, limit: int) -> list[StoredCrop]:
    """In order of id. `after` spares a large gallery from passing the same faces again."""
    query = select(Crops.face_id, Crops.jpeg, Crops.landmarks).where(_missing(space))
    if after:
        query = query.where(Crops.face_id > after)
    return [StoredCrop(*r) for r in connection.execute(query.order_by(Crops.face_id).limit(limit))]


def unsettled(connection: Connection, space: Space, limit: int) -> list[UUID]:
    query = select(Embeddings.face_id).where(space.owns(Embeddings), ~Embeddings.settled)
    return list(connection.scalars(query.limit(limit)))


def add(edit: Edit, space: Space, embeddings: Mapping[UUID, np.ndarray]) -> int:
    """Leaves out faces that were erased, or embedded elsewhere, meanwhile. Gives how many stay."""
    query = select(Faces.id, Faces.person_id).where(
        Faces.gallery_id == space.gallery_id, Faces.id.in_(embeddings), _lacks(space, Faces.id)
    )
    rows = edit.connection.execute(query)
    faces = [Embedded(face_id, person_id, embeddings[face_id]) for face_id, person_id in rows]
    new_faces.store_embeddings(edit, space, faces)
    edit.touch((face.person_id for face in faces), 0)
    return len(faces)


def close(edit: Edit, space: Space) -> bool:
    """Marks the space complete, if it is."""
    done = not (size(edit.connection, space, 1) or unsettled(edit.connection, space, 1))
    if done != space.complete:
        spaces.set_complete(edit, space, done)
    return done


def count_cropless(connection: Connection, gallery_id: UUID) -> int:
    """Faces that were enrolled as embeddings, which no other model can take over."""
    faces = select(func.count()).select_from(Faces).where(Faces.gallery_id == gallery_id)
    cropped = exists().where(Crops.gallery_id == gallery_id, Crops.face_id == Faces.id)
    return connection.execute(faces.where(~cropped)).scalar_one()
