"""Reads enrolled faces."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, case, false, func, null, select
from sqlalchemy.orm import aliased

from facekeep.database.paging import AnyRow, Order, Page, Query, Window, moment, paginate
from facekeep.database.tables import Crops, Embeddings, Faces, People
from facekeep.database.vectors import packed, unpack
from facekeep.errors import NotFoundError
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.people import named
from facekeep.names import clean_text, name_key


@dataclass(frozen=True)
class Face:
    id: UUID
    person_id: int
    person: str  # empty for a known stranger
    display_name: str | None
    reference: str | None
    box: dict[str, int] | None
    threshold: float | None
    rival_face_id: UUID | None
    rival_person: str | None  # None also where the rival is a known stranger
    rival_display_name: str | None
    model: str | None
    flaws: list[str]
    created_at: datetime
    embedding: list[float] | None = None


@dataclass(frozen=True)
class View:
    """Whose thresholds faces are shown with, and whether with their embeddings."""

    model: str | None = None  # by default, the gallery's
    embedding: bool = False
    strangers: bool = False  # the known strangers' faces, instead of the people's


PLAIN, STRANGERS = View(), View(strangers=True)


def query(gallery: Gallery, person: str | None = None, view: View = PLAIN) -> Query:
    space, rival, owner = (
        gallery.space(view.model or gallery.model),
        aliased(Faces),
        aliased(People),
    )
    rival_names = (
        select(name)
        .join(rival, (rival.gallery_id == owner.gallery_id) & (rival.person_id == owner.id))
        .where(rival.gallery_id == Faces.gallery_id, rival.id == Embeddings.rival_id)
        .scalar_subquery()
        for name in (owner.name, owner.display_name)
    )
    model = case((Embeddings.face_id.is_not(None), space.model)) if space else null()
    columns = (
        *(Faces.id, Faces.person_id, func.coalesce(People.name, ""), People.display_name),
        *(Faces.reference, Faces.box),
        *(Embeddings.threshold, Embeddings.rival_id, *rival_names, model),
        *(Faces.flaws, Faces.created_at, packed(Embeddings.vector) if view.embedding else null()),
    )
    embedded = space.owns(Embeddings) & (Embeddings.face_id == Faces.id) if space else false()
    faces = select(*columns).join_from(Faces, People).outerjoin(Embeddings, embedded)
    kind = People.name_key.is_(None) if view.strangers else People.name_key.is_not(None)
    faces = faces.where(Faces.gallery_id == gallery.id, kind)
    return faces if person is None else faces.where(named(person))


def with_reference(faces: Query, reference: str | None) -> Query:
    if reference is None:
        return faces
    text = clean_text(reference, "reference")
    return faces.where(Faces.reference == text if text else false())


def from_row(row: AnyRow) -> Face:
    face = Face(*row[:-1])
    return replace(face, embedding=unpack([row[-1]])[0].tolist()) if row[-1] else face


def get(connection: Connection, gallery: Gallery, face_id: UUID, view: View = PLAIN) -> Face:
    one = query(gallery, view=view).where(Faces.id == face_id)
    if row := connection.execute(one).first():
        return from_row(row)
    if view.strangers:
        raise NotFoundError("No known stranger with that id is in this gallery.")
    raise NotFoundError("No face with that id is in this gallery.")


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


def crops_of(
    connection: Connection, gallery_id: UUID, person_id: int
) -> list[tuple[bytes, list[list[float]] | None]]:
    """Each as a JPEG, with its landmarks."""
    own = select(Crops.jpeg, Crops.landmarks).join(Faces).where(Faces.person_id == person_id)
    rows = connection.execute(own.where(Faces.gallery_id == gallery_id))
    return [(jpeg, landmarks) for jpeg, landmarks in rows]


def with_a_flawless_face(
    connection: Connection, gallery_id: UUID, names: Collection[str]
) -> set[str]:
    """The keys of those among these people who have one."""
    if not names:
        return set()
    query = select(People.name_key).join_from(Faces, People).filter_by(gallery_id=gallery_id)
    named = People.name_key.in_([name_key(name) for name in names])
    return set(connection.scalars(query.where(named, func.cardinality(Faces.flaws) == 0)))


def enrolled_at(connection: Connection, gallery_id: UUID, ids: list[UUID]) -> dict[UUID, datetime]:
    query = select(Faces.id, Faces.created_at).filter_by(gallery_id=gallery_id)
    return {row.id: row.created_at for row in connection.execute(query.where(Faces.id.in_(ids)))}
