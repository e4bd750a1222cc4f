"""Unknown visitors, sorted into people, and what an operator may make of them."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

import numpy as np

from facekeep.enrolment import enrol, strangers
from facekeep.enrolment.enrol import Enrolled, Enrolment
from facekeep.errors import (
    LookAlikeError,
    NoFaceError,
    NotFoundError,
    PoorQualityError,
    UnlikePersonError,
)
from facekeep.events import sighting_log, unknown_faces
from facekeep.events import sightings as log
from facekeep.events.sightings import Sighting
from facekeep.events.unknown_faces import Waiting
from facekeep.gallery.scope import Scope
from facekeep.matching import grouping
from facekeep.matching.decision import Reason
from facekeep.recognition.inputs import Upload
from facekeep.recognition.service import Service

LATEST = 2000  # faces that are sorted at a time
ENROLLED, KEPT_AS_STRANGER = 5, 3  # of one visitor's


def visitors(service: Service, scope: Scope) -> list[list[Sighting]]:
    """Those who came most often first, and each one's sightings newest first."""
    with scope.reading() as (connection, gallery):
        faces = unknown_faces.latest(connection, gallery, LATEST)
    by_model: dict[str | None, list[Waiting]] = defaultdict(list)
    for face in faces:
        by_model[face.model].append(face)
    limits = {backend.model_id: backend.model.limits for backend in service.embedding_backends}
    found = []
    for model, own in by_model.items():
        rows = [[row] for row in range(len(own))]
        if model in limits:
            vectors, flawed = np.array([f.vector for f in own]), np.array([f.flawed for f in own])
            rows = grouping.group(vectors, np.arange(len(own)), flawed, limits[model])
        found += [[own[row].sighting for row in group] for group in rows]
    return sorted(found, key=lambda own: (len(own), own[0].at), reverse=True)


def name(
    service: Service, scope: Scope, ids: Collection[UUID], person: str, force: bool
) -> Enrolled:
    """Enrols their best faces, and gives the sightings to that person.

    The first face must pass as any enrolment does. Of the others, doubtful ones are left out.
    """

    def enrolled(photo: Upload, force: bool) -> Enrolled:
        return enrol.admit(enrol.prepare(service, scope, Enrolment(person, photo, force)))

    best, *rest = _photos(scope, ids, ENROLLED)
    first = enrolled(best, force)
    for photo in rest:
        with suppress(NoFaceError, PoorQualityError, LookAlikeError, UnlikePersonError):
            enrolled(photo, False)
    sighting_log.correct(scope, ids, first.face.person)
    return first


def mark_stranger(service: Service, scope: Scope, ids: Collection[UUID]) -> None:
    best, *rest = _photos(scope, ids, KEPT_AS_STRANGER)
    strangers.admit(strangers.prepare(service, scope, best))
    for photo in rest:
        with suppress(NoFaceError):
            strangers.admit(strangers.prepare(service, scope, photo))
    sighting_log.correct(scope, ids, None, Reason.KNOWN_STRANGER)


def _photos(scope: Scope, ids: Collection[UUID], limit: int) -> list[Upload]:
    with scope.reading() as (connection, gallery):
        log.get(connection, gallery, ids)
        if jpegs := unknown_faces.crops(connection, gallery, ids, limit):
            return [Upload(jpeg, "center") for jpeg in jpegs]
    raise NotFoundError("No face is kept for those sightings. Someone may have dealt with them.")
