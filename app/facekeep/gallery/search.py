"""The reads behind an identification."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, Select, bindparam, func, select

from facekeep.database.tables import Faces, People
from facekeep.database.vectors import packed, similarity, unpack
from facekeep.gallery.people import named
from facekeep.matching.arrays import unit

STREAM_ROWS = 4096
SAMPLE_POOL = 20_000


@dataclass(frozen=True)
class Nearest:
    """A person's face that is most like the probe."""

    person_id: int
    person: str
    face_id: UUID
    similarity: float
    threshold: float | None


def templates(
    connection: Connection, gallery_id: UUID, since: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    query = select(People.id, packed(People.mean_embedding)).where(
        People.gallery_id == gallery_id, People.revision > since, People.mean_embedding.is_not(None)
    )
    for rows in connection.execute(query.execution_options(yield_per=STREAM_ROWS)).partitions():
        ids, means = zip(*rows, strict=True)
        yield np.array(ids), unit(unpack(means))


_SCORE = similarity(Faces.embedding, bindparam("probe", type_=Faces.embedding.type)).label("score")
_NEAREST_OF = (
    select(Faces.person_id, People.name, Faces.id, _SCORE, Faces.threshold)
    .join_from(Faces, People)
    .where(
        Faces.gallery_id == bindparam("gallery"),
        Faces.person_id == func.any(bindparam("people")),
        Faces.embedding.is_not(None),
    )
    .order_by(_SCORE)
)


def nearest_faces(
    connection: Connection, gallery_id: UUID, probe: np.ndarray, person_ids: list[int]
) -> dict[int, Nearest]:
    """Of each of these people who is still there."""
    values = {"gallery": gallery_id, "probe": probe, "people": person_ids}
    return {row[0]: Nearest(*row) for row in connection.execute(_NEAREST_OF, values)}


def people_by_best_face(
    connection: Connection, gallery_id: UUID, probe: np.ndarray, count: int
) -> list[int]:
    """Equation 3 as an exact scan of every face."""
    query = (
        select(Faces.person_id)
        .where(Faces.gallery_id == gallery_id, Faces.embedding.is_not(None))
        .group_by(Faces.person_id)
        .order_by(func.max(similarity(Faces.embedding, probe)).desc())
    )
    return list(connection.scalars(query.limit(count)))


def template_of(connection: Connection, gallery_id: UUID, name: str) -> np.ndarray | None:
    query = select(packed(People.mean_embedding)).where(
        People.gallery_id == gallery_id, named(name)
    )
    mean = connection.scalar(query)
    return None if mean is None else unit(unpack([mean])[0])


def means_of(
    connection: Connection, gallery_id: UUID, ids: Collection[int]
) -> dict[int, tuple[np.ndarray, int]]:
    """Each person's mean embedding, and number of faces."""
    query = select(People.id, packed(People.mean_embedding), People.faces).where(
        People.gallery_id == gallery_id, People.id.in_(ids), People.mean_embedding.is_not(None)
    )
    return {id: (unpack([mean])[0], count) for id, mean, count in connection.execute(query)}


def names_of(connection: Connection, gallery_id: UUID, ids: Collection[int]) -> dict[int, str]:
    query = select(People.id, People.name).where(
        People.gallery_id == gallery_id, People.id.in_(ids)
    )
    return dict(connection.execute(query).all())


def sample_pool(gallery_id: UUID) -> Select[UUID, int]:
    """Good faces and their people. Ids are random, so the order is a shuffle that never changes."""
    good = func.cardinality(Faces.flaws) == 0
    faces = select(Faces.id, Faces.person_id).where(Faces.gallery_id == gallery_id, good)
    return faces.order_by(Faces.id).limit(SAMPLE_POOL)


def embeddings_of(
    connection: Connection, gallery_id: UUID, face_ids: Collection[UUID]
) -> tuple[np.ndarray, np.ndarray]:
    """The people and embeddings of those faces that have one."""
    query = select(Faces.person_id, packed(Faces.embedding)).where(
        Faces.gallery_id == gallery_id, Faces.id.in_(face_ids), Faces.embedding.is_not(None)
    )
    rows = connection.execute(query.order_by(Faces.id)).all()
    return np.array([row[0] for row in rows], np.int64), unpack([row[1] for row in rows])
