"""Turns a request's answers into visits, for a gallery that logs them or sends their events."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from uuid import UUID

import numpy as np

from facekeep.errors import FacekeepError
from facekeep.events.pictures import PendingPicture
from facekeep.events.recorder import Arrivals, PendingCrop, Recorder
from facekeep.events.reports import Report
from facekeep.events.unknown_faces import UnknownFace
from facekeep.gallery.galleries import Gallery
from facekeep.matching.arrays import unit
from facekeep.matching.decision import Policy
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.identify import Identification, Identifier
from facekeep.video.links import View
from facekeep.video.stream import Answer
from facekeep.video.track import Decided
from facekeep.video.visits import DecidedTrack, Decision, Visit, Visits
from facekeep.vision.observations import Observation

Recording = Callable[[], object]  # must have run before the caller is answered


@dataclass(frozen=True)
class VisitReporter:
    """Each method gives None where there is nothing to record."""

    recorder: Recorder
    identifier: Identifier
    camera: str | None = None
    wanted: bool = True  # by the caller

    def of_photo(self, found: Identification, data: bytes) -> Recording | None:
        """rsc makes no embeddings, so another backend tells its faces apart."""
        if not (self._start(found.gallery) and found.analysis and found.probes):
            return None
        own = found.backend if isinstance(found.backend, EmbeddingBackend) else None
        embedder = own or next(iter(self.identifier.service.embedding_backends), None)
        faces = [seen.face for seen in found.analysis.observations]
        views, crops, pictures = [], {}, {}
        for number, seen in enumerate(found.analysis.observations):
            crop = partial(found.backend.pipeline.snapshot, data, seen.face)
            embedding = seen.embedding if own else _embedded(embedder, crop)
            views.append(View(0, seen.probe.poor, seen.box, embedding))
            crops[number] = _pending_crop(embedder, crop, embedding, bool(seen.flaws))
            match = found.unredacted[number]
            cut = partial(found.backend.pipeline.surroundings, data, seen.face, faces)
            pictures[number] = _pending_picture(
                embedder, embedding, Decision.of(match.verdict, match.candidate_id), seen, cut
            )
        return self._of_views(found, embedder, views, crops, pictures)

    def of_embedding(self, found: Identification) -> Recording | None:
        if not (self._start(found.gallery) and isinstance(found.backend, EmbeddingBackend)):
            return None
        view = View(0, False, None, unit(found.probes[0].embedding))
        return self._of_views(found, found.backend, [view], {}, {})

    def of_frames(self, decided: Decided, filmed: datetime | None = None) -> Recording | None:
        """`filmed` is when the last frame was, if that is known."""
        stream, embedder, answers = decided.stream, decided.batch.tracking_backend, decided.answers
        busy = stream.visits or any(map(stream.is_visitor, answers))
        if not (self._start(decided.gallery) and busy):
            return None

        def record() -> None:
            crops = {}
            for track in (answer.track for answer in answers):
                if best := next((one for one in track.best if one.crop), None):
                    face = (lambda jpeg=best.crop: jpeg, track.embedding, bool(best.flaws))
                    crops[track.id] = _pending_crop(embedder, *face)
            people = _people_in([answer.decision for answer in answers])
            clock = (stream.now, stream.id if stream.background.endless else None)
            report = self._report(decided.gallery, embedder, *clock)
            report = replace(report, at=filmed or report.at)
            arrivals = Arrivals(
                decided.add_to, people, crops, _pictures_of(embedder, answers), stream.visits
            )
            if not self.recorder.record(report, arrivals):
                decided.place()

        return record

    def _start(self, gallery: Gallery) -> bool:
        """Whether to record. The policies for comparison name too many strangers to be acted on."""
        counts = self.wanted and self.identifier.options.policy is Policy.CALIBRATED
        if watched := counts and self.recorder.watches(gallery):
            self.recorder.announce(gallery, self.camera)
        return watched

    def _report(
        self,
        gallery: Gallery,
        embedder: EmbeddingBackend | None,
        now: float = 0,
        stream: UUID | None = None,
    ) -> Report:
        model, limits = (embedder.model_id, embedder.model.limits) if embedder else (None, None)
        key = self.identifier.scope.caller.id
        return Report(gallery, key, self.camera, model, limits, now, stream)

    def _of_views(
        self,
        found: Identification,
        embedder: EmbeddingBackend | None,
        views: Sequence[View],
        crops: dict[int, PendingCrop],
        pictures: dict[int, PendingPicture],
    ) -> Recording:
        """Each face is a track of one frame."""
        decisions = [Decision.of(match.verdict, match.candidate_id) for match in found.unredacted]
        tracks = [
            DecidedTrack(number, decision, view, view, view, range(len(views)))
            for number, (view, decision) in enumerate(zip(views, decisions, strict=True))
        ]

        def place(visits: Visits) -> dict[int, Visit]:
            return dict(enumerate(visits.add(tracks)))

        arrivals = Arrivals(place, _people_in(decisions), crops, pictures)
        return partial(self.recorder.record, self._report(found.gallery, embedder), arrivals)


def _people_in(decisions: Sequence[Decision]) -> set[int]:
    return {decision.person for decision in decisions if decision.person is not None}


def _pending_crop(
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


def _pictures_of(
    embedder: EmbeddingBackend, answers: Sequence[Answer]
) -> dict[int, PendingPicture]:
    """A stream holds pixels only of its latest frames, which need not be its best."""
    pictures = {}
    for track, decision in ((answer.track, answer.decision) for answer in answers):
        if view := next((one for one in [*track.best, track.last] if one.picture), None):
            cut = partial(bytes, view.picture or b"")
            pictures[track.id] = _pending_picture(embedder, track.embedding, decision, view, cut)
    return pictures


def _pending_picture(
    embedder: EmbeddingBackend | None,
    embedding: np.ndarray | None,
    decision: Decision,
    view: Observation,
    cut: Callable[[], bytes],
) -> PendingPicture:
    picture = PendingPicture(decision.person, view.clarity - len(view.flaws), cut)
    if decision.person is not None or embedder is None or embedding is None:
        return picture
    return replace(picture, model=embedder.model_id, vector=unit(embedding))


def _embedded(embedder: EmbeddingBackend | None, crop: Callable[[], bytes]) -> np.ndarray | None:
    if embedder:
        with suppress(FacekeepError):
            return embedder.pipeline.observe_one(crop(), "center").embedding
    return None
