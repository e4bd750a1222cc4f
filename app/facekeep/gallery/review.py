"""Likely duplicates and wrong labels, found from each h and the face that sets it."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, select
from sqlalchemy.orm import aliased

from facekeep.database.paging import Query
from facekeep.database.tables import Embeddings, Faces, People, Templates
from facekeep.database.vectors import packed, unpack
from facekeep.gallery.galleries import Space
from facekeep.matching.arrays import unit
from facekeep.matching.limits import Limits
from facekeep.matching.scores import template_without

FACES_EXAMINED = 3000


@dataclass(frozen=True)
class Finding:
    kind: str  # "duplicate" or "mislabelled"
    person: str
    face_id: UUID
    other_person: str
    other_face_id: UUID
    similarity: float


def findings(connection: Connection, space: Space, limits: Limits, count: int) -> list[Finding]:
    """The most certain first."""
    rival, other, theirs = aliased(Faces), aliased(People), aliased(Templates)
    gallery_id = space.gallery_id
    query: Query = (
        select(
            *(People.name, Embeddings.face_id, other.name, Embeddings.rival_id, Templates.faces),
            *map(packed, (Embeddings.vector, Templates.mean, theirs.mean)),
        )
        .select_from(Embeddings)
        .join(People, (People.gallery_id == gallery_id) & (People.id == Embeddings.person_id))
        .join(Templates, space.owns(Templates) & (Templates.person_id == People.id))
        .join(rival, (rival.gallery_id == gallery_id) & (rival.id == Embeddings.rival_id))
        .join(other, (other.gallery_id == gallery_id) & (other.id == rival.person_id))
        .join(theirs, space.owns(theirs) & (theirs.person_id == other.id))
        .where(space.owns(Embeddings), Embeddings.threshold >= limits.suspect)
        .order_by(Embeddings.threshold.desc())
        .limit(FACES_EXAMINED)
    )
    mislabelled: list[Finding] = []
    duplicates: dict[frozenset[str], Finding] = {}
    for row in connection.execute(query):
        (name, face_id, other_name, rival_id, own_faces), vectors = row[:5], row[5:]
        face, own_mean, other_mean = unpack(vectors)
        pair = (name, face_id, other_name, rival_id)
        to_other, between = float(face @ unit(other_mean)), float(unit(own_mean) @ unit(other_mean))
        to_own = face @ template_without(own_mean, own_faces, face) if own_faces > 1 else 1
        if to_other >= max(limits.suspect, to_own + limits.mislabelled_gap):
            mislabelled.append(Finding("mislabelled", *pair, to_other))
        elif between >= limits.duplicate:
            duplicates.setdefault(
                frozenset({name, other_name}), Finding("duplicate", *pair, between)
            )
    for finding in mislabelled:  # a stray face makes two people look like one
        duplicates.pop(frozenset({finding.person, finding.other_person}), None)
    return sorted([*mislabelled, *duplicates.values()], key=lambda f: -f.similarity)[:count]
