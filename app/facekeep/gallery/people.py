"""People: finding, naming and describing them."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, TypedDict
from uuid import UUID

from sqlalchemy import Connection, func, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.paging import AnyRow, Order, Page, Query, Window, paginate, serial
from facekeep.database.tables import (
    Crops,
    Deliveries,
    DistinctPairs,
    Faces,
    Galleries,
    JobFiles,
    People,
    Receivers,
    Sightings,
)
from facekeep.errors import ConflictError, InvalidInputError, NotFoundError
from facekeep.gallery import import_files, metadata
from facekeep.gallery.edits import Edit
from facekeep.gallery.metadata import Metadata
from facekeep.names import (
    MAX_NAME_LENGTH,
    clean_name,
    clean_text,
    name_key,
    sort_key,
    storable,
    unaccented,
)

_ABOUT_A_PERSON = (
    Sightings.person_id,
    DistinctPairs.person_id,
    DistinctPairs.other_id,
)


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    display_name: str | None
    metadata: dict[str, Any]
    expires_at: datetime | None
    active: bool
    faces: int
    created_at: datetime
    cover_face_id: UUID | None  # their first good face with a crop
    last_seen: datetime | None  # in the gallery's log


class Description(TypedDict, total=False):
    """What is left out stays as it is."""

    display_name: str | None
    metadata: Metadata  # replaces what was there
    merge_metadata: Metadata
    active: bool
    expires_at: datetime | None


def _query(gallery_id: UUID) -> Query:
    cover = (
        select(Faces.id)
        .join(Crops)
        .where(Faces.gallery_id == People.gallery_id, Faces.person_id == People.id)
        .order_by(func.cardinality(Faces.flaws), Faces.created_at)
        .limit(1)
    )
    seen = (
        select(Sightings.until)
        .where(Sightings.gallery_id == People.gallery_id, Sightings.person_id == People.id)
        .order_by(Sightings.until.desc())
        .limit(1)
    )
    query = select(
        *(People.id, People.name, People.display_name, People.details, People.expires_at),
        *(
            People.active,
            People.faces,
            People.created_at,
            cover.scalar_subquery(),
            seen.scalar_subquery(),
        ),
        People.sort_key,
    )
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
    raise NotFoundError("Nobody of that name is in this gallery.")


def page(
    connection: Connection, gallery_id: UUID, window: Window, search: str = ""
) -> Page[Person]:
    if not storable(search):
        raise InvalidInputError("The search has a control character.")
    query = _query(gallery_id)
    for word in set(re.findall(r"[^\s,\u2010-\u2015-]+", unaccented(search[:MAX_NAME_LENGTH]))):
        query = query.where(People.sort_key.contains(word, autoescape=True))
    order: Order = [(People.sort_key, str), (People.id, serial)]
    return paginate(connection, query, order, window, _person)


def all_names(connection: Connection, gallery_id: UUID) -> list[str]:
    query = select(People.name).where(People.gallery_id == gallery_id, People.name_key.is_not(None))
    return list(connection.scalars(query.order_by(People.sort_key, People.id)))


def all_ids(connection: Connection, gallery_id: UUID) -> list[int]:
    query = select(People.id).where(People.gallery_id == gallery_id, People.name_key.is_not(None))
    return list(connection.scalars(query))


def count_with_faces(connection: Connection, gallery_id: UUID, up_to: int) -> int:
    """Known strangers too."""
    some = select(People.id).where(People.gallery_id == gallery_id, People.faces > 0).limit(up_to)
    return len(connection.scalars(some).all())


def ids_of(connection: Connection, gallery_id: UUID, names: Iterable[str]) -> dict[str, int]:
    """The ids of those who exist, by name key."""
    query = select(People.name_key, People.id).where(
        People.gallery_id == gallery_id, People.name_key.in_({name_key(name) for name in names})
    )
    return dict(connection.execute(query).all())


def present_names(connection: Connection, gallery_id: UUID, names: Iterable[str]) -> dict[str, str]:
    """By key, what those who exist are called now, even if they have been renamed or merged."""
    keys = {name_key(name) for name in names}
    query = select(People.name_key, People.former_keys, People.name).where(
        People.gallery_id == gallery_id,
        People.name_key.in_(keys) | People.former_keys.overlap(list(keys)),
    )
    rows = connection.execute(query).all()
    former = {key: name for _, former_keys, name in rows for key in former_keys}
    return former | {key: name for key, _, name in rows}


NEXT_EXPIRY = select(func.min(People.expires_at)).scalar_subquery()


def expired(connection: Connection) -> list[tuple[str, int]]:
    """The gallery's name and the id of everyone whose time is up."""
    query = select(Galleries.name, People.id).join_from(People, Galleries)
    rows = connection.execute(query.where(People.expires_at <= func.now()))
    return [(gallery, person_id) for gallery, person_id in rows]


def ensure(edit: Edit, names: Iterable[str]) -> dict[str, int]:
    """As `ids_of`, after adding those who are new under their first spelling."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(name_key(name), clean_name(name))
    ids = ids_of(edit.connection, edit.gallery.id, spellings.values())
    rows = [
        {
            "gallery_id": edit.gallery.id,
            "name": name,
            "name_key": key,
            "sort_key": sort_key(name, None),
        }
        for key, name in spellings.items()
        if key not in ids
    ]
    if rows and edit.existing:
        raise NotFoundError("Nobody of that name is here. They may have been renamed or erased.")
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
    _update(
        edit,
        person,
        name=name,
        name_key=name_key(name),
        sort_key=sort_key(name, person.display_name),
    )
    succeed(edit, person, replace(person, name=name))
    edit.touch([person.id], 0)  # so that no replica goes on giving the old name
    edit.record("person.renamed", [person.id])


def succeed(edit: Edit, old: Person, new: Person) -> None:
    """Sends files that come under any of the old names to the new one."""
    connection, here = edit.connection, People.gallery_id == edit.gallery.id
    held = select(People.former_keys).where(here, People.id.in_([old.id, new.id]))
    keys = {name_key(old.name), *(key for former in connection.scalars(held) for key in former)}
    earlier = update(People).where(here, People.former_keys.contains([name_key(old.name)]))
    connection.execute(
        earlier.values(former_keys=func.array_remove(People.former_keys, name_key(old.name)))
    )
    _update(edit, new, former_keys=sorted(keys - {name_key(new.name)}))
    import_files.redirect(connection, edit.gallery.id, old.name, new.name)


def face_ids(edit: Edit, person_id: int) -> list[UUID]:
    own = select(Faces.id).where(Faces.gallery_id == edit.gallery.id, Faces.person_id == person_id)
    return list(edit.connection.scalars(own))


def is_bare(edit: Edit, person_id: int) -> bool:
    """Whether they have no face, no display name, metadata or expiry, and are active."""
    row = select(People.details, People.display_name, People.expires_at, ~People.active).filter_by(
        gallery_id=edit.gallery.id, id=person_id
    )
    return not face_ids(edit, person_id) and not any(edit.connection.execute(row).one())


def drop_if_blank(edit: Edit, person_id: int) -> None:
    """A name does not outlive its last face, unless more than the name would be lost with it."""
    if not is_bare(edit, person_id):
        return
    # Locked first, or a visit that is being recorded could be missed here, and then go with them.
    person = select(People.name_key, People.former_keys).filter_by(
        gallery_id=edit.gallery.id, id=person_id
    )
    key, former_keys = edit.connection.execute(person.with_for_update()).one()
    records = [
        select(column).filter_by(gallery_id=edit.gallery.id).where(column == value).exists()
        for column, value in [
            *((column, person_id) for column in _ABOUT_A_PERSON),
            *((column, key) for column in (JobFiles.name_key, JobFiles.look_alike_key)),
        ]
    ]
    waiting = select(Deliveries.id).filter_by(gallery_id=edit.gallery.id, person_id=person_id)
    chosen = select(Receivers.id).filter_by(gallery_id=edit.gallery.id)
    records.append(waiting.where(Deliveries.due.is_not(None)).exists())
    records.append(chosen.where(Receivers.person_ids.contains([person_id])).exists())
    if not (former_keys or edit.connection.scalar(select(or_(*records)))):
        edit.drop_people([person_id])


def describe(edit: Edit, person: Person, description: Description) -> None:
    details = description.get("metadata", person.metadata)
    details = metadata.checked(metadata.merged(details, description.get("merge_metadata", {})))
    shown = clean_text(description.get("display_name", person.display_name), "display_name")
    expiry = description.get("expires_at", person.expires_at)
    if expiry and expiry != person.expires_at and expiry <= datetime.now(UTC):
        raise InvalidInputError("`expires_at` is in the past. To erase them now, erase them.")
    active = description.get("active", person.active)
    if (json.dumps(details), shown, expiry, active) == (
        json.dumps(person.metadata),
        person.display_name,
        person.expires_at,
        person.active,
    ):
        return
    _update(
        edit,
        person,
        details=details,
        display_name=shown,
        expires_at=expiry,
        active=active,
        sort_key=sort_key(person.name, shown),
    )
    edit.touch([person.id], 0)  # so that no replica goes on answering with the old
    edit.record("person.described", [person.id])


def _update(edit: Edit, person: Person, **values: Any) -> None:
    row = update(People).where(People.gallery_id == edit.gallery.id, People.id == person.id)
    edit.connection.execute(row.values(values))
