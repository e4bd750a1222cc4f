"""Mesh warp → Robust Sparse Coding."""

from collections.abc import Iterator
from uuid import UUID
from weakref import WeakKeyDictionary

import numpy as np
from sqlalchemy import Connection

from app.backends.backfill import Backfill
from app.backends.calibrator import Calibrator, Pace
from app.backends.interface import Candidate, Match, Question
from app.errors import GalleryTooLargeError
from app.gallery import derived, search
from app.gallery.database import Database
from app.gallery.galleries import Gallery
from app.gallery.mirror import Mirror
from app.matching import decision, rsc
from app.matching.calibration import Curve, Prior, fit
from app.matching.decision import Reason, Verdict
from app.matching.index import Index
from app.matching.rsc import Dictionary, Recipe
from app.vision import crops, decoding, features, pictures
from app.vision.mesh import WARP_SHAPE
from app.vision.pipeline import Sighting, Vision

MAX_FACES = 10_000
RECIPE = Recipe(ridge=0.01)
PACE = Pace(always_up_to=30, after_much_change_up_to=2000, much_change=0.1)


def with_mirrors(vectors: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each face, followed by its mirror image."""
    both = np.stack([vectors, features.mirrored_edges(vectors)], axis=1)
    return both.reshape(-1, vectors.shape[1]), np.repeat(people, 2)


class RscBackend:
    name = "rsc"

    def __init__(self, database: Database, vision: Vision, prior: Prior) -> None:
        self._database, self._vision, self._prior = database, vision, prior
        self._dictionaries: WeakKeyDictionary[Index, Dictionary] = WeakKeyDictionary()
        self.mirror = Mirror(database, Index.empty(features.EDGE_DIMENSIONS), _templates, MAX_FACES)
        self.calibrator = Calibrator(database, self.name, prior, self._measure, PACE)
        self._backfill = Backfill(database, derived.unwarped_crops, self._warp, derived.add_warps)

    def describe(self, sighting: Sighting) -> np.ndarray:
        return features.edges(self._vision.align(crops.crop_of(sighting.photo, sighting.face)).warp)

    def check(self, gallery: Gallery) -> None:
        if gallery.faces > MAX_FACES:
            raise GalleryTooLargeError(
                f"The rsc backend serves up to {MAX_FACES:,} faces, and this gallery has "
                f"{gallery.faces:,}. Use facenet, or split the gallery."
            )

    def catch_up(self, gallery: Gallery) -> Gallery:
        return self._backfill.run(gallery)

    def match(self, gallery: Gallery, probes: list[np.ndarray], question: Question) -> list[Match]:
        if not (dictionary := self._dictionary(gallery)):
            return [Match(Verdict(Reason.EMPTY_GALLERY)) for _ in probes]
        curve = self.calibrator.current(gallery).curves["identify"]
        matches = []
        for probe in probes:
            coding = dictionary.code(probe, RECIPE)
            rows = np.argsort(coding.residuals)[: question.candidates]
            people = dictionary.people[rows].tolist()
            with self._database.connect() as connection:
                names = search.names_of(connection, gallery.id, people)
            verdict = Verdict(Reason.GALLERY_TOO_SMALL)
            if people[0] not in names:  # erased just now
                verdict = Verdict(Reason.BELOW_THRESHOLD)
            elif len(dictionary.people) >= rsc.MIN_PEOPLE:
                verdict = decision.by_curve(rsc.standing(coding), curve, gallery.stranger_rate)
            explained = 1 - (coding.residuals[rows] / coding.probe_length) ** 2
            ranked = zip(people, explained.tolist(), strict=True)
            candidates = tuple(
                Candidate(names[p], share, None) for p, share in ranked if p in names
            )
            matches.append(Match(verdict, candidates))
        return matches

    def picture(self, gallery: Gallery, sighting: Sighting) -> bytes:
        crop = crops.crop_of(sighting.photo, sighting.face)
        alignment, dictionary = self._vision.align(crop), self._dictionary(gallery)
        coding = dictionary.code(features.edges(alignment.warp), RECIPE) if dictionary else None
        weights = coding.weights if coding else None
        return pictures.alignment_png(crop, alignment, self._vision.aligner.mesh, weights)

    def _warp(self, jpeg: bytes) -> bytes:
        return self._vision.align(decoding.decode(jpeg).pixels).warp.tobytes()

    def _dictionary(self, gallery: Gallery) -> Dictionary | None:
        index = self.mirror.current(gallery)
        if not len(index.people):
            return None
        if index not in self._dictionaries:
            self._dictionaries[index] = Dictionary(index.vectors, index.people)
        return self._dictionaries[index]

    def _measure(self, gallery: Gallery, from_faces: bool) -> dict[str, Curve]:
        if from_faces and (dictionary := self._dictionary(gallery)):
            return {"identify": rsc.calibrate(self._prior, dictionary, RECIPE)}
        return {"identify": fit(self._prior, max(gallery.people, 1), np.empty(0), 0)}


def _templates(
    connection: Connection, gallery_id: UUID, since: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for people, warps in derived.warps(connection, gallery_id, since):
        shaped = (np.frombuffer(warp, np.uint8).reshape(WARP_SHAPE) for warp in warps)
        vectors, owners = with_mirrors(np.array([features.edges(warp) for warp in shaped]), people)
        yield owners, vectors
