"""The reads behind an identification."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, Uuid, bindparam, func, select

from facekeep.database.tables import Embeddings, Faces, People, Templates, Warps
from facekeep.database.vectors import packed, similarity, unpack
from facekeep.gallery.galleries import Space
from facekeep.gallery.people import named
from facekeep.matching.arrays import unit
from facekeep.matching.scores import template
from facekeep.matching.views import good_faces

STREAM_ROWS = 4096
SAMPLE_POOL = 20_000


@dataclass(frozen=True)
class Label:
    """What an answer says of a person."""

    id: int
    name: str
    display_name: str | None = None
    metadata: dict[str, Any] | None = None
    active: bool = True


@dataclass(frozen=True)
class Nearest:
    """A person's face that is most like the probe."""

    person: Label
    face_id: UUID
    similarity: float
    threshold: float | None
    good_template: np.ndarray | None  # of their good faces, if they have any


@dataclass(frozen=True)
class OwnFaces:
    person: Label
    face_ids: Sequence[UUID]
    thresholds: Sequence[float | None]
    embeddings: np.ndarray  # (faces, dimensions)
    good: np.ndarray  # (faces,) bool: without a flaw, or only turned

    @cached_property
    def good_template(self) -> np.ndarray | None:
        return template(self.embeddings[self.good]) if self.good.any() else None

    def nearest(self, probe: np.ndarray) -> Nearest:
        similarities = self.embeddings @ probe
        row = int(similarities.argmax())
        face_id, similarity = self.face_ids[row], float(similarities[row])
        return Nearest(self.person, face_id, similarity, self.thresholds[row], self.good_template)


def templates(
    connection: Connection, space: Space, since: int, *, strangers: bool = False
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of people and their templates, for those changed after revision `since`."""
    query = select(People.id, packed(Templates.mean)).join_from(Templates, People)
    kind = People.name_key.is_(None) if strangers else People.name_key.is_not(None)
    query = query.where(space.owns(Templates), People.revision > since, kind)
    for rows in connection.execute(query.execution_options(yield_per=STREAM_ROWS)).partitions():
        ids, means = zip(*rows, strict=True)
        yield np.array(ids), unit(unpack(means))


def warps(
    connection: Connection, space: Space, since: int
) -> Iterator[tuple[np.ndarray, Sequence[bytes]]]:
    """As `templates`, but each of their warped faces."""
    query = select(Faces.person_id, Warps.pixels).join_from(Warps, Faces).join(People)
    query = query.where(Warps.gallery_id == space.gallery_id, People.revision > since)
    for rows in connection.execute(query.execution_options(yield_per=1024)).partitions():
        people, pixels = zip(*rows, strict=True)
        yield np.array(people), pixels


_FLAWS = select(Faces.flaws).where(
    Faces.gallery_id == Embeddings.gallery_id, Faces.id == Embeddings.face_id
)
_FACES_OF = select(
    *(Embeddings.person_id, Embeddings.face_id),
    *(Embeddings.threshold, packed(Embeddings.vector), _FLAWS.scalar_subquery()),
).where(
    # As subqueries, or the planner takes a gallery that its statistics lack for an empty one.
    Embeddings.gallery_id == select(bindparam("gallery", type_=Uuid)).scalar_subquery(),
    Embeddings.space_id == select(bindparam("space")).scalar_subquery(),
    Embeddings.person_id == func.any(bindparam("people")),
)


def faces_of(connection: Connection, space: Space, person_ids: list[int]) -> dict[int, OwnFaces]:
    """Of each of these people who is still there."""
    values = {"gallery": space.gallery_id, "space": space.id, "people": person_ids}
    rows = defaultdict(list)
    for person_id, *face in connection.execute(_FACES_OF, values):
        rows[person_id].append(face)
    found = {}
    for person_id, label in labels_of(connection, space.gallery_id, rows).items():
        face_ids, thresholds, vectors, flaws = zip(*rows[person_id], strict=True)
        found[person_id] = OwnFaces(label, face_ids, thresholds, unpack(vectors), good_faces(flaws))
    return found


def people_by_best_face(
    connection: Connection, space: Space, probe: np.ndarray, count: int
) -> list[int]:
    """Equation 3 as an exact scan of every face that has a name."""
    strangers = select(People.id).filter_by(gallery_id=space.gallery_id, name_key=None)
    query = (
        select(Embeddings.person_id)
        .where(space.owns(Embeddings), Embeddings.person_id.not_in(strangers))
        .group_by(Embeddings.person_id)
        .order_by(func.max(similarity(Embeddings.vector, probe)).desc())
    )
    return list(connection.scalars(query.limit(count)))


def faces_named(connection: Connection, space: Space, name: str) -> OwnFaces | None:
    person = select(People.id).where(People.gallery_id == space.gallery_id, named(name))
    return next(iter(faces_of(connection, space, list(connection.scalars(person))).values()), None)


def means_of(
    connection: Connection, space: Space, ids: Collection[int]
) -> dict[int, tuple[np.ndarray, int]]:
    """Each person's mean embedding, and number of faces."""
    query = select(Templates.person_id, packed(Templates.mean), Templates.faces)
    rows = connection.execute(query.where(space.owns(Templates), Templates.person_id.in_(ids)))
    return {id: (unpack([mean])[0], count) for id, mean, count in rows}


def labels_of(connection: Connection, gallery_id: UUID, ids: Collection[int]) -> dict[int, Label]:
    """Of those who are still there. A known stranger's name is empty."""
    query = select(
        People.id,
        func.coalesce(People.name, ""),
        People.display_name,
        People.details,
        People.active,
    )
    rows = connection.execute(query.where(People.gallery_id == gallery_id, People.id.in_(ids)))
    return {row[0]: Label(*row) for row in rows}


def names_of(connection: Connection, gallery_id: UUID, ids: Collection[int]) -> dict[int, str]:
    return {id: label.name for id, label in labels_of(connection, gallery_id, ids).items()}


def all_good(connection: Connection, gallery_id: UUID, person_id: int) -> bool:
    own = select(func.bool_and(func.cardinality(Faces.flaws) == 0))
    return bool(
        connection.scalar(own.where(Faces.gallery_id == gallery_id, Faces.person_id == person_id))
    )


def sample_pool(connection: Connection, gallery_id: UUID) -> dict[UUID, int]:
    """Good faces and their people. Ids are random, so the order is a shuffle that never changes."""
    good = func.cardinality(Faces.flaws) == 0
    faces = select(Faces.id, Faces.person_id).where(Faces.gallery_id == gallery_id, good)
    return dict(connection.execute(faces.order_by(Faces.id).limit(SAMPLE_POOL)).all())


def embeddings_of(
    connection: Connection, space: Space, face_ids: Collection[UUID]
) -> tuple[np.ndarray, np.ndarray]:
    """The people and embeddings of those faces that have one."""
    query = select(Embeddings.person_id, packed(Embeddings.vector)).where(
        space.owns(Embeddings), Embeddings.face_id.in_(face_ids)
    )
    rows = connection.execute(query.order_by(Embeddings.face_id)).all()
    return np.array([row[0] for row in rows], np.int64), unpack([row[1] for row in rows])
