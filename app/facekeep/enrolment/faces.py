"""Listing, moving and erasing enrolled faces."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from facekeep.database.paging import Page, Window
from facekeep.errors import NotFoundError
from facekeep.gallery import erasure, faces, relabelling
from facekeep.gallery.faces import PLAIN, Face, View
from facekeep.gallery.scope import Scope
from facekeep.names import clean_text


def page(
    scope: Scope,
    window: Window,
    person: str | None = None,
    view: View = PLAIN,
    reference: str | None = None,
) -> Page[Face]:
    with scope.reading() as (connection, gallery):
        chosen = faces.with_reference(faces.query(gallery, person, view), reference)
        return faces.page(connection, chosen, window)


def numbered_page(
    scope: Scope, number: int, size: int, person: str | None
) -> tuple[list[Face], int]:
    """And how many faces there are in all."""
    with scope.reading() as (connection, gallery):
        return faces.numbered(connection, faces.query(gallery, person), number, size)


def get(scope: Scope, face_id: UUID, view: View = PLAIN) -> Face:
    with scope.reading() as (connection, gallery):
        return faces.get(connection, gallery, face_id, view)


def crop(scope: Scope, face_id: UUID) -> bytes:
    with scope.reading() as (connection, gallery):
        return faces.crop(connection, gallery.id, face_id)


def change(scope: Scope, face_id: UUID, person: str | None, reference: str | None) -> Face:
    """None leaves either as it is. An empty reference removes it."""
    with scope.editing() as edit:
        if person is not None:
            relabelling.move_faces(edit, [face_id], person)
        if reference is not None:
            relabelling.set_reference(edit, face_id, clean_text(reference, "reference"))
        return faces.get(edit.connection, edit.gallery, face_id)


def erase(scope: Scope, face_id: UUID) -> None:
    with scope.editing() as edit:
        erasure.erase_face(edit, face_id)


def erase_keeping_people(scope: Scope, face_ids: Iterable[UUID]) -> list[Face]:
    """Gives those that were there."""
    erased = []
    with scope.editing() as edit:
        for face_id in face_ids:
            with suppress(NotFoundError):
                erased.append(erasure.erase_face(edit, face_id, keep_person=True))
    return erased


def erase_all_of(scope: Scope, name: str) -> int:
    """Gives how many there were. The person stays."""
    with scope.editing() as edit:
        return erasure.erase_faces_of(edit, name)
