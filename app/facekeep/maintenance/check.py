"""Holds every stored h against brute force."""

from dataclasses import dataclass

from facekeep.errors import NotFoundError
from facekeep.gallery import galleries, thresholds
from facekeep.gallery.scope import Scope


@dataclass(frozen=True)
class Check:
    faces: int
    wrong: int
    repaired: bool


def check(scope: Scope, *, repair: bool) -> Check:
    """Reads a snapshot, so that writers wait only for the repair."""
    with scope.database.transaction("REPEATABLE READ", unbounded=True) as connection:
        if not (gallery := galleries.find(connection, scope.gallery)).exists:
            raise NotFoundError("There is no such gallery.")
        complete = [space for space in gallery.embedding_spaces if space.complete]
        wrong = [face for space in complete for face in thresholds.wrong(connection, space)]
    if wrong and repair:
        with scope.editing() as edit, thresholds.resettling(edit, wrong):
            edit.touch([], len(wrong))
            edit.record("gallery.repaired", [gallery.id])
    return Check(gallery.faces, len(wrong), bool(wrong) and repair)
