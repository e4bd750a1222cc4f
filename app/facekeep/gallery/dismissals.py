"""What an operator has looked at in review, and found right."""

from collections.abc import Collection, Iterable
from uuid import UUID

from sqlalchemy import Connection, select, update
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.tables import DistinctPairs, Faces
from facekeep.gallery.edits import Edit

Pair = frozenset[int]  # of people


def distinct_pairs(connection: Connection, gallery_id: UUID) -> set[Pair]:
    query = select(DistinctPairs.person_id, DistinctPairs.other_id).filter_by(gallery_id=gallery_id)
    return set(map(frozenset, connection.execute(query)))


def declare_distinct(edit: Edit, pairs: Iterable[Pair]) -> None:
    rows = [
        {"gallery_id": edit.gallery.id, "person_id": min(pair), "other_id": max(pair)}
        for pair in pairs
    ]
    if rows:
        edit.connection.execute(insert(DistinctPairs).on_conflict_do_nothing(), rows)


def hand_over(edit: Edit, source: int, target: int) -> None:
    """In a merge: whoever differs from `source` differs from `target`."""
    pairs = distinct_pairs(edit.connection, edit.gallery.id)
    theirs = (pair for pair in pairs if source in pair and target not in pair)
    declare_distinct(edit, (pair - {source} | {target} for pair in theirs))


def confirm(edit: Edit, face_ids: Collection[UUID]) -> None:
    """These faces are under the right name. That holds until they are moved."""
    faces = update(Faces).where(Faces.gallery_id == edit.gallery.id, Faces.id.in_(face_ids))
    edit.connection.execute(faces.values(confirmed=True))
