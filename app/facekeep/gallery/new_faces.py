"""Adds faces to a gallery."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from sqlalchemy import insert, select

from facekeep.database.tables import Crops, Faces, Warps
from facekeep.gallery import people, thresholds
from facekeep.gallery.edits import Edit
from facekeep.names import name_key


@dataclass(frozen=True)
class NewFace:
    person: str
    digest: bytes
    embedding: np.ndarray | None = None  # (dimensions,) of unit length
    model: str | None = None
    box: dict[str, int] | None = None
    flaws: tuple[str, ...] = ()
    crop: bytes | None = None  # JPEG
    warp: bytes | None = None
    id: UUID = field(default_factory=uuid4)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    threshold: float | None = None  # known beforehand only in an archive
    rival_id: UUID | None = None


def add(edit: Edit, faces: Sequence[NewFace]) -> list[UUID]:
    """Each face's id. A face that its person already has keeps its earlier id, and adds nothing."""
    person_ids = people.ensure(edit, [face.person for face in faces])
    rows = edit.connection.execute(
        select(Faces.person_id, Faces.digest, Faces.id).where(
            Faces.gallery_id == edit.gallery.id,
            Faces.person_id.in_(person_ids.values()),
            Faces.digest.in_([face.digest for face in faces]),
        )
    )
    known = {(person_id, digest): face_id for person_id, digest, face_id in rows}
    ids = [known.setdefault((person_ids[name_key(f.person)], f.digest), f.id) for f in faces]
    fresh = [face for face, face_id in zip(faces, ids, strict=True) if face.id == face_id]
    store(edit, fresh, [person_ids[name_key(face.person)] for face in fresh])
    thresholds.settle(edit.connection, edit.gallery.id, [face.id for face in fresh])
    edit.record("face.enrolled", (face.id for face in fresh))
    return ids


def store(edit: Edit, faces: Sequence[NewFace], owners: Sequence[int]) -> None:
    """Writes the rows alone: the caller settles h."""
    if not faces:
        return
    for model in {face.model for face in faces if face.model}:
        edit.gallery.require_model(model)
        if edit.gallery.model is None:
            edit.update(model=model)
    here: dict[str, Any] = {"gallery_id": edit.gallery.id}
    columns = ("id", "embedding", "model", "digest", "box", "created_at", "threshold", "rival_id")
    rows = [
        here | {c: getattr(face, c) for c in columns} | {"person_id": owner, "flaws": [*face.flaws]}
        for face, owner in zip(faces, owners, strict=True)
    ]
    edit.connection.execute(insert(Faces), rows)
    if crops := [here | {"face_id": f.id, "jpeg": f.crop} for f in faces if f.crop]:
        edit.connection.execute(insert(Crops), crops)
    if warps := [here | {"face_id": f.id, "pixels": f.warp} for f in faces if f.warp]:
        edit.connection.execute(insert(Warps), warps)
    edit.touch(owners, len(faces), net_faces=len(faces))
