"""Checks new faces against the gallery, before they can spoil it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.backends.facenet import FacenetBackend
from app.gallery import people, search
from app.gallery.database import Database
from app.gallery.enrolment import NewFace
from app.gallery.galleries import Gallery
from app.gallery.names import name_key
from app.matching import scores
from app.matching.arrays import DIMENSIONS
from app.matching.calibration import Prior, fit

LOOK_ALIKE_RATE = 5e-4  # of honest strangers score this high
LOOK_ALIKE_SIMILARITY = 0.6
UNLIKE_OWN_SIMILARITY = 0.35


@dataclass(frozen=True)
class Screening:
    look_alike: str | None = None  # who the face almost surely is instead
    unlike_own: bool = False


def screen(
    database: Database, backend: FacenetBackend, gallery: Gallery, faces: Sequence[NewFace]
) -> list[Screening]:
    """Each face is held against the gallery, and against the faces accepted before it."""
    prior, index = backend.calibrator.prior, backend.mirror.current(gallery)
    with database.connect() as connection:
        ids = people.ids_of(connection, gallery.id, [face.person for face in faces])
    projected = index.project(np.array([face.embedding for face in faces]))
    batch: dict[str, tuple[str, list[np.ndarray]]] = {}
    templates, results = np.empty((len(faces), DIMENSIONS), np.float32), []
    for face, probe in zip(faces, projected, strict=True):
        assert face.embedding is not None
        key = name_key(face.person)
        earlier = templates[: len(batch)]
        own = (index.vectors[index.people == ids.get(key, -1)] @ probe).tolist()
        if key in batch:
            own.append(earlier[list(batch).index(key)] @ face.embedding)
        floor = max([LOOK_ALIKE_SIMILARITY, *own]) + 1e-4
        other = None
        if (row := _sure_match(prior, probe, index.vectors, floor)) is not None:
            with database.connect() as connection:
                names = search.names_of(connection, gallery.id, [int(index.people[row])])
            other = next(iter(names.values()), None)
        elif (row := _sure_match(prior, face.embedding, earlier, floor)) is not None:
            other = list(batch.values())[row][0]
        if other is None:
            batch.setdefault(key, (face.person, []))[1].append(face.embedding)
            templates[list(batch).index(key)] = scores.template(np.array(batch[key][1]))
        results.append(Screening(other, bool(own) and bool(max(own) < UNLIKE_OWN_SIMILARITY)))
    return results


def _sure_match(prior: Prior, probe: np.ndarray, templates: np.ndarray, floor: float) -> int | None:
    if not len(templates) or (templates @ probe).max() < floor:
        return None
    ranking = scores.rank(probe[None], templates)
    cut = fit(prior, len(templates), np.empty(0), 0).cut(LOOK_ALIKE_RATE)
    return int(ranking.rows[0, 0]) if ranking.scores[0] >= cut else None
