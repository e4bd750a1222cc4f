"""Turns a request's answers into a report for the lookout, if anyone has asked for those."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np

from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend, Match
from facekeep.errors import FacekeepError
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.unknown_faces import UnknownFace
from facekeep.lookout.reports import Report, Seen
from facekeep.matching.arrays import unit
from facekeep.matching.decision import Together
from facekeep.matching.visits import Glimpse, Likeness, View
from facekeep.service import Service
from facekeep.vision.quality import Flaw


@dataclass(frozen=True, eq=False)
class Appearance:
    """What a request knows of a face, beside its answer."""

    flaws: tuple[Flaw, ...]
    embedding: np.ndarray | None
    crop: Callable[[], bytes] | None = None


@dataclass(frozen=True)
class Witness:
    service: Service
    key: str  # its id
    camera: str | None = None

    def report(
        self,
        gallery: Gallery,
        embedder: Backend,
        faces: Sequence[tuple[Appearance, Match]],
        apart: Together,
        held_bytes: int = 0,
    ) -> None:
        """`embedder` made the embeddings, and `apart` says which faces are surely two people."""
        keeps = gallery.keep_unknown_faces and not all(match.person for _, match in faces)
        seen = []
        for place, (face, match) in enumerate(faces):
            likeness = _likeness(embedder, face.embedding)
            others = (
                other for other in range(len(faces)) if other != place and apart(place, other)
            )
            person = match.candidates[0].label.id if match.person else None
            glimpse = Glimpse(person, view_of(face.flaws), likeness, frozenset(others))
            cut = partial(self._cut, face, likeness) if keeps and face.crop else None
            seen.append(Seen(glimpse, match.verdict, cut))
        report = Report(gallery, self.key, self.camera, seen, datetime.now(UTC), held_bytes * keeps)
        self.service.lookout.note(report)

    def _cut(self, face: Appearance, likeness: Likeness | None) -> UnknownFace:
        assert face.crop
        jpeg = face.crop()
        for other in (
            () if likeness else self.service.embedding_backends[:1]
        ):  # it stands in for rsc
            with suppress(FacekeepError):
                likeness = _likeness(other, other.pipeline.observe_one(jpeg, "center").embedding)
        if not likeness:
            return UnknownFace(jpeg, bool(face.flaws), None, None)
        return UnknownFace(jpeg, bool(face.flaws), likeness.model, unit(likeness.embedding))


def view_of(flaws: tuple[Flaw, ...]) -> View:
    if not flaws:
        return View.CLEAR
    return View.COVERED if Flaw.COVERED in flaws and Flaw.BLURRED not in flaws else View.VAGUE


def _likeness(backend: Backend, embedding: np.ndarray | None) -> Likeness | None:
    if embedding is None or not isinstance(backend, EmbeddingBackend):
        return None
    return Likeness(backend.model_id, embedding, backend.model.limits)
