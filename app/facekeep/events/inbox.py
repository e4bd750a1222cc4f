"""Unknown visitors, sorted into people, and what an operator may make of them."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

import numpy as np

from facekeep.enrolment import enrol, strangers
from facekeep.enrolment.enrol import Enrolled, Enrolment
from facekeep.errors import (
    NoFaceError,
    NotFoundError,
)
from facekeep.events import sighting_log, unknown_faces
from facekeep.events import sightings as log
from facekeep.events.sightings import Sighting
from facekeep.events.unknown_faces import Waiting
from facekeep.gallery import faces
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.matching import grouping
from facekeep.matching.decision import Probe, Reason
from facekeep.matching.views import MOST_VIEWS, is_turned, most_useful
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.backends.interface import MatchOptions
from facekeep.recognition.inputs import Upload
from facekeep.recognition.service import Service

LATEST = 2000  # faces that are sorted at a time
CONSIDERED, KEPT_AS_STRANGER = 20, 3  # of one visitor's faces


def visitors(service: Service, scope: Scope) -> list[list[Sighting]]:
    """Those who came most often first, and each one's sightings newest first."""
    with scope.reading() as (connection, gallery):
        waiting = unknown_faces.latest(connection, gallery, LATEST)
    by_model: dict[str | None, list[Waiting]] = defaultdict(list)
    for face in waiting:
        by_model[face.model].append(face)
    backends = {backend.model_id: backend for backend in service.embedding_backends}
    found = []
    for model, own in by_model.items():
        groups = [[face] for face in own]
        if model and (backend := backends.get(model)):
            vectors, flawed = np.array([f.vector for f in own]), np.array([f.flawed for f in own])
            rows = grouping.group(vectors, np.arange(len(own)), flawed, backend.model.limits)
            groups = [[own[row] for row in group] for group in rows]
            if gallery.ready_for(model):
                groups = _still_unknown(scope, backend, gallery, groups)
        found += [[face.sighting for face in group] for group in groups]
    return sorted(found, key=lambda own: (len(own), own[0].at), reverse=True)


def _still_unknown(
    scope: Scope, backend: EmbeddingBackend, gallery: Gallery, groups: list[list[Waiting]]
) -> list[list[Waiting]]:
    """Without those whom a face enrolled since would name, or who are a known stranger now."""

    def probe(face: Waiting) -> Probe:
        return Probe(np.asarray(face.vector), face.flawed)

    def kept(face: Waiting) -> bool:
        return backend.to_strangers(gallery, probe(face)) >= backend.model.limits.close

    best = [probe(min(group, key=lambda face: face.flawed)) for group in groups]
    matches = backend.match(gallery, best, MatchOptions(candidates=1))
    named_by = [m.candidates[0].face_id if m.verdict.named else None for m in matches]
    with scope.database.connect() as connection:
        enrolled = faces.enrolled_at(connection, gallery.id, [id for id in named_by if id])

    def enrolled_since(face_id: UUID | None, group: list[Waiting]) -> bool:
        if (
            not face_id
            or face_id not in enrolled
            or any(f.sighting.reason == Reason.NAME_TAKEN for f in group)
        ):
            return False
        return enrolled[face_id] > max(face.sighting.at for face in group)

    return [
        group
        for group, face_id in zip(groups, named_by, strict=True)
        if not enrolled_since(face_id, group) and not any(map(kept, group[:KEPT_AS_STRANGER]))
    ]


def name(
    service: Service, scope: Scope, ids: Collection[UUID], person: str, force: bool
) -> Enrolled:
    """Enrols their best face and the most different others, and names the sightings."""
    views = []
    for photo in _photos(scope, ids, CONSIDERED):
        with suppress(NoFaceError):
            views.append(enrol.prepare(service, scope, Enrolment(person, photo, force, kept=True)))
    if not views:
        raise NoFaceError("No face can be found again in the pictures of those sightings.")
    first = min(views, key=lambda view: (bool(view.face.flaws), not is_turned(view.face.flaws)))
    further = [view for view in views if not view.face.flaws or is_turned(view.face.flaws)]
    if isinstance(backend := first.enroller.backend, EmbeddingBackend):
        first_one, *others = (view.face.embeddings[backend.model_id] for view in (first, *further))
        candidates = np.array(others).reshape(-1, len(first_one))
        further = [further[row] for row in most_useful(candidates, first_one, backend.model.limits)]
    done = enrol.admit_views(
        first, [view for view in further if view is not first][: MOST_VIEWS - 1]
    )
    sighting_log.correct(scope, ids, done.face.person)
    return done


def mark_stranger(service: Service, scope: Scope, ids: Collection[UUID]) -> None:
    best, *rest = _photos(scope, ids, KEPT_AS_STRANGER)
    strangers.admit(strangers.prepare(service, scope, best))
    for photo in rest:
        with suppress(NoFaceError):
            strangers.admit(strangers.prepare(service, scope, photo))
    sighting_log.correct(scope, ids, None, Reason.KNOWN_STRANGER)


def _photos(scope: Scope, ids: Collection[UUID], limit: int) -> list[Upload]:
    with scope.reading() as (connection, gallery):
        found = log.get(connection, gallery, ids)
        if jpegs := unknown_faces.crops(connection, gallery, ids, limit):
            sighting_log.require_as_seen(found, was="")
            return [Upload(jpeg, "center") for jpeg in jpegs]
    raise NotFoundError("No face is kept for those sightings. Someone may have dealt with them.")
