"""Keeps each embedding's h exact. No approximate index is involved.

Settling an embedding computes its h against all others in its space, and raises the h of every
settled one that it now sets. Of any two, the later to be settled so accounts for both.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import (
    ARRAY,
    Connection,
    Uuid,
    any_,
    case,
    exists,
    func,
    literal,
    select,
    text,
    update,
)
from sqlalchemy.orm import aliased

from facekeep.database.tables import Embeddings, People
from facekeep.database.vectors import packed, similarity, unpack
from facekeep.gallery.edits import Edit
from facekeep.gallery.galleries import Space
from facekeep.matching.adaptive import BLOCK, NO_RIVAL, rival_similarities

SCAN_UP_TO = 12  # faces; for more, reading the gallery once is faster than a scan for each
STREAM_ROWS = 4096
TOLERANCE = 1e-5  # float32 sums differ with their order
OUT_OF_REACH = 2.0  # above every similarity

# What a similarity must pass to change a row. An unsettled one waits for its own turn.
_BAR = case((Embeddings.settled, func.coalesce(Embeddings.threshold, NO_RIVAL)), else_=OUT_OF_REACH)


@dataclass(frozen=True)
class Block:
    ids: list[UUID]
    people: np.ndarray  # (n,)
    embeddings: np.ndarray  # (n, dimensions)
    thresholds: np.ndarray  # (n,): NO_RIVAL where there is none, OUT_OF_REACH where unsettled


@dataclass
class Settlement:
    """The thresholds that follow from settling some faces, before they are stored."""

    faces: list[UUID] = field(default_factory=list)
    found: dict[UUID, tuple[float, UUID]] = field(default_factory=dict)  # face → h, and its rival
    owners: dict[UUID, int] = field(default_factory=dict)  # of every face that it rests on

    def offer(self, face: tuple[UUID, int], value: float, rival: tuple[UUID, int]) -> None:
        """`face` and `rival` each come with their person."""
        if value > self.found.get(face[0], (NO_RIVAL,))[0]:
            self.found[face[0]] = (float(value), rival[0])
            self.owners.update([face, rival])


def stream(connection: Connection, space: Space, *conditions: Any) -> Iterator[Block]:
    """A block at a time. Needs a transaction."""
    query = select(Embeddings.face_id, Embeddings.person_id, packed(Embeddings.vector), _BAR)
    query = query.where(space.owns(Embeddings), *conditions)
    for rows in connection.execute(query.execution_options(yield_per=STREAM_ROWS)).partitions():
        ids, people, embeddings, thresholds = zip(*rows, strict=True)
        yield Block(list(ids), np.array(people), unpack(embeddings), np.array(thresholds, float))


@contextmanager
def resettling(edit: Edit, face_ids: Collection[UUID]) -> Iterator[None]:
    """Around the deletion of these faces, or their move: computes anew each h that may fall."""
    affected = Embeddings.face_id.in_(face_ids) | Embeddings.rival_id.in_(face_ids)
    rows = update(Embeddings).where(Embeddings.gallery_id == edit.gallery.id, affected)
    rows = rows.values(threshold=None, rival_id=None, settled=False)
    returned = Embeddings.space_id, Embeddings.face_id, Embeddings.person_id
    unsettled = edit.connection.execute(rows.returning(*returned)).all()
    edit.touch((row.person_id for row in unsettled), 0)  # so that no cache keeps the higher h
    yield
    for space in edit.gallery.embedding_spaces:
        settle(
            edit.connection, space, [row.face_id for row in unsettled if row.space_id == space.id]
        )


def settle(
    connection: Connection,
    space: Space,
    face_ids: Collection[UUID],
    among: Collection[UUID] | None = None,
) -> None:
    """Call with the gallery locked. `among` may name all the other faces that can matter."""
    conditions = [] if among is None else [_is_one_of([*among, *face_ids])]
    store(connection, space, compute(connection, space, face_ids, *conditions))


def _is_one_of(face_ids: list[UUID]) -> Any:
    return Embeddings.face_id == any_(literal(face_ids, ARRAY(Uuid)))


def compute(
    connection: Connection, space: Space, face_ids: Collection[UUID], *among: Any
) -> Settlement:
    """Needs a transaction, but no lock if `store_late` stores it."""
    settlement = Settlement()
    if not face_ids:
        return settlement
    for block in list(stream(connection, space, Embeddings.face_id.in_(face_ids))):
        settlement.faces += block.ids
        settlement.owners.update(zip(block.ids, block.people.tolist(), strict=True))
        (_scan if len(block.ids) <= SCAN_UP_TO else _multiply)(
            connection, space, block, settlement, *among
        )
    return settlement


def store_late(edit: Edit, space: Space, settlement: Settlement, revision: int) -> None:
    """Stores what was computed at an earlier `revision`, unless its faces have gone or moved."""
    connection = edit.connection
    if not _still_holds(connection, space, settlement):
        return
    if edit.gallery.revision > revision:  # faces that came meanwhile passed the unsettled by
        changed = select(People.id).filter_by(gallery_id=space.gallery_id)
        newcomers = Embeddings.person_id.in_(changed.where(People.revision > revision))
        for block in list(stream(connection, space, Embeddings.face_id.in_(settlement.faces))):
            _multiply(connection, space, block, settlement, newcomers)
    store(connection, space, settlement)


def _still_holds(connection: Connection, space: Space, settlement: Settlement) -> bool:
    """Whether every face that it rests on is still there, and still the same person's."""
    owners = select(Embeddings.face_id, Embeddings.person_id).where(
        space.owns(Embeddings), Embeddings.face_id.in_(settlement.owners)
    )
    return dict(connection.execute(owners).all()) == settlement.owners


_RAISE = text("""
    UPDATE embeddings SET threshold = new.threshold, rival_id = new.rival_id
    FROM unnest(CAST(:ids AS uuid[]), CAST(:values AS float8[]), CAST(:rivals AS uuid[]))
        AS new (face_id, threshold, rival_id)
    WHERE gallery_id = :gallery AND space_id = :space AND embeddings.face_id = new.face_id
        AND (embeddings.threshold IS NULL OR embeddings.threshold < new.threshold)
""")


def store(connection: Connection, space: Space, settlement: Settlement) -> None:
    """Call with the gallery locked."""
    if found := settlement.found:
        values, rivals = map(list, zip(*found.values(), strict=True))
        rows = {"ids": list(found), "values": values, "rivals": rivals}
        connection.execute(_RAISE, {"gallery": space.gallery_id, "space": space.id, **rows})
    if settlement.faces:
        own = update(Embeddings).where(space.owns(Embeddings), ~Embeddings.settled)
        connection.execute(own.where(Embeddings.face_id.in_(settlement.faces)).values(settled=True))


def unsettle(connection: Connection, gallery_id: UUID, *conditions: Any) -> None:
    rows = update(Embeddings).where(Embeddings.gallery_id == gallery_id, *conditions)
    connection.execute(rows.values(threshold=None, rival_id=None, settled=False))


def wrong(connection: Connection, space: Space) -> list[UUID]:
    """The faces whose stored h is not what brute force gives, or is not set by their rival."""
    rival = aliased(Embeddings)
    sets_it = exists().where(
        space.owns(rival),
        rival.face_id == Embeddings.rival_id,
        rival.person_id != Embeddings.person_id,
        func.abs(similarity(rival.vector, Embeddings.vector) - Embeddings.threshold) <= TOLERANCE,
    )
    rivalled = select(Embeddings.face_id).where(
        space.owns(Embeddings), Embeddings.rival_id.is_not(None)
    )
    faults = set(connection.scalars(rivalled.where(~sets_it)))
    for block in stream(connection, space):
        true = np.full(len(block.ids), NO_RIVAL)
        for other in stream(connection, space):
            scores = rival_similarities(
                block.embeddings, block.people, other.embeddings, other.people
            )
            true = np.maximum(true, scores.max(axis=1))
        right = abs(true - block.thresholds) <= TOLERANCE  # which NaN is not
        faults.update(block.ids[row] for row in np.flatnonzero(~right))
    return list(faults)


def _scan(
    connection: Connection, space: Space, block: Block, settlement: Settlement, *among: Any
) -> None:
    faces = zip(block.ids, block.people.tolist(), strict=True)
    for face, embedding in zip(faces, block.embeddings, strict=True):
        score = similarity(Embeddings.vector, embedding)
        others = select(Embeddings.face_id, Embeddings.person_id, score.label("score"), _BAR)
        others = others.where(space.owns(Embeddings), Embeddings.person_id != face[1], *among)
        # The best of any few faces is a floor for h, so one scan can do both jobs.
        few = others.limit(500).subquery()
        floor = select(func.coalesce(func.max(few.c.score), NO_RIVAL)).scalar_subquery()
        matters = score >= func.least(floor, _BAR)
        for other, person, value, bar in connection.execute(others.where(matters)):
            settlement.offer(face, value, (other, person))
            if value > bar:
                settlement.offer((other, person), value, face)


def _multiply(
    connection: Connection, space: Space, block: Block, settlement: Settlement, *among: Any
) -> None:
    faces = list(zip(block.ids, block.people.tolist(), strict=True))
    best, rivals = np.full(len(faces), NO_RIVAL), {}
    for other in stream(connection, space, *among):
        others = list(zip(other.ids, other.people.tolist(), strict=True))
        for at in range(0, len(faces), BLOCK):
            rows = np.s_[at : at + BLOCK]
            scores = rival_similarities(
                block.embeddings[rows], block.people[rows], other.embeddings, other.people
            )
            for row in np.flatnonzero(scores.max(axis=1) > best[rows]):
                column = scores[row].argmax()
                best[at + row], rivals[at + row] = scores[row, column], others[column]
            for column in np.flatnonzero(scores.max(axis=0) > other.thresholds):
                row = scores[:, column].argmax()
                settlement.offer(others[column], scores[row, column], faces[at + row])
    for row, rival in rivals.items():
        settlement.offer(faces[row], best[row], rival)
