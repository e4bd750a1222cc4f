"""Enrolling one face, from a photo or a ready embedding."""

from dataclasses import dataclass

from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend
from facekeep.errors import LookAlikeError, ModelMismatchError
from facekeep.gallery import faces, new_faces
from facekeep.gallery.new_faces import NewFace
from facekeep.intake import Intake, OvertakenError
from facekeep.jobs import building
from facekeep.service import Service
from facekeep.workflows.inputs import ReadyEmbedding, Upload
from facekeep.workflows.scope import Scope


@dataclass(frozen=True)
class Enrolment:
    person: str
    source: Upload | ReadyEmbedding
    force: bool = False  # even a poor face, or one that looks like someone else's
    backend: str | None = None  # by default, the gallery's


@dataclass(frozen=True)
class Prepared:
    scope: Scope
    enrolment: Enrolment
    intake: Intake
    face: NewFace


@dataclass(frozen=True)
class Enrolled:
    face: faces.Face
    created: bool  # or else the person already had it
    warnings: list[str]


def prepare(service: Service, scope: Scope, enrolment: Enrolment) -> Prepared:
    """The inference. It stands apart from `admit`, which may wait for other writers."""
    gallery, source = scope.find(), enrolment.source
    if isinstance(source, Upload):
        backend = service.backend_for(gallery, enrolment.backend)
        intake = Intake(service, building.ready(service, gallery, backend), backend)
        face = intake.from_photo(source.data, enrolment.person, source.selector, enrolment.force)
        return Prepared(scope, enrolment, intake, face)
    maker, embedding = source.accept(service, gallery, enrolment.backend)
    if gallery.backend not in (None, maker.name):  # its own backend could never name the person
        raise ModelMismatchError(
            f"Gallery {gallery.name} uses {gallery.backend}, so it cannot keep a face that is "
            f"known only by an embedding from {maker.name}. Send the photo."
        )
    intake = Intake(service, building.ready(service, gallery, maker), maker)
    return Prepared(scope, enrolment, intake, intake.from_embedding(embedding, enrolment.person))


def admit(prepared: Prepared) -> Enrolled:
    try:
        return _admit(prepared)
    except OvertakenError:
        return _admit(prepare(prepared.intake.service, prepared.scope, prepared.enrolment))


def _admit(prepared: Prepared) -> Enrolled:
    intake, new = prepared.intake, prepared.face
    with intake.admitting(prepared.scope.caller.id, create=True) as edit:
        [screening] = intake.screen(edit, [new])
        if screening.look_alike and not prepared.enrolment.force:
            raise LookAlikeError(
                f"This face is almost surely {screening.look_alike}, who is already enrolled. "
                "Enrol it under that name, or set `force` if they are two people.",
                person=screening.look_alike,
            )
        [face_id] = new_faces.add(edit, [new])
        view = faces.View(intake.backend.model_id)
        face = faces.get(edit.connection, edit.gallery, face_id, view)
    signs = {
        "unlike_person": screening.unlike_own,
        "look_alike": screening.look_alike,
        "poor_quality": face.flaws,
        "known_stranger": _like_a_stranger(face, intake.backend),
    }
    return Enrolled(face, face_id == new.id, [name for name, present in signs.items() if present])


def _like_a_stranger(face: faces.Face, backend: Backend) -> bool:
    if face.threshold is None or face.rival_person or not isinstance(backend, EmbeddingBackend):
        return False
    return face.threshold >= backend.model.limits.look_alike
