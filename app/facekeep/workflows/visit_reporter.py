"""Makes visits of a request's answers, for a gallery that logs them or tells of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from uuid import UUID

import numpy as np

from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend, Match
from facekeep.errors import FacekeepError
from facekeep.events.recorder import Arrivals, PendingCrop
from facekeep.events.reports import Report
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.unknown_faces import UnknownFace
from facekeep.matching.arrays import unit
from facekeep.matching.decision import Probe
from facekeep.service import Service
from facekeep.video.links import View
from facekeep.video.visits import DecidedTrack, Decision, Visit, Visits
from facekeep.vision.observations import Observation

Recording = Callable[[], object]


@dataclass(frozen=True)
class VisitReporter:
    service: Service
    gallery: Gallery
    key: str  # its id
    camera: str | None

    def report(
        self, embedder: EmbeddingBackend | None, now: float = 0, stream: UUID | None = None
    ) -> Report:
        model, limits = (embedder.model_id, embedder.model.limits) if embedder else (None, None)
        return Report(self.gallery, self.key, self.camera, model, limits, now, stream)

    def of_photo(
        self, backend: Backend, data: bytes, faces: Sequence[Observation], matches: Sequence[Match]
    ) -> Recording | None:
        """rsc makes no embeddings, so another backend tells its faces apart."""
        own = backend if isinstance(backend, EmbeddingBackend) else None
        embedder = own or next(iter(self.service.embedding_backends), None)
        views, crops = [], {}
        for number, seen in enumerate(faces):
            crop = partial(backend.pipeline.snapshot, data, seen.face)
            embedding = seen.embedding if own else _embedded(embedder, crop)
            views.append(View(0, seen.probe.poor, seen.face.box, embedding))
            crops[number] = pending_crop(embedder, crop, embedding, bool(seen.flaws))
        return self._of_views(embedder, views, matches, crops) if views else None

    def of_embedding(self, embedder: EmbeddingBackend, probe: Probe, match: Match) -> Recording:
        return self._of_views(embedder, [View(0, False, None, unit(probe.embedding))], [match], {})

    def _of_views(
        self,
        embedder: EmbeddingBackend | None,
        views: Sequence[View],
        matches: Sequence[Match],
        crops: dict[int, PendingCrop],
    ) -> Recording:
        """Each face is a track of one frame."""
        decisions = [Decision.of(match.verdict, match.candidate_id) for match in matches]
        tracks = [
            DecidedTrack(number, decision, view, view, view, range(len(views)))
            for number, (view, decision) in enumerate(zip(views, decisions, strict=True))
        ]

        def place(visits: Visits) -> dict[int, Visit]:
            return dict(enumerate(visits.add(tracks)))

        arrivals = Arrivals(place, people_in(decisions), crops)
        return partial(self.service.recorder.record, self.report(embedder), arrivals)


def people_in(decisions: Sequence[Decision]) -> set[int]:
    return {decision.person for decision in decisions if decision.person is not None}


def pending_crop(
    embedder: EmbeddingBackend | None,
    crop: Callable[[], bytes],
    embedding: np.ndarray | None,
    flawed: bool,
) -> PendingCrop:
    if embedder is None or embedding is None:
        return PendingCrop(flawed, lambda: UnknownFace(crop(), flawed, None, None))
    return PendingCrop(
        flawed, lambda: UnknownFace(crop(), flawed, embedder.model_id, unit(embedding))
    )


def _embedded(embedder: EmbeddingBackend | None, crop: Callable[[], bytes]) -> np.ndarray | None:
    if embedder:
        with suppress(FacekeepError):
            return embedder.pipeline.observe_one(crop(), "center").embedding
    return None
