"""From a photo or a ready embedding to an enrolled face."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from app.backends.screening import Screening, screen
from app.backends.service import Service
from app.errors import LookAlikeError, PoorQualityError
from app.gallery import enrolment, faces
from app.gallery.edits import Edit, editing
from app.gallery.enrolment import NewFace
from app.gallery.names import clean_name
from app.vision import crops
from app.vision.quality import ADVICE


@dataclass(frozen=True)
class Enrolled:
    face: faces.Face
    created: bool
    screening: Screening


def from_photo(
    service: Service, data: bytes, person: str, selector: str | None, force: bool
) -> NewFace:
    """All the inference that an enrolment needs, for every backend that is on."""
    person, vision = clean_name(person), service.vision
    sighting = vision.look_for_one(data, selector)
    flaws = tuple(flaw.value for flaw in sighting.flaws)
    if flaws and not force:
        advice = " ".join(ADVICE[flaw] for flaw in sighting.flaws)
        raise PoorQualityError(f"{advice} To enrol it anyway, set `force`.", flaws=flaws)
    photo, face = sighting.photo, sighting.face
    digest = hashlib.sha256(np.ascontiguousarray(photo.pixels).data)
    digest.update(f"{face.x / 16:.0f},{face.y / 16:.0f}".encode())
    crop = crops.crop_of(photo, face)
    return NewFace(
        person,
        digest.digest(),
        embedding=vision.embed(sighting) if vision.model else None,
        model=vision.model,
        box=vars(face.box),
        flaws=flaws,
        crop=crops.to_jpeg(crop),
        warp=vision.align(crop).warp.tobytes() if "rsc" in service.backends else None,
    )


def from_embedding(service: Service, values: Sequence[float], model: str, person: str) -> NewFace:
    embedding = service.facenet.accept(values, model)
    return NewFace(clean_name(person), hashlib.sha256(embedding.data).digest(), embedding, model)


@contextmanager
def admitting(service: Service, gallery: str, actor: str, *, create: bool) -> Iterator[Edit]:
    """`editing`, after loading what `screen_all` needs, so that the lock is held only briefly."""
    if service.vision.model:
        service.facenet.mirror.current(service.open(gallery, "facenet"))
    with (
        service.metrics.stages.labels("store").time(),
        editing(service.database, gallery, actor, create=create) as edit,
    ):
        yield edit


def screen_all(service: Service, edit: Edit, new: Sequence[NewFace]) -> list[Screening]:
    """Under the lock, or one face sent under two names at once would pass twice."""
    if not (service.vision.model and new):
        return [Screening() for _ in new]
    return screen(service.database, service.facenet, edit.gallery, new)


def enrol(service: Service, gallery: str, actor: str, new: NewFace, force: bool) -> Enrolled:
    with admitting(service, gallery, actor, create=True) as edit:
        [screening] = screen_all(service, edit, [new])
        if screening.look_alike and not force:
            raise LookAlikeError(
                f"This face is almost surely {screening.look_alike}, who is already enrolled. "
                "Enrol it under that name, or set `force` if they are two people.",
                person=screening.look_alike,
            )
        [face_id] = enrolment.enrol(edit, [new])
        face = faces.get(edit.connection, edit.gallery.id, face_id)
    return Enrolled(face, face_id == new.id, screening)
