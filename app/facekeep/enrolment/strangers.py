"""Known strangers: faces without a name, which keep a look-alike from getting someone's."""

import math
from dataclasses import dataclass
from uuid import UUID

from facekeep.database.paging import Page, Window
from facekeep.enrolment.enrol import Enrolled
from facekeep.enrolment.enroller import Enroller, OvertakenError
from facekeep.gallery import faces, new_faces, relabelling
from facekeep.gallery.faces import STRANGERS, Face
from facekeep.gallery.new_faces import NewFace
from facekeep.gallery.scope import Scope
from facekeep.recognition import building
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.inputs import Upload
from facekeep.recognition.service import Service


@dataclass(frozen=True)
class Prepared:
    scope: Scope
    photo: Upload
    enroller: Enroller
    face: NewFace


def prepare(service: Service, scope: Scope, photo: Upload) -> Prepared:
    """The inference. A poor face will do, since a known stranger can only withhold a name."""
    backend = service.backend_for(gallery := scope.find())
    enroller = Enroller(service, building.ready(service, gallery, backend), backend)
    return Prepared(
        scope, photo, enroller, enroller.from_photo(photo.data, None, photo.selector, True)
    )


def admit(prepared: Prepared) -> Enrolled:
    try:
        return _admit(prepared)
    except OvertakenError:
        return _admit(prepare(prepared.enroller.service, prepared.scope, prepared.photo))


def _admit(prepared: Prepared) -> Enrolled:
    scope = prepared.scope
    with prepared.enroller.editing(scope.caller.id, create=True, existing=scope.existing) as edit:
        face_id = new_faces.add_stranger(edit, prepared.face, prepared.enroller.rivals)
        face = faces.get(edit.connection, edit.gallery, face_id, STRANGERS)
    backend = prepared.enroller.backend
    close = backend.model.limits.close if isinstance(backend, EmbeddingBackend) else math.inf
    enrolled = face.rival_person and (face.threshold or 0) >= close
    return Enrolled(face, face_id == prepared.face.id, ["look_alike"] if enrolled else [])


def page(scope: Scope, window: Window | None) -> Page[Face]:
    """Without a window, all."""
    with scope.reading() as (connection, gallery):
        query = faces.query(gallery, view=STRANGERS)
        return faces.page(connection, query, window or Window(gallery.strangers + 1))


def name(scope: Scope, face_id: UUID, person: str) -> Face:
    """Makes it an enrolled face."""
    with scope.editing() as edit:
        relabelling.move_faces(edit, [face_id], person, STRANGERS)
        return faces.get(edit.connection, edit.gallery, face_id)
