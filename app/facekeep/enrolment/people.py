"""Listing, naming and merging people."""

from collections.abc import Collection, Iterable
from uuid import UUID

from facekeep.database.paging import Page, Window
from facekeep.errors import ConflictError
from facekeep.gallery import people, relabelling
from facekeep.gallery.people import Description, Person
from facekeep.gallery.scope import Scope


def page(scope: Scope, window: Window | None, search: str = "") -> Page[Person]:
    """Without a window, everyone."""
    with scope.reading() as (connection, gallery):
        return people.page(connection, gallery.id, window or Window(gallery.people + 1), search)


def names(scope: Scope) -> list[str]:
    with scope.reading() as (connection, gallery):
        return people.all_names(connection, gallery.id)


def get(scope: Scope, name: str) -> Person:
    with scope.reading() as (connection, gallery):
        return people.get(connection, gallery.id, name)


def add(scope: Scope, name: str, description: Description | None = None) -> Person:
    """Someone with no face yet."""
    with scope.editing(create=True) as edit:
        if people.find(edit.connection, edit.gallery.id, name):
            raise ConflictError("Someone has that name.")
        edit.record("person.added", people.ensure(edit, [name]).values())
        people.describe(edit, people.get(edit.connection, edit.gallery.id, name), description or {})
        return people.get(edit.connection, edit.gallery.id, name)


def ensure(scope: Scope, names: Iterable[str]) -> None:
    with scope.editing(create=True) as edit:
        people.ensure(edit, names)


def update(
    scope: Scope, name: str, description: Description, new_name: str | None = None
) -> Person:
    with scope.editing() as edit:
        people.describe(edit, people.get(edit.connection, edit.gallery.id, name), description)
        if new_name is not None:
            people.rename(edit, people.get(edit.connection, edit.gallery.id, name), new_name)
        return people.get(edit.connection, edit.gallery.id, new_name or name)


def merge(scope: Scope, name: str, into: str, chosen: Description | None = None) -> Person:
    with scope.editing() as edit:
        relabelling.merge(edit, name, into, chosen)
    return get(scope, into)


def split(scope: Scope, face_ids: Collection[UUID], into: str) -> Person:
    """Gives all these faces to one person, or none of them."""
    with scope.editing() as edit:
        relabelling.move_faces(edit, set(face_ids), into)
    return get(scope, into)


def rename_or_merge(scope: Scope, name: str, new_name: str) -> None:
    """Merges where someone else has the new name."""
    with scope.editing() as edit:
        person = people.get(edit.connection, edit.gallery.id, name)
        holder = people.find(edit.connection, edit.gallery.id, new_name)
        if holder and holder.id != person.id:
            relabelling.merge(edit, name, new_name)
        elif new_name != name:
            people.rename(edit, person, new_name)
