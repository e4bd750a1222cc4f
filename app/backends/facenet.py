"""MTCNN → FaceNet → templates and adaptive thresholds."""

from collections.abc import Sequence

import numpy as np

from app.backends.backfill import Backfill
from app.backends.calibrator import Calibrator, Pace
from app.backends.interface import Candidate, Match, Question
from app.errors import InvalidInputError, ModelMismatchError
from app.gallery import derived, search
from app.gallery.database import Database
from app.gallery.galleries import Gallery
from app.gallery.mirror import Mirror
from app.matching import decision, scores, strangers
from app.matching.arrays import DIMENSIONS, unit
from app.matching.calibration import Curve, Prior, fit, pick_samples
from app.matching.decision import Policy, Reason, Verdict
from app.matching.index import Index
from app.vision.pipeline import Sighting, Vision

PACE = Pace(always_up_to=500, after_much_change_up_to=20_000, much_change=0.02)


class FacenetBackend:
    name = "facenet"

    def __init__(self, database: Database, vision: Vision, model: str, prior: Prior) -> None:
        self._database, self._vision, self._prior, self.model = database, vision, prior, model
        self.mirror = Mirror(database, Index.empty(DIMENSIONS, compressible=True), search.templates)
        self.calibrator = Calibrator(database, self.name, prior, self._measure, PACE)
        self._backfill = Backfill(
            database,
            derived.unembedded_crops,
            self.embed_crop,
            lambda edit, embeddings: derived.add_embeddings(edit, model, embeddings),
        )

    def describe(self, sighting: Sighting) -> np.ndarray:
        return self._vision.embed(sighting)

    def embed_crop(self, jpeg: bytes) -> np.ndarray:
        return self._vision.embed(self._vision.look_at_crop(jpeg))

    def accept(self, values: Sequence[float], model: str) -> np.ndarray:
        """A caller's ready embedding, checked and scaled to unit length."""
        if model != self.model:
            raise ModelMismatchError(f"The embedding must come from this service's {self.model}.")
        embedding = np.array(values, np.float64)
        if embedding.shape != (DIMENSIONS,):
            raise InvalidInputError(f"The embedding has {len(values)} numbers, not {DIMENSIONS}.")
        if not 1e-9 < np.abs(embedding).max() < 1e30:
            raise InvalidInputError("The embedding's numbers must be finite, and not all zero.")
        return unit(embedding).astype(np.float32)

    def check(self, gallery: Gallery) -> None:
        gallery.require_model(self.model)

    def catch_up(self, gallery: Gallery) -> Gallery:
        return self._backfill.run(gallery)

    def match(self, gallery: Gallery, probes: list[np.ndarray], question: Question) -> list[Match]:
        if question.policy is not Policy.CALIBRATED:
            return [self._by_best_face(gallery, probe, question) for probe in probes]
        index = self.mirror.current(gallery)
        if not len(index.people):
            return [Match(Verdict(Reason.EMPTY_GALLERY)) for _ in probes]
        curve = self.calibrator.current(gallery).curves["identify"]
        ranking = scores.rank(index.project(np.array(probes)), index.vectors, question.candidates)
        matches = []
        with self._database.connect() as connection:
            for row, probe in enumerate(probes):
                people = index.people[ranking.rows[row]].tolist()
                nearest = search.nearest_faces(connection, gallery.id, probe, people)
                candidates = tuple(
                    Candidate(nearest[person].person, float(similarity), nearest[person].face_id)
                    for person, similarity in zip(people, ranking.similarities[row], strict=True)
                    if person in nearest
                )
                verdict = Verdict(Reason.BELOW_THRESHOLD)  # if the winner was erased just now
                if best := nearest.get(people[0]):
                    score = float(ranking.scores[row])
                    verdict = decision.by_curve(score, curve, gallery.stranger_rate)
                    verdict = decision.unless_ambiguous(verdict, best.similarity, best.threshold)
                matches.append(Match(verdict, candidates))
        return matches

    def _by_best_face(self, gallery: Gallery, probe: np.ndarray, question: Question) -> Match:
        with self._database.connect() as connection:
            people = search.people_by_best_face(connection, gallery.id, probe, question.candidates)
            found = search.nearest_faces(connection, gallery.id, probe, people)
        if not (ranked := [found[person] for person in people if person in found]):
            return Match(Verdict(Reason.EMPTY_GALLERY))
        if question.policy is Policy.PAPER:
            verdict = decision.by_paper(ranked[0].similarity, ranked[0].threshold)
        else:
            verdict = decision.by_threshold(ranked[0].similarity, question.fixed_threshold)
        return Match(verdict, tuple(Candidate(n.person, n.similarity, n.face_id) for n in ranked))

    def samples(self, gallery: Gallery, index: Index) -> tuple[np.ndarray, np.ndarray]:
        """The faces that serve as sample strangers, and the row of each one's own template."""
        with self._database.connect() as connection:
            pool = connection.execute(search.sample_pool(gallery.id)).all()
            picked = pick_samples(np.array([row[1] for row in pool]), strangers.MAX_SAMPLES)
            ids = [pool[row][0] for row in picked]
            people, embeddings = search.embeddings_of(connection, gallery.id, ids)
        rows = index.rows_of(people)
        return embeddings[rows >= 0], rows[rows >= 0]

    def _measure(self, gallery: Gallery, from_faces: bool) -> dict[str, Curve]:
        if from_faces and len((index := self.mirror.current(gallery)).people):
            embeddings, rows = self.samples(gallery, index)
            return strangers.calibrate(self._prior, index.vectors, index.project(embeddings), rows)
        sizes = {"identify": max(gallery.people, 1), "verify": 1}
        return {use: fit(self._prior, size, np.empty(0), 0) for use, size in sizes.items()}
