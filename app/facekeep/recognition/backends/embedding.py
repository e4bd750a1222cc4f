"""The backend that any embedding model fills: templates, and an adaptive threshold a face."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sqlalchemy import Connection

from facekeep.database.engine import Database
from facekeep.errors import InvalidInputError, ModelMismatchError
from facekeep.gallery import search
from facekeep.gallery.face_cache import FaceCache
from facekeep.gallery.galleries import Gallery, Space
from facekeep.gallery.index_cache import IndexCache
from facekeep.gallery.rival_cache import RivalCache
from facekeep.matching import sample_strangers
from facekeep.matching.arrays import unit
from facekeep.matching.calibration import Curve, pick_samples, unfitted
from facekeep.matching.decision import (
    Evidence,
    Policy,
    Probe,
    Reason,
    Rule,
    Verdict,
    decide,
    unless_live,
)
from facekeep.matching.index import Index
from facekeep.recognition.backends.calibrator import Calibrator, RenewalPolicy
from facekeep.recognition.backends.interface import Candidate, Match, MatchOptions
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.runtime import Runtime

RENEWAL = RenewalPolicy(always_up_to=500, after_much_change_up_to=20_000, much_change=0.02)


class EmbeddingBackend:
    fewest_people = 0

    def __init__(
        self, name: str, model: EmbeddingModel, runtime: Runtime, database: Database
    ) -> None:
        self.name, self.model, self._database = name, model, database
        self.pipeline, self.model_id = Pipeline(model, runtime), model.id
        empty = Index.empty(model.dimensions, compressible=True)
        self.indexes = IndexCache(database, model.id, empty, self._templates)
        # Apart, so that they do not count as crowding against the very person whom they resemble.
        strangers = partial(self._templates, strangers=True)
        self._strangers = IndexCache(database, model.id, Index.empty(model.dimensions), strangers)
        self._faces, self.rivals = FaceCache(database), RivalCache(database, model.id)
        self.calibrator = Calibrator(database, model.id, model.prior, self._measure, RENEWAL)

    def accept(self, values: Sequence[float], model_id: str) -> np.ndarray:
        """A caller's ready embedding, checked and scaled to unit length."""
        model = self.model
        if model_id != model.id:
            raise ModelMismatchError(f"The embedding must come from this service's {model.id}.")
        embedding = np.array(values, np.float64)
        if embedding.shape != (model.dimensions,):
            raise InvalidInputError(
                f"The embedding has {len(values)} numbers, not {model.dimensions}."
            )
        if not 1e-9 < np.abs(embedding).max() < 1e30:
            raise InvalidInputError("The embedding's numbers must be finite, and not all zero.")
        return unit(embedding).astype(np.float32)

    def check(self, gallery: Gallery) -> None:
        if gallery.backend == self.name and gallery.model not in (None, self.model.id):
            raise ModelMismatchError(
                f"Gallery {gallery.name} was embedded with {gallery.model}, but this service runs "
                f"{self.model.id}. Start with the earlier weights, or switch the gallery over "
                f"with `facekeep reembed --gallery {gallery.name}`, adding --backend for another."
            )

    def sweep(self, every: list[Gallery]) -> None:
        self._faces.sweep(every)
        self.indexes.sweep(every)
        self._strangers.sweep(every)

    def match(self, gallery: Gallery, probes: list[Probe], options: MatchOptions) -> list[Match]:
        if not (space := gallery.space(self.model.id)):
            return [Match.impossible(probe, Reason.EMPTY_GALLERY) for probe in probes]
        if options.policy is Policy.CALIBRATED:
            return self._by_template(gallery, space, probes, options.candidates)
        return [self._by_best_face(gallery, space, probe, options) for probe in probes]

    def compare(
        self, gallery: Gallery, probe: Probe, claimed: Probe, *, enrolled: bool, tries: int = 1
    ) -> Verdict:
        """Of so many `tries` by others, any passes at most at the gallery's stranger rate.

        Against someone who is `enrolled`, the gallery's known strangers count too.
        """
        limits, quality = self.model.limits, min(probe.quality, claimed.quality)
        similarity = limits.similarity(probe.embedding, claimed.embedding)
        evidence = Evidence(
            similarity,
            probe.flawed or claimed.flawed,
            similarity=similarity,
            to_good_faces=None if probe.flawed and claimed.flawed else similarity,
            stranger=self.to_strangers(gallery, probe) if enrolled else -np.inf,
            partial=probe.partial or claimed.partial,
            quality=quality,
            liveness=claimed.liveness if unless_live(claimed.liveness) else probe.liveness,
        )
        curve, rate = self.calibrator.current(gallery).curves["verify"], gallery.stranger_rate
        verdict = decide(evidence, Rule.for_pairs(curve, rate / tries, limits, quality))
        return verdict.of_tries(tries)

    def samples(self, space: Space, index: Index) -> tuple[np.ndarray, np.ndarray]:
        """The faces that serve as sample strangers, and the row of each one's own template."""
        with self._database.connect() as connection:
            pool = search.sample_pool(connection, space.gallery_id)
            faces, owners = list(pool), np.array(list(pool.values()))
            ids = [faces[row] for row in pick_samples(owners, sample_strangers.MAX_SAMPLES)]
            people, embeddings = search.embeddings_of(connection, space, ids)
        rows = index.rows_of(people)
        return embeddings.reshape(-1, self.model.dimensions)[rows >= 0], rows[rows >= 0]

    def rule(self, gallery: Gallery, tries: int = 1) -> Rule:
        curve = self.calibrator.current(gallery).curves["identify"]
        return Rule.calibrated(curve, gallery.stranger_rate / tries, self.model.limits)

    def _templates(
        self, connection: Connection, space: Space, since: int, *, strangers: bool = False
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for people, templates in search.templates(connection, space, since, strangers=strangers):
            yield people, self.model.limits.comparable(templates)

    def to_strangers(self, gallery: Gallery, probe: Probe) -> float:
        if not gallery.strangers:
            return -np.inf
        comparable = self.model.limits.comparable(probe.embedding)
        similarities = self._strangers.current(gallery).vectors @ comparable
        return float(similarities.max(initial=-np.inf))

    def _by_template(
        self, gallery: Gallery, space: Space, probes: list[Probe], count: int
    ) -> list[Match]:
        index = self.indexes.current(gallery)
        if not len(index.people):
            return [Match.impossible(probe, Reason.EMPTY_GALLERY) for probe in probes]
        rules = {tries: self.rule(gallery, tries) for tries in {probe.tries for probe in probes}}
        limits, matches = self.model.limits, []
        ranking = index.rank(limits.comparable(np.array([p.embedding for p in probes])), count)
        for row, probe in enumerate(probes):
            people = index.people[ranking.rows[row]].tolist()
            nearest = self._faces.nearest(gallery, space, probe.embedding, people)
            if not (best := nearest.get(people[0])):  # erased just now
                matches.append(Match.impossible(probe, Reason.BELOW_THRESHOLD))
                continue
            candidates = tuple(
                Candidate(nearest[person].person, float(similarity), nearest[person].face_id)
                for person, similarity in zip(people, ranking.similarities[row], strict=True)
                if person in nearest
            )
            good = best.good_template if probe.flawed else None
            evidence = Evidence(
                float(ranking.scores[row]),
                probe.flawed,
                nearest=best.similarity,
                h=best.threshold,
                similarity=candidates[0].similarity,
                to_good_faces=None if good is None else limits.similarity(good, probe.embedding),
                stranger=self.to_strangers(gallery, probe),
                partial=probe.partial,
                quality=probe.quality,
                liveness=probe.liveness,
            )
            verdict = decide(evidence, rules[probe.tries]).of_tries(probe.tries)
            matches.append(Match(verdict, candidates))
        return matches

    def _by_best_face(
        self, gallery: Gallery, space: Space, probe: Probe, options: MatchOptions
    ) -> Match:
        embedding, count = probe.embedding, options.candidates
        with self._database.connect() as connection:
            people = search.people_by_best_face(connection, space, embedding, count)
            found = search.faces_of(connection, space, people)
        if not (
            ranked := [found[person].nearest(embedding) for person in people if person in found]
        ):
            return Match.impossible(probe, Reason.EMPTY_GALLERY)
        best, cut = ranked[0], options.fixed_threshold
        rule = Rule(options.policy, self.model.limits.fixed_threshold if cut is None else cut)
        evidence = Evidence(
            best.similarity,
            probe.flawed,
            h=best.threshold,
            partial=probe.partial,
            liveness=probe.liveness,
        )
        stranger = self.to_strangers(gallery, probe)
        verdict = decide(replace(evidence, similarity=best.similarity, stranger=stranger), rule)
        return Match(verdict, tuple(Candidate(n.person, n.similarity, n.face_id) for n in ranked))

    def _measure(self, gallery: Gallery, from_faces: bool) -> dict[str, Curve]:
        prior, space = self.model.prior, gallery.space(self.model.id)
        if from_faces and space and len((index := self.indexes.current(gallery)).people):
            embeddings, rows = self.samples(space, index)
            samples = index.project(self.model.limits.comparable(embeddings))
            return sample_strangers.calibrate(prior, index.vectors, samples, rows)
        return {"identify": unfitted(prior, gallery.people), "verify": unfitted(prior, 1)}
