"""The steps that one enrolment and an import share: inference, then screening under the lock."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from facekeep.backends.screening import Screening, screen
from facekeep.errors import PoorQualityError
from facekeep.gallery.edits import Edit, editing
from facekeep.gallery.new_faces import NewFace
from facekeep.names import clean_name
from facekeep.service import Service
from facekeep.vision import crops, quality


def from_photo(
    service: Service, data: bytes, person: str, selector: str | None, force: bool
) -> NewFace:
    """All the inference that an enrolment needs, for every backend that is on."""
    person, pipeline = clean_name(person), service.backend().pipeline
    portrait = pipeline.portray(data, selector)
    observation = portrait.observation
    flaws = tuple(flaw.value for flaw in observation.flaws)
    if flaws and not force:
        advice = quality.advice(observation.flaws, pipeline.model.quality)
        raise PoorQualityError(f"{advice} To enrol it anyway, set `force`.", flaws=flaws)
    box, jpeg = vars(observation.face.box), crops.to_jpeg(portrait.crop.pixels)
    face = NewFace(person, portrait.digest, box=box, flaws=flaws, crop=jpeg)
    if not service.model_id:
        return replace(face, warp=observation.probe.embedding.tobytes())
    if rsc := service.backends.get("rsc"):
        face = replace(face, warp=rsc.pipeline.embed_crop(portrait.crop).tobytes())
    return replace(face, embedding=observation.embedding, model=service.model_id)


def from_embedding(service: Service, values: Sequence[float], model: str, person: str) -> NewFace:
    embedding = service.embedding_backend().accept(values, model)
    return NewFace(clean_name(person), hashlib.sha256(embedding.data).digest(), embedding, model)


@contextmanager
def admitting(service: Service, gallery: str, actor: str, *, create: bool) -> Iterator[Edit]:
    """`editing`, after loading what `screen_all` needs, so that the lock is held only briefly."""
    if service.model_id:
        backend = service.embedding_backend()
        backend.indexes.current(service.open(gallery, backend))
    with (
        service.metrics.stages.labels("store").time(),
        editing(service.database, gallery, actor, create=create) as edit,
    ):
        yield edit


def screen_all(service: Service, edit: Edit, new: Sequence[NewFace]) -> list[Screening]:
    if not (service.model_id and new):
        return [Screening() for _ in new]
    return screen(service.embedding_backend(), edit, new)
