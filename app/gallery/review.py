"""Likely duplicates and wrong labels, found from each h and the face that sets it."""

from dataclasses import dataclass
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, select
from sqlalchemy.orm import aliased

from app.gallery.paging import Query
from app.gallery.tables import Faces, People
from app.gallery.vectors import packed, unpack
from app.matching.arrays import unit

FACES_EXAMINED = 3000
SUSPECT_THRESHOLD = 0.65
SAME_PERSON = 0.76  # between templates; look-alikes seldom reach it
MISLABELLED_GAP = 0.25


@dataclass(frozen=True)
class Finding:
    kind: str  # "duplicate" or "mislabelled"
    person: str
    face_id: UUID
    other_person: str
    other_face_id: UUID
    similarity: float


def without(mean: np.ndarray, count: int, embedding: np.ndarray) -> np.ndarray:
    """A person's template, less one of their `count` faces."""
    return unit(mean * count - embedding)


def findings(connection: Connection, gallery_id: UUID, limit: int) -> list[Finding]:
    """The most certain first."""
    rival, other = aliased(Faces), aliased(People)
    query: Query = (
        select(
            *(People.name, Faces.id, other.name, Faces.rival_id, People.faces),
            *map(packed, (Faces.embedding, People.mean_embedding, other.mean_embedding)),
        )
        .join_from(Faces, People)
        .join(rival, (rival.gallery_id == Faces.gallery_id) & (rival.id == Faces.rival_id))
        .join(other, (other.gallery_id == Faces.gallery_id) & (other.id == rival.person_id))
        .where(Faces.gallery_id == gallery_id, Faces.threshold >= SUSPECT_THRESHOLD)
        .order_by(Faces.threshold.desc())
        .limit(FACES_EXAMINED)
    )
    mislabelled: list[Finding] = []
    duplicates: dict[frozenset[str], Finding] = {}
    for row in connection.execute(query):
        (name, face_id, other_name, rival_id, count), vectors = row[:5], row[5:]
        face, own_mean, other_mean = unpack(vectors)
        pair = (name, face_id, other_name, rival_id)
        to_other, between = float(face @ unit(other_mean)), float(unit(own_mean) @ unit(other_mean))
        to_own = face @ without(own_mean, count, face) if count > 1 else 1
        if to_other >= max(SUSPECT_THRESHOLD, to_own + MISLABELLED_GAP):
            mislabelled.append(Finding("mislabelled", *pair, to_other))
        elif between >= SAME_PERSON:
            duplicates.setdefault(
                frozenset({name, other_name}), Finding("duplicate", *pair, between)
            )
    for finding in mislabelled:  # a stray face makes two people look like one
        duplicates.pop(frozenset({finding.person, finding.other_person}), None)
    return sorted([*mislabelled, *duplicates.values()], key=lambda f: -f.similarity)[:limit]
