"""Lists whatever makes enrolment doubt a face, or an answer ambiguous, until it is mended."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from sqlalchemy import Connection

from facekeep.gallery import dismissals
from facekeep.gallery.dismissals import Pair
from facekeep.gallery.galleries import Gallery
from facekeep.matching.index import Index
from facekeep.matching.limits import Limits
from facekeep.matching.review import Doubt, Kind, Reviewer
from facekeep.review import queries
from facekeep.review.queries import Suspect
from facekeep.vision.model import EmbeddingModel

# Each suspect is compared with everyone, so a huge gallery shows only its most doubtful at a time.
COMPARISONS, FEWEST_SUSPECTS, MOST_SUSPECTS = 200_000_000, 100, 5000
LEAST_COHERENCE = (
    0.7  # a face is at least this much as near to someone's best face as to their template
)


@dataclass(frozen=True)
class Finding:
    id: str
    kind: Kind
    person: str
    display_name: str | None
    face_id: UUID
    face_ids: list[UUID]  # all of the person's that it is about
    other_person: str | None
    other_display_name: str | None
    other_face_id: UUID
    similarity: float  # between those two faces
    pair: Pair


def find(
    connection: Connection, model: EmbeddingModel, gallery: Gallery, index: Index
) -> list[Finding]:
    """The most certain first."""
    limits = model.limits
    if not (space := gallery.space(model.id)):
        return []
    most = int(np.clip(COMPARISONS // max(gallery.faces, 1), FEWEST_SUSPECTS, MOST_SUSPECTS))
    crowded = queries.crowded(connection, space, LEAST_COHERENCE * limits.look_alike, most)
    scattered = queries.scattered(connection, space, limits.look_alike, most)
    people = queries.suspects(connection, space, {*crowded, *scattered})
    indexed = set(index.people.tolist())
    faces = {person: one.embeddings for person, one in people.items() if person in indexed}
    doubts = Reviewer(index, model.prior, limits, faces).doubts()

    rivalries = queries.rivalries(connection, space, faces, limits.look_alike)
    others = {doubt.other for doubt in doubts} | {other for _, other, _ in rivalries}
    people |= queries.suspects(connection, space, others - people.keys())
    present = [rivalry for rivalry in rivalries if rivalry[1] in people]
    doubts = [*doubts, *_too_close(present, doubts, people, limits)]

    distinct = dismissals.distinct_pairs(connection, gallery.id)
    standing = (d for d in doubts if d.other in people and not _dismissed(d, people, distinct))
    found = {finding.id: finding for finding in (_finding(doubt, people) for doubt in standing)}
    return sorted(found.values(), key=_rank)


def _too_close(
    rivalries: list[tuple[int, int, float]],
    doubts: list[Doubt],
    people: Mapping[int, Suspect],
    limits: Limits,
) -> Iterator[Doubt]:
    """Pairs that make answers ambiguous, unless a doubt explains them already."""
    explained = {frozenset([doubt.person, doubt.other]) for doubt in doubts}
    for person, other, _ in rivalries:
        own, theirs = (limits.comparable(people[one].embeddings) for one in (person, other))
        if (h := (own @ theirs.T).max()) < limits.look_alike:
            continue
        rows, stranger = tuple(range(len(people[person].face_ids))), people[other].name is None
        # A stranger is usually added for resembling someone. Someone added later may be them.
        if stranger and (h >= limits.close or person > other):
            yield Doubt(Kind.KNOWN_STRANGER, person, rows, other)
        elif not stranger and h >= limits.close and frozenset([person, other]) not in explained:
            yield Doubt(Kind.DUPLICATE, person, rows, other)


def _dismissed(doubt: Doubt, people: Mapping[int, Suspect], distinct: set[Pair]) -> bool:
    confirmed = bool(people[doubt.person].confirmed[list(doubt.rows)].any())
    if doubt.kind is Kind.TWO_PEOPLE:
        return confirmed
    if doubt.kind is Kind.MISLABELLED and confirmed:
        return True
    return frozenset([doubt.person, doubt.other]) in distinct


def _finding(doubt: Doubt, people: Mapping[int, Suspect]) -> Finding:
    own, other, rows = people[doubt.person], people[doubt.other], list(doubt.rows)
    similarities = own.embeddings[rows] @ other.embeddings.T
    if doubt.kind is Kind.TWO_PEOPLE:  # the first of them, beside the first of the rest
        row, column = 0, int(np.setdiff1d(range(len(own.face_ids)), rows)[0])
    else:
        row, column = divmod(int(similarities.argmax()), len(other.face_ids))
    face_ids, pair = [own.face_ids[at] for at in rows], frozenset([doubt.person, doubt.other])
    about_faces = doubt.kind in (Kind.MISLABELLED, Kind.TWO_PEOPLE)
    subject = face_ids[0] if about_faces else f"{min(pair)}-{max(pair)}"
    return Finding(
        id=f"{doubt.kind}-{subject}",
        kind=doubt.kind,
        person=own.name or "",
        face_id=face_ids[row],
        face_ids=face_ids,
        display_name=own.display_name,
        other_person=other.name,
        other_display_name=other.display_name,
        other_face_id=other.face_ids[column],
        similarity=float(similarities[row, column]),
        pair=pair,
    )


def _rank(finding: Finding) -> tuple[bool, float]:
    split = finding.kind is Kind.TWO_PEOPLE
    return split, finding.similarity if split else -finding.similarity
