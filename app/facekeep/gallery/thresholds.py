"""Keeps each face's h exact. Call with the gallery locked; no approximate index is involved."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, func, select, text, update

from facekeep.database.tables import Faces
from facekeep.database.vectors import packed, similarity, unpack
from facekeep.matching.adaptive import BLOCK, NO_RIVAL, rival_similarities

SCAN_UP_TO = 12  # faces; for more, reading the gallery once is faster than a scan for each
STREAM_ROWS = 4096
TOLERANCE = 1e-5  # float32 sums differ with their order

Found = dict[UUID, tuple[float, UUID]]  # face → (h, the face that sets it)


@dataclass(frozen=True)
class Block:
    ids: list[UUID]
    people: np.ndarray  # (n,)
    embeddings: np.ndarray  # (n, dimensions)
    thresholds: np.ndarray  # (n,), NO_RIVAL where there is none


def stream(connection: Connection, gallery_id: UUID, *conditions: Any) -> Iterator[Block]:
    """The embedded faces, a block at a time. Needs a transaction."""
    query = select(
        Faces.id, Faces.person_id, packed(Faces.embedding), func.coalesce(Faces.threshold, NO_RIVAL)
    ).where(Faces.gallery_id == gallery_id, Faces.embedding.is_not(None), *conditions)
    for rows in connection.execute(query.execution_options(yield_per=STREAM_ROWS)).partitions():
        ids, people, embeddings, thresholds = zip(*rows, strict=True)
        yield Block(list(ids), np.array(people), unpack(embeddings), np.array(thresholds))


def settle(connection: Connection, gallery_id: UUID, face_ids: Collection[UUID]) -> None:
    """Computes h anew for these faces, and raises the h of any face that they now set."""
    if not face_ids:
        return
    chosen = Faces.id.in_(face_ids)
    unset = update(Faces).values(threshold=None, rival_id=None)
    connection.execute(
        unset.where(Faces.gallery_id == gallery_id, chosen, Faces.rival_id.is_not(None))
    )
    found: Found = {}
    for block in list(stream(connection, gallery_id, chosen)):
        (_scan if len(block.ids) <= SCAN_UP_TO else _multiply)(connection, gallery_id, block, found)
    _store(connection, gallery_id, found)


def set_by(connection: Connection, gallery_id: UUID, face_ids: Collection[UUID]) -> set[UUID]:
    """The faces whose h one of these sets."""
    query = select(Faces.id).where(Faces.gallery_id == gallery_id, Faces.rival_id.in_(face_ids))
    return set(connection.scalars(query))


def wrong(connection: Connection, gallery_id: UUID) -> list[UUID]:
    """The faces whose stored h is not what brute force gives."""
    faults = []
    for block in stream(connection, gallery_id):
        true = np.full(len(block.ids), NO_RIVAL)
        for other in stream(connection, gallery_id):
            scores = rival_similarities(
                block.embeddings, block.people, other.embeddings, other.people
            )
            true = np.maximum(true, scores.max(axis=1))
        faults += [block.ids[i] for i in np.flatnonzero(abs(true - block.thresholds) > TOLERANCE)]
    return faults


def _offer(found: Found, face: UUID, value: float, rival: UUID) -> None:
    if value > found.get(face, (NO_RIVAL,))[0]:
        found[face] = (float(value), rival)


def _scan(connection: Connection, gallery_id: UUID, block: Block, found: Found) -> None:
    for face, person, embedding in zip(block.ids, block.people, block.embeddings, strict=True):
        score = similarity(Faces.embedding, embedding)
        others = select(Faces.id, score.label("score"), Faces.threshold).where(
            Faces.gallery_id == gallery_id, Faces.person_id != int(person)
        )
        # The best of any few faces is a floor for h, so one scan can do both jobs.
        few = others.limit(500).subquery()
        floor = select(func.coalesce(func.max(few.c.score), NO_RIVAL)).scalar_subquery()
        matters = score >= func.least(floor, func.coalesce(Faces.threshold, NO_RIVAL))
        for other, value, threshold in connection.execute(others.where(matters)):
            _offer(found, face, value, other)
            if threshold is None or value > threshold:
                _offer(found, other, value, face)


def _multiply(connection: Connection, gallery_id: UUID, block: Block, found: Found) -> None:
    for other in stream(connection, gallery_id):
        for at in range(0, len(block.ids), BLOCK):
            rows = np.s_[at : at + BLOCK]
            ids = block.ids[rows]
            scores = rival_similarities(
                block.embeddings[rows], block.people[rows], other.embeddings, other.people
            )
            for row, column in enumerate(scores.argmax(axis=1)):
                _offer(found, ids[row], scores[row, column], other.ids[column])
            for column in np.flatnonzero(scores.max(axis=0) > other.thresholds):
                row = int(scores[:, column].argmax())
                _offer(found, other.ids[column], scores[row, column], ids[row])


_STORE = text("""
    UPDATE faces SET threshold = new.threshold, rival_id = new.rival_id
    FROM unnest(CAST(:ids AS uuid[]), CAST(:values AS float8[]), CAST(:rivals AS uuid[]))
        AS new (id, threshold, rival_id)
    WHERE faces.gallery_id = :gallery AND faces.id = new.id
""")


def _store(connection: Connection, gallery_id: UUID, found: Found) -> None:
    if found:
        values, rivals = map(list, zip(*found.values(), strict=True))
        connection.execute(
            _STORE, {"gallery": gallery_id, "ids": list(found), "values": values, "rivals": rivals}
        )
