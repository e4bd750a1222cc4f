"""Reading, correcting and switching a gallery's log."""

from collections.abc import Collection
from uuid import UUID

from facekeep.database.engine import Database
from facekeep.database.paging import Page, Window
from facekeep.database.purge_requests import Deleted
from facekeep.errors import ConflictError, NotFoundError
from facekeep.events import sighting_search, sightings, unknown_faces
from facekeep.events.sighting_search import Search
from facekeep.events.sightings import Sighting
from facekeep.gallery import locks, people
from facekeep.gallery.scope import Scope
from facekeep.names import name_key

CORRECTED = "corrected"  # the reason of a sighting whose name an operator has taken away


def configure(scope: Scope, days: int | None, keep_unknown_faces: bool | None) -> None:
    with scope.editing(create=True) as edit:
        sightings.configure(edit, days, keep_unknown_faces)


def page(scope: Scope, search: Search, window: Window) -> Page[Sighting]:
    with scope.reading() as (connection, gallery):
        return sighting_search.page(connection, gallery, search, window)


def crop(scope: Scope, sighting_id: UUID) -> bytes:
    with scope.reading() as (connection, gallery):
        for jpeg in unknown_faces.crops(connection, gallery, [sighting_id], 1):
            return jpeg
    raise NotFoundError("No face is kept for that sighting.")


def correct(
    scope: Scope,
    ids: Collection[UUID],
    person: str | None,
    reason: str = CORRECTED,
    *,
    was: str | None = None,
) -> list[Sighting]:
    """To someone who is in the gallery, or to nobody."""
    with scope.editing() as edit:
        connection, gallery = edit.connection, edit.gallery
        locks.lock_visits(connection, gallery.id)
        require_as_seen(sightings.get(connection, gallery, ids), was)
        person_id = None if person is None else people.get(connection, gallery.id, person).id
        sightings.assign(edit, ids, person_id, reason if person is None else None)
        return sightings.get(connection, gallery, ids)


def require_as_seen(found: Collection[Sighting], was: str | None) -> None:
    """`was` is the name that the caller saw them under: empty for none, None for any."""
    if was is not None and any(name_key(one.person or "") != name_key(was) for one in found):
        raise ConflictError(
            "A visit has been named or corrected since you saw it, so nothing was changed."
        )


def forget(scope: Scope, ids: Collection[UUID], was: str | None = None) -> None:
    with scope.editing() as edit:
        locks.lock_visits(edit.connection, edit.gallery.id)
        require_as_seen(sightings.get(edit.connection, edit.gallery, ids), was)
        sightings.remove(edit.connection, edit.gallery.id, ids)
        edit.request_purge(Deleted.SIGHTINGS)
        edit.record("sighting.erased", ids)


def erase_expired(database: Database) -> None:
    with database.connect() as connection:
        expired = sightings.galleries_with_expired(connection)
    for gallery_id, days in expired:
        more = True
        while more:
            with database.transaction() as connection:
                more = sightings.expire(connection, gallery_id, days)
