"""Enrolling one face, from a photo or a ready embedding."""

from dataclasses import dataclass

from facekeep import intake
from facekeep.errors import LookAlikeError
from facekeep.gallery import faces, new_faces
from facekeep.gallery.new_faces import NewFace
from facekeep.service import Service
from facekeep.workflows.inputs import ReadyEmbedding, Upload
from facekeep.workflows.scope import Scope


@dataclass(frozen=True)
class Enrolment:
    person: str
    source: Upload | ReadyEmbedding
    force: bool = False  # even a poor face, or one that looks like someone else's


@dataclass(frozen=True)
class Enrolled:
    face: faces.Face
    created: bool  # or else the person already had it
    warnings: list[str]


def prepare(service: Service, enrolment: Enrolment) -> NewFace:
    """The inference. It stands apart from `admit`, which may wait for other writers."""
    source, person = enrolment.source, enrolment.person
    if isinstance(source, ReadyEmbedding):
        return intake.from_embedding(service, source.values, source.model, person)
    return intake.from_photo(service, source.data, person, source.selector, enrolment.force)


def admit(service: Service, scope: Scope, enrolment: Enrolment, new: NewFace) -> Enrolled:
    with intake.admitting(service, scope.gallery, scope.caller.id, create=True) as edit:
        [screening] = intake.screen_all(service, edit, [new])
        if screening.look_alike and not enrolment.force:
            raise LookAlikeError(
                f"This face is almost surely {screening.look_alike}, who is already enrolled. "
                "Enrol it under that name, or set `force` if they are two people.",
                person=screening.look_alike,
            )
        [face_id] = new_faces.add(edit, [new])
        face = faces.get(edit.connection, edit.gallery.id, face_id)
    signs = {
        "unlike_person": screening.unlike_own,
        "look_alike": screening.look_alike,
        "poor_quality": face.flaws,
    }
    return Enrolled(face, face_id == new.id, [name for name, present in signs.items() if present])
