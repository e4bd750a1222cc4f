"""Reads enrolled faces."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, func, null, select
from sqlalchemy.orm import aliased

from facekeep.database.paging import AnyRow, Order, Page, Query, Window, moment, paginate
from facekeep.database.tables import Crops, Faces, People
from facekeep.database.vectors import packed, unpack
from facekeep.errors import NotFoundError
from facekeep.gallery.people import named


@dataclass(frozen=True)
class Face:
    id: UUID
    person_id: int
    person: str
    box: dict[str, int] | None
    threshold: float | None
    rival_face_id: UUID | None
    rival_person: str | None
    model: str | None
    flaws: list[str]
    created_at: datetime
    embedding: list[float] | None = None


def query(gallery_id: UUID, person: str | None = None, *, embedding: bool = False) -> Query:
    rival, owner = aliased(Faces), aliased(People)
    rival_person = (
        select(owner.name)
        .join(rival, (rival.gallery_id == owner.gallery_id) & (rival.person_id == owner.id))
        .where(rival.gallery_id == Faces.gallery_id, rival.id == Faces.rival_id)
        .scalar_subquery()
    )
    columns = (
        *(Faces.id, Faces.person_id, People.name, Faces.box, Faces.threshold, Faces.rival_id),
        *(rival_person, Faces.model, Faces.flaws, Faces.created_at),
        packed(Faces.embedding) if embedding else null(),
    )
    faces = select(*columns).join_from(Faces, People).where(Faces.gallery_id == gallery_id)
    return faces if person is None else faces.where(named(person))


def from_row(row: AnyRow) -> Face:
    face = Face(*row[:-1])
    return replace(face, embedding=unpack([row[-1]])[0].tolist()) if row[-1] else face


def get(
    connection: Connection, gallery_id: UUID, face_id: UUID, *, embedding: bool = False
) -> Face:
    one = query(gallery_id, embedding=embedding).where(Faces.id == face_id)
    if row := connection.execute(one).first():
        return from_row(row)
    raise NotFoundError("No face with that id is in this gallery. GET /faces lists them.")


def page(connection: Connection, faces: Query, window: Window) -> Page[Face]:
    """A page of `query`, oldest first."""
    order: Order = [(Faces.created_at, moment), (Faces.id, UUID)]
    return paginate(connection, faces, order, window, from_row)


def numbered(
    connection: Connection, faces: Query, number: int, size: int
) -> tuple[list[Face], int]:
    """As `page`, but by its number from 0; and how many faces there are in all."""
    total = connection.execute(select(func.count()).select_from(faces.subquery())).scalar_one()
    rows = faces.order_by(Faces.created_at, Faces.id).offset(number * size).limit(size)
    return [from_row(row) for row in connection.execute(rows)], total


def crop(connection: Connection, gallery_id: UUID, face_id: UUID) -> bytes:
    jpeg = select(Crops.jpeg).where(Crops.gallery_id == gallery_id, Crops.face_id == face_id)
    if found := connection.scalar(jpeg):
        return found
    raise NotFoundError("No such face is in this gallery, or it was enrolled without a photo.")
