"""People: finding, naming and describing them."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.paging import AnyRow, Page, Query, Window, paginate
from facekeep.database.tables import Crops, Faces, People
from facekeep.errors import ConflictError, InvalidInputError, NotFoundError
from facekeep.gallery import import_files
from facekeep.gallery.edits import Edit
from facekeep.names import clean_name, name_key, storable

MAX_METADATA_BYTES = 16_384
MAX_METADATA_DEPTH = 16


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    metadata: dict[str, Any]
    faces: int
    created_at: datetime
    cover_face_id: UUID | None  # their first good face with a crop


def _query(gallery_id: UUID) -> Query:
    cover = (
        select(Faces.id)
        .join(Crops)
        .where(Faces.gallery_id == People.gallery_id, Faces.person_id == People.id)
        .order_by(func.cardinality(Faces.flaws), Faces.created_at)
        .limit(1)
    )
    columns = (People.id, People.name, People.details, People.faces, People.created_at)
    query = select(*columns, cover.scalar_subquery(), People.name_key)
    return query.where(People.gallery_id == gallery_id, People.name_key.is_not(None))


def _person(row: AnyRow) -> Person:
    return Person(*row[:-1])


def named(name: str) -> Any:
    """The condition that picks this person."""
    return People.name_key == (name_key(name) if storable(name.strip()) else "")


def find(connection: Connection, gallery_id: UUID, name: str) -> Person | None:
    row = connection.execute(_query(gallery_id).where(named(name))).first()
    return _person(row) if row else None


def get(connection: Connection, gallery_id: UUID, name: str) -> Person:
    if person := find(connection, gallery_id, name):
        return person
    raise NotFoundError("Nobody of that name is in this gallery. GET /people lists them.")


def page(
    connection: Connection, gallery_id: UUID, window: Window, search: str = ""
) -> Page[Person]:
    if not storable(search):
        raise InvalidInputError("The search has a control character.")
    query = _query(gallery_id)
    if search:
        query = query.where(People.name_key.contains(name_key(search), autoescape=True))
    return paginate(connection, query, [(People.name_key, str)], window, _person)


def all_names(connection: Connection, gallery_id: UUID) -> list[str]:
    query = select(People.name).where(People.gallery_id == gallery_id, People.name_key.is_not(None))
    return list(connection.scalars(query.order_by(People.name_key)))


def ids_of(connection: Connection, gallery_id: UUID, names: Iterable[str]) -> dict[str, int]:
    """The ids of those who exist, by name key."""
    query = select(People.name_key, People.id).where(
        People.gallery_id == gallery_id, People.name_key.in_({name_key(name) for name in names})
    )
    return dict(connection.execute(query).all())


def ensure(edit: Edit, names: Iterable[str]) -> dict[str, int]:
    """As `ids_of`, after adding those who are new under their first spelling."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(name_key(name), clean_name(name))
    ids = ids_of(edit.connection, edit.gallery.id, spellings.values())
    rows = [
        {"gallery_id": edit.gallery.id, "name": name, "name_key": key}
        for key, name in spellings.items()
        if key not in ids
    ]
    if rows:
        ids.update(
            edit.connection.execute(
                insert(People).returning(People.name_key, People.id), rows
            ).all()
        )
        edit.count_people(len(rows))
    return ids


def rename(edit: Edit, person: Person, name: str) -> None:
    name = clean_name(name)
    holder = find(edit.connection, edit.gallery.id, name)
    if holder and holder.id != person.id:
        raise ConflictError("Someone else has that name. If they are one person, merge them.")
    _update(edit, person, name=name, name_key=name_key(name))
    import_files.redirect(edit.connection, edit.gallery.id, person.name, name)
    edit.touch([person.id], 0)  # so that no replica goes on giving the old name
    edit.record("person.renamed", [person.id])


def face_ids(edit: Edit, person_id: int) -> list[UUID]:
    own = select(Faces.id).where(Faces.gallery_id == edit.gallery.id, Faces.person_id == person_id)
    return list(edit.connection.scalars(own))


def drop_if_blank(edit: Edit, person_id: int) -> None:
    """A name does not outlive its last face, unless metadata would be lost with it."""
    row = select(People.details).where(People.gallery_id == edit.gallery.id, People.id == person_id)
    if not face_ids(edit, person_id) and not edit.connection.scalar(row):
        edit.drop_people([person_id], keep_waiting_files=True)


def set_metadata(edit: Edit, person: Person, metadata: dict[str, Any]) -> None:
    _check_value(metadata)
    if len(json.dumps(metadata, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
        raise InvalidInputError(f"`metadata` is over {MAX_METADATA_BYTES} bytes as JSON.")
    _update(edit, person, details=metadata)
    edit.record("person.described", [person.id])


def _check_value(value: Any, depth: int = 0) -> None:
    if depth > MAX_METADATA_DEPTH:
        raise InvalidInputError(f"`metadata` is nested more than {MAX_METADATA_DEPTH} deep.")
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_value(part, depth + 1)
    elif isinstance(value, str):
        if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in value):
            raise InvalidInputError("`metadata` has a NUL or a broken letter.")
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInputError("`metadata` has a number that is not finite.")


def _update(edit: Edit, person: Person, **values: Any) -> None:
    row = update(People).where(People.gallery_id == edit.gallery.id, People.id == person.id)
    edit.connection.execute(row.values(values))
