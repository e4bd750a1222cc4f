"""The reads behind a review: who is worth a look, and their faces."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, func, select

from facekeep.database.tables import Embeddings, Faces, People, Templates
from facekeep.database.vectors import packed, similarity, unpack
from facekeep.gallery.galleries import Space


@dataclass(frozen=True)
class Suspect:
    name: str | None  # None for a known stranger
    display_name: str | None
    face_ids: list[UUID]  # oldest first
    confirmed: np.ndarray  # (faces,) bool
    embeddings: np.ndarray  # (faces, dimensions)


def crowded(connection: Connection, space: Space, least_h: float, limit: int) -> list[int]:
    """The people whose faces have the highest h."""
    query = select(Embeddings.person_id).where(space.owns(Embeddings))
    query = query.where(Embeddings.threshold >= least_h).group_by(Embeddings.person_id)
    highest_first = query.order_by(func.max(Embeddings.threshold).desc())
    return list(connection.scalars(highest_first.limit(limit)))


def scattered(connection: Connection, space: Space, below: float, limit: int) -> list[int]:
    """The people with a face whose mean similarity to their others is lowest."""
    to_all = Templates.faces * similarity(Embeddings.vector, Templates.mean)
    lowest = func.min((to_all - 1) / (Templates.faces - 1))
    own = space.owns(Templates) & (Templates.person_id == Embeddings.person_id)
    query = select(Embeddings.person_id).join(Templates, own)
    query = query.where(space.owns(Embeddings), Templates.faces > 1).group_by(Embeddings.person_id)
    return list(connection.scalars(query.having(lowest < below).order_by(lowest).limit(limit)))


def rivalries(
    connection: Connection, space: Space, people: Collection[int], least_h: float
) -> list[tuple[int, int, float]]:
    """Each of these people with whoever sets such an h of theirs, and the highest that they set."""
    rival = (Faces.gallery_id == space.gallery_id) & (Faces.id == Embeddings.rival_id)
    pair = (Embeddings.person_id, Faces.person_id)
    query = select(*pair, func.max(Embeddings.threshold)).join_from(Embeddings, Faces, rival)
    query = query.where(space.owns(Embeddings), Embeddings.threshold >= least_h)
    rows = connection.execute(query.where(Embeddings.person_id.in_(people)).group_by(*pair))
    return [(person, other, h) for person, other, h in rows if h is not None]


def suspects(connection: Connection, space: Space, people: Collection[int]) -> dict[int, Suspect]:
    query = select(
        People.id,
        People.name,
        People.display_name,
        Faces.id,
        Faces.confirmed,
        packed(Embeddings.vector),
    )
    own = space.owns(Embeddings) & (Embeddings.face_id == Faces.id)
    query = query.join_from(Faces, People).join(Embeddings, own).where(People.id.in_(people))
    query = query.where(Faces.gallery_id == space.gallery_id)
    rows = connection.execute(query.order_by(People.id, Faces.created_at, Faces.id))
    found = {}
    for (person, name, shown), faces in groupby(rows, lambda row: row[:3]):
        *_, ids, confirmed, vectors = zip(*faces, strict=True)
        found[person] = Suspect(name, shown, list(ids), np.array(confirmed), unpack(vectors))
    return found
