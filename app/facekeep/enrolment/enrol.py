"""Enrolling one face, from a photo or a ready embedding."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from facekeep.enrolment.enroller import Enroller, OvertakenError, refuse_unless_live
from facekeep.errors import (
    LookAlikeError,
    ModelMismatchError,
    NoFaceError,
    PoorQualityError,
    UnlikePersonError,
)
from facekeep.gallery import faces, new_faces, people, relabelling
from facekeep.gallery.new_faces import NewFace
from facekeep.gallery.people import Description
from facekeep.gallery.scope import Scope
from facekeep.matching.liveness import Liveness
from facekeep.names import clean_text
from facekeep.recognition import building, liveness
from facekeep.recognition.inputs import ReadyEmbedding, Upload
from facekeep.recognition.service import Service


@dataclass(frozen=True)
class Enrolment:
    person: str
    source: Upload | ReadyEmbedding | None  # None until a view of a clip has been picked
    force: bool = False  # even a poor face, or one that seems not to be theirs
    backend: str | None = None  # by default, the gallery's
    reference: str | None = None
    about: Description | None = None  # the person
    liveness: bool = False  # whether it was asked for
    kept: bool = False  # the source is a visitor's face from the log, which was judged when it came


@dataclass(frozen=True)
class Prepared:
    scope: Scope
    enrolment: Enrolment
    enroller: Enroller
    face: NewFace
    liveness: Liveness | None = None


@dataclass(frozen=True)
class Enrolled:
    face: faces.Face
    created: bool  # or else the person already had it
    warnings: list[str]
    further: tuple[UUID, ...] = ()  # the faces that were enrolled beside it
    liveness: Liveness | None = None


def prepare(service: Service, scope: Scope, enrolment: Enrolment) -> Prepared:
    """The inference. It stands apart from `admit`, which may wait for other writers."""
    gallery, source = scope.find(), enrolment.source
    assert source
    judged = enrolment.liveness or (not enrolment.kept and liveness.is_required(scope, gallery))
    if isinstance(source, Upload):
        judge = liveness.judge(service) if judged else None
        backend = service.backend_for(gallery, enrolment.backend)
        enroller = Enroller(service, building.ready(service, gallery, backend), backend, judge)
        found = enroller.judged_from_photo(
            source.data, enrolment.person, source.selector, force=True
        )
        return Prepared(scope, enrolment, enroller, *found)
    refuse_unless_live(Liveness() if judged else None)
    maker, embedding = source.accept(service, gallery, enrolment.backend)
    if gallery.backend not in (None, maker.name):  # its own backend could never name the person
        raise ModelMismatchError(
            f"Gallery {gallery.name} uses {gallery.backend}, so it cannot keep a face that is "
            f"known only by an embedding from {maker.name}. Send the photo."
        )
    enroller = Enroller(service, building.ready(service, gallery, maker), maker)
    return Prepared(
        scope, enrolment, enroller, enroller.from_embedding(embedding, enrolment.person)
    )


def admit(prepared: Prepared) -> Enrolled:
    try:
        return _admit(prepared)
    except OvertakenError:
        return _admit(prepare(prepared.enroller.service, prepared.scope, prepared.enrolment))


def admit_views(first: Prepared, further: Iterable[Prepared]) -> Enrolled:
    """The first must pass as any enrolment does. A doubtful further one is left out."""
    done, ids = admit(first), []
    for view in further:
        plain = replace(view.enrolment, force=False, about=None)
        with suppress(NoFaceError, PoorQualityError, LookAlikeError, UnlikePersonError):
            scope = replace(view.scope, existing=True)
            ids.append(admit(replace(view, scope=scope, enrolment=plain)).face.id)
    return replace(done, further=tuple(id for id in ids if id != done.face.id))


def _admit(prepared: Prepared) -> Enrolled:
    enroller, enrolment = prepared.enroller, prepared.enrolment
    new = replace(prepared.face, reference=clean_text(enrolment.reference, "reference"))
    scope = prepared.scope
    with enroller.editing(scope.caller.id, create=True, existing=scope.existing) as edit:
        if edit.existing:  # before screening, which would take them for a newcomer
            people.ensure(edit, [new.person])
        [poor] = enroller.are_poor(edit, [new])
        too_poor = poor and not enrolment.force
        [screening] = enroller.screen(edit, [new], wary=too_poor)
        if too_poor:
            raise enroller.too_poor(new.flaws, screening)
        if (objection := screening.objection) and not enrolment.force:
            raise objection
        [face_id] = new_faces.add(edit, [new], enroller.rivals)
        if enrolment.about and any(enrolment.about.values()):
            person = people.get(edit.connection, edit.gallery.id, new.person)
            people.describe(edit, person, enrolment.about)
        face = faces.get(
            edit.connection, edit.gallery, face_id, faces.View(enroller.backend.model_id)
        )
        if new.reference and not face.reference:  # the person had this photo, but without one
            relabelling.set_reference(edit, face_id, new.reference)
            face = replace(face, reference=new.reference)
    signs = {
        "unlike_person": screening.unlike_own,
        "look_alike": screening.look_alike,
        "poor_quality": poor,
        "known_stranger": enroller.like_a_stranger(face),
        "other_reference": new.reference not in (None, face.reference),
    }
    warnings = [name for name, present in signs.items() if present]
    return Enrolled(face, face_id == new.id, warnings, liveness=prepared.liveness)
