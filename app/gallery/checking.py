"""Holds every stored h against brute force."""

from dataclasses import dataclass

from app.errors import NotFoundError
from app.gallery import galleries, thresholds
from app.gallery.database import Database
from app.gallery.edits import editing


@dataclass(frozen=True)
class Check:
    faces: int
    wrong: int
    repaired: bool


def check(database: Database, name: str, actor: str, *, repair: bool) -> Check:
    """Reads a snapshot, so that writers wait only for the repair."""
    with database.transaction("REPEATABLE READ") as connection:
        if not (gallery := galleries.find(connection, name)).exists:
            raise NotFoundError("There is no such gallery.")
        wrong = thresholds.wrong(connection, gallery.id)
    if wrong and repair:
        with editing(database, name, actor) as edit:
            thresholds.settle(edit.connection, edit.gallery.id, wrong)
            edit.record("gallery.repaired", [gallery.id])
    return Check(gallery.faces, len(wrong), bool(wrong) and repair)
