"""The steps that one enrolment and an import share: inference, then screening under the lock."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from facekeep.enrolment.screening import Screening, screen
from facekeep.errors import (
    Advice,
    BackendOffError,
    BusyError,
    NotLiveError,
    PoorQualityError,
    PreparingError,
)
from facekeep.gallery import faces, spaces
from facekeep.gallery.edits import Edit, Existing, editing
from facekeep.gallery.faces import Face
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.new_faces import NewFace
from facekeep.gallery.rival_cache import RivalCache
from facekeep.matching.decision import unless_live
from facekeep.matching.liveness import Liveness
from facekeep.matching.views import is_turned
from facekeep.names import clean_name, name_key
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.backends.interface import Backend
from facekeep.recognition.service import Service
from facekeep.vision import crops, quality
from facekeep.vision.crops import Crop
from facekeep.vision.liveness import Judge


class OvertakenError(BusyError):
    """The gallery has moved to another model since the faces were embedded."""


@dataclass(frozen=True)
class Enroller:
    service: Service
    gallery: Gallery  # ready for the backend
    backend: Backend  # finds, judges and screens the faces
    judge: Judge | None = None  # of their liveness

    @property
    def rivals(self) -> RivalCache | None:
        return self.backend.rivals if isinstance(self.backend, EmbeddingBackend) else None

    def from_photo(
        self, data: bytes, person: str | None, selector: str | None, force: bool
    ) -> NewFace:
        return self.judged_from_photo(data, person, selector, force)[0]

    def judged_from_photo(
        self, data: bytes, person: str | None, selector: str | None, force: bool
    ) -> tuple[NewFace, Liveness | None]:
        """All the inference for a person's or a stranger's face, by each model that is kept."""
        person, pipeline = "" if person is None else clean_name(person), self.backend.pipeline
        portrait = pipeline.observe_for_enrolment(data, selector, self.judge)
        observation, crop = portrait.observation, portrait.crop
        refuse_unless_live(observation.liveness)
        flaws = tuple(flaw.value for flaw in observation.flaws)
        if flaws and not (force or is_turned(flaws)):
            raise self.too_poor(flaws, Screening())
        return NewFace(
            person,
            portrait.digest,
            {pipeline.model.id: observation.embedding, **self._other_embeddings(crop)},
            box=vars(observation.face.box),
            flaws=flaws,
            crop=crops.to_jpeg(crop.pixels),
            landmarks=None if crop.landmarks is None else crop.landmarks.round(2).tolist(),
            other_digests=portrait.other_digests,
        ), observation.liveness

    def are_poor(self, edit: Edit, new: Sequence[NewFace]) -> list[bool]:
        """For each face, whether it is poor. A turned one is not, if its person has a good one."""
        turned = {face.person for face in new if is_turned(face.flaws)}
        anchored = {name_key(face.person) for face in new if not face.flaws}
        anchored |= faces.with_a_flawless_face(edit.connection, edit.gallery.id, turned)
        return [
            bool(face.flaws) and not (is_turned(face.flaws) and name_key(face.person) in anchored)
            for face in new
        ]

    def too_poor(self, flaws: Sequence[str], screening: Screening) -> PoorQualityError:
        """It also tells of all else that `force` would override."""
        advice = quality.advice(
            tuple(map(quality.Flaw, flaws)), self.backend.pipeline.model.quality
        )
        if screening.look_alike:
            advice += f" It also looks like {screening.look_alike}, who is already enrolled."
        if screening.unlike_own:
            advice += " It is also unlike the other faces under this name."
        return PoorQualityError(advice, Advice.FORCE, flaws=flaws, **screening.doubts)

    def from_embedding(self, embedding: np.ndarray, person: str) -> NewFace:
        digest = hashlib.sha256(embedding.data).digest()
        return NewFace(clean_name(person), digest, {self.backend.model_id: embedding})

    @contextmanager
    def editing(self, actor: str, *, create: bool, existing: Existing = False) -> Iterator[Edit]:
        """`editing`, after loading what `screen` needs, so that the lock is held only briefly."""
        service, backend, before = self.service, self.backend, self.gallery
        if isinstance(backend, EmbeddingBackend):
            backend.indexes.current(before)
        with (
            service.metrics.stages.labels("store").time(),
            editing(service.database, before.name, actor, create=create, existing=existing) as edit,
        ):
            gallery = edit.gallery
            backend.check(gallery)
            moved = gallery.backend not in (before.backend, backend.name)
            if gallery.exists and (moved or not gallery.ready_for(backend.model_id)):
                raise OvertakenError("The gallery has just changed its backend. Try again.")
            if gallery.exists:
                spaces.keep(edit, backend.name, backend.model_id)
            yield edit

    def like_a_stranger(self, face: Face) -> bool:
        """Whether a known stranger sets its h, so high that it may cost the person their name."""
        if (
            face.threshold is None
            or face.rival_person
            or not isinstance(self.backend, EmbeddingBackend)
        ):
            return False
        return face.threshold >= self.backend.model.limits.look_alike

    def screen(self, edit: Edit, new: Sequence[NewFace], *, wary: bool = False) -> list[Screening]:
        if new and isinstance(self.backend, EmbeddingBackend):
            return screen(self.backend, edit, new, wary=wary)
        return [Screening() for _ in new]

    def _other_embeddings(self, crop: Crop) -> dict[str, np.ndarray]:
        """A model that is not at hand here catches up when it is next asked for."""
        embeddings = {}
        for other in self.service.backends_for(self.gallery):
            if other is not self.backend and self.gallery.space(other.model_id):
                with suppress(BackendOffError, PreparingError):
                    embeddings[other.model_id] = other.pipeline.embed_crop(crop)
        return embeddings


def refuse_unless_live(liveness: Liveness | None) -> None:
    if liveness and unless_live(liveness):
        why = (
            "Only a live face may be enrolled, and this one cannot be judged. Send a camera's "
            "whole picture, with a face that is neither small nor fills it."
            if liveness.live is None
            else "Only a live face may be enrolled, and this seems to be a print or a screen."
        )
        raise NotLiveError(why, live=liveness.live)
