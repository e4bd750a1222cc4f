"""How well each person is enrolled, and what would help most."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np
from sqlalchemy import func, select

from facekeep.database.tables import Crops, Faces
from facekeep.gallery.people import Person
from facekeep.gallery.scope import Scope
from facekeep.matching.views import good_faces, is_turned
from facekeep.vision.quality import FRONTAL_WITHIN, turn_of

ENOUGH = 3  # photos from the front: with them, `sface` names 99% of LFW's probes instead of 96%
OLD = timedelta(days=730)  # since it was enrolled. When a photo was taken is not stored.
Level = Literal["none", "weak", "fair", "good"]
Advice = Literal["another_photo", "newer_photo", "side_view"]


@dataclass(frozen=True)
class Coverage:
    level: Level
    advice: Advice | None


@dataclass(frozen=True)
class _Face:
    flaws: list[str]
    created_at: datetime
    landmarks: list[list[float]] | None

    @property
    def from_the_side(self) -> bool:
        turn = turn_of(np.array(self.landmarks)) if self.landmarks else 0
        return is_turned(self.flaws) or turn > FRONTAL_WITHIN


def of(scope: Scope, people: Sequence[Person]) -> list[Coverage]:
    query = select(Faces.person_id, Faces.flaws, Faces.created_at, Crops.landmarks).outerjoin(Crops)
    theirs, own = Faces.person_id == func.any([one.id for one in people]), defaultdict(list)
    with scope.reading() as (connection, gallery):
        rows = (
            connection.execute(query.where(Faces.gallery_id == gallery.id, theirs))
            if people
            else ()
        )
        for row in rows:
            own[row.person_id].append(_Face(row.flaws, row.created_at, row.landmarks))
    return [_coverage(own[person.id]) for person in people]


def _coverage(faces: Sequence[_Face]) -> Coverage:
    marks = good_faces([face.flaws for face in faces])
    good = [face for face, mark in zip(faces, marks, strict=True) if mark]
    frontal = [face for face in good if not face.from_the_side]
    if len(frontal) < ENOUGH:
        return Coverage(
            "none" if not faces else "weak" if len(good) < 2 else "fair", "another_photo"
        )
    if datetime.now(UTC) - max(face.created_at for face in frontal) > OLD:
        return Coverage("fair", "newer_photo")
    return Coverage("good", "side_view" if len(frontal) == len(good) else None)
