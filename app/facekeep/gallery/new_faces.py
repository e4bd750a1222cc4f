"""Adds faces to a gallery."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from sqlalchemy import ARRAY, LargeBinary, any_, insert, literal, select

from facekeep.database.tables import Crops, Embeddings, Faces, People, Warps
from facekeep.gallery import people, spaces, thresholds
from facekeep.gallery.edits import Edit
from facekeep.gallery.galleries import Space
from facekeep.gallery.rival_cache import RivalCache
from facekeep.names import name_key


@dataclass(frozen=True)
class NewFace:
    person: str  # empty for a known stranger
    digest: bytes
    # By model id: (dimensions,) float32 of unit length, or a warp's grey levels.
    embeddings: Mapping[str, np.ndarray] = field(default_factory=dict)
    box: dict[str, int] | None = None
    flaws: tuple[str, ...] = ()
    crop: bytes | None = None  # JPEG
    landmarks: list[list[float]] | None = None  # five points, in pixels of the crop
    other_digests: Collection[bytes] = ()  # that another detector may have given this very face
    confirmed: bool = False
    reference: str | None = None
    id: UUID = field(default_factory=uuid4)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    # By model id: h and its rival. Known beforehand only in an archive.
    settled: Mapping[str, tuple[float | None, UUID | None]] = field(default_factory=dict)


def add(edit: Edit, faces: Sequence[NewFace], rivals: RivalCache | None = None) -> list[UUID]:
    """Each face's id. A face that its person already has keeps its earlier id, and adds nothing."""
    person_ids = people.ensure(edit, [face.person for face in faces])
    known = _digests_of(edit, person_ids.values())
    ids = []
    for face in faces:
        own = known[person_ids[name_key(face.person)]]
        same = (digest for digest in (face.digest, *face.other_digests) if digest in own)
        ids.append(own.setdefault(next(same, face.digest), face.id))
    fresh = [face for face, face_id in zip(faces, ids, strict=True) if face.id == face_id]
    _store_and_settle(edit, fresh, [person_ids[name_key(face.person)] for face in fresh], rivals)
    edit.record("face.enrolled", (face.id for face in fresh))
    return ids


def add_stranger(edit: Edit, face: NewFace, rivals: RivalCache | None = None) -> UUID:
    """Its id: the earlier one, if this very face is a known stranger already."""
    connection, gallery_id = edit.connection, edit.gallery.id
    same = select(Faces.id).join(People).where(People.gallery_id == gallery_id)
    same = same.where(
        People.name_key.is_(None), Faces.digest.in_([face.digest, *face.other_digests])
    )
    if earlier := connection.scalar(same):
        return earlier
    nameless = insert(People).values(gallery_id=gallery_id).returning(People.id)
    _store_and_settle(edit, [face], [connection.execute(nameless).scalar_one()], rivals)
    edit.count_people(0, strangers=1)
    edit.record("stranger.added", [face.id])
    return face.id


def _store_and_settle(
    edit: Edit, faces: Sequence[NewFace], owners: Sequence[int], rivals: RivalCache | None
) -> None:
    shortlists = {}
    if (
        rivals
        and len(faces) == 1
        and (embedding := faces[0].embeddings.get(rivals.model)) is not None
    ):
        shortlists[rivals.model] = rivals.shortlist(edit, embedding, owners[0])
    store(edit, faces, owners)
    for space in edit.gallery.embedding_spaces:
        ids = [face.id for face in faces]
        thresholds.settle(edit.connection, space, ids, shortlists.get(space.model))


def other_holders(edit: Edit, faces: Sequence[NewFace]) -> list[str | None]:
    """Who has this very face, where its own person does not. A known stranger's name is empty."""
    digests = [{face.digest, *face.other_digests} for face in faces]
    query = (
        select(Faces.digest, People.name).join(People).where(Faces.gallery_id == edit.gallery.id)
    )
    wanted = literal([digest for own in digests for digest in own], ARRAY(LargeBinary))
    holders: dict[bytes, list[str]] = defaultdict(list)
    for digest, name in edit.connection.execute(query.where(Faces.digest == any_(wanted))):
        holders[digest].append(name or "")

    def holder(face: NewFace, own: set[bytes]) -> str | None:
        names = [name for digest in own for name in holders.get(digest, ())]
        return None if name_key(face.person) in map(name_key, names) else max(names, default=None)

    return list(map(holder, faces, digests))


def _digests_of(edit: Edit, person_ids: Collection[int]) -> dict[int, dict[bytes, UUID]]:
    query = select(Faces.person_id, Faces.digest, Faces.id).where(
        Faces.gallery_id == edit.gallery.id, Faces.person_id.in_(person_ids)
    )
    known: dict[int, dict[bytes, UUID]] = defaultdict(dict)
    for person_id, digest, face_id in edit.connection.execute(query):
        known[person_id][digest] = face_id
    return known


def store(edit: Edit, faces: Sequence[NewFace], owners: Sequence[int]) -> None:
    """Writes the rows alone, for the models that the gallery keeps. The caller settles h."""
    if not faces:
        return
    here: dict[str, Any] = {"gallery_id": edit.gallery.id}
    columns = ("id", "digest", "box", "confirmed", "reference", "created_at")
    rows = [
        here | {c: getattr(face, c) for c in columns} | {"person_id": owner, "flaws": [*face.flaws]}
        for face, owner in zip(faces, owners, strict=True)
    ]
    edit.connection.execute(insert(Faces), rows)
    if cropped := [face for face in faces if face.crop]:
        crops = [
            here | {"face_id": f.id, "jpeg": f.crop, "landmarks": f.landmarks} for f in cropped
        ]
        edit.connection.execute(insert(Crops), crops)
    for space in edit.gallery.spaces:
        model = space.model
        embedded = [
            Embedded(face.id, owner, face.embeddings[model], face.settled.get(model))
            for face, owner in zip(faces, owners, strict=True)
            if model in face.embeddings
        ]
        store_embeddings(edit, space, embedded)
        if space.complete and any(model not in face.embeddings for face in cropped):
            spaces.set_complete(edit, space, False)
    edit.touch(owners, len(faces), net_faces=len(faces))


@dataclass(frozen=True)
class Embedded:
    face_id: UUID
    person_id: int
    vector: np.ndarray
    settled: tuple[float | None, UUID | None] | None = None


def store_embeddings(edit: Edit, space: Space, faces: Sequence[Embedded]) -> None:
    rows = []
    for face in faces:
        row: dict[str, Any] = {"gallery_id": space.gallery_id, "face_id": face.face_id}
        if space.holds_warps:
            row["pixels"] = face.vector.tobytes()
        else:
            row |= {"space_id": space.id, "person_id": face.person_id, "vector": face.vector}
            row["settled"] = face.settled is not None
            row["threshold"], row["rival_id"] = face.settled or (None, None)
        rows.append(row)
    if rows:
        edit.connection.execute(insert(Warps if space.holds_warps else Embeddings), rows)
