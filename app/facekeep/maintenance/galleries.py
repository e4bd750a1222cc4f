"""Listing, making, configuring and erasing galleries."""

from facekeep.access.callers import Caller
from facekeep.database.engine import Database
from facekeep.errors import ConflictError
from facekeep.gallery import erasure, galleries
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.names import check_time_zone


def reached(database: Database, caller: Caller) -> list[Gallery]:
    with database.connect() as connection:
        return [g for g in galleries.every(connection) if g.listed and caller.reaches(g.name)]


def create(scope: Scope, stranger_rate: float, backend: str) -> None:
    if scope.find().listed:
        raise ConflictError("A gallery of that name exists.")
    with scope.editing(create=True) as edit:
        edit.set_stranger_rate(stranger_rate)
        if not edit.gallery.faces:
            edit.update(backend=backend, model=None)


def set_stranger_rate(scope: Scope, rate: float) -> None:
    """Makes the gallery if need be."""
    with scope.editing(create=True) as edit:
        edit.set_stranger_rate(rate)


def share_metadata(scope: Scope, shared: bool) -> None:
    """With identify-only keys, for the person whom they have matched."""
    with scope.editing(create=True) as edit:
        edit.configure(share_metadata=shared)


def require_liveness(scope: Scope, required: bool) -> None:
    with scope.editing(create=True) as edit:
        edit.configure(require_liveness=required)


def set_time_zone(scope: Scope, name: str) -> None:
    with scope.editing(create=True) as edit:
        edit.configure(time_zone=check_time_zone(name))


def erase(scope: Scope) -> None:
    with scope.editing() as edit:
        erasure.erase_gallery(edit)
