"""Mesh warp → Robust Sparse Coding."""

import math
from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from sqlalchemy import Connection

from facekeep.database.engine import Database
from facekeep.errors import GalleryTooLargeError
from facekeep.gallery import search
from facekeep.gallery.galleries import Gallery, Space
from facekeep.gallery.index_cache import IndexCache
from facekeep.matching import rsc
from facekeep.matching.calibration import Curve, unfitted
from facekeep.matching.decision import Probe, Reason, Rule, decide
from facekeep.matching.index import Index
from facekeep.matching.rsc import SERVICE_RECIPE, Dictionary
from facekeep.recognition.backends.calibrator import Calibrator, RenewalPolicy
from facekeep.recognition.backends.interface import Candidate, Match, MatchOptions
from facekeep.vision import pictures
from facekeep.vision.crops import Crop
from facekeep.vision.model import Model
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.runtime import Runtime
from facekeep.vision.warp import features
from facekeep.vision.warp.mesh import WARP_SHAPE
from facekeep.vision.warp.warper import Warper

MAX_FACES = 10_000
RENEWAL = RenewalPolicy(always_up_to=30, after_much_change_up_to=2000, much_change=0.1)


class RscBackend:
    fewest_people = rsc.MIN_PEOPLE

    def __init__(self, name: str, model: Model, runtime: Runtime, database: Database) -> None:
        self.name, self._database, self._prior = name, database, model.prior
        self.pipeline, self.model_id = Pipeline(model, runtime), model.id
        empty = Index.empty(features.EDGE_DIMENSIONS)
        self.indexes = IndexCache(database, model.id, empty, _templates, MAX_FACES)
        self.calibrator = Calibrator(database, model.id, model.prior, self._measure, RENEWAL)
        self._dictionaries: WeakKeyDictionary[Index, Dictionary] = WeakKeyDictionary()

    def check(self, gallery: Gallery) -> None:
        if gallery.faces > MAX_FACES:
            raise GalleryTooLargeError(
                f"The rsc backend serves up to {MAX_FACES:,} faces, and this gallery has "
                f"{gallery.faces:,}. Use another backend, or split the gallery."
            )

    def sweep(self, every: list[Gallery]) -> None:
        self.indexes.sweep(every)

    def match(self, gallery: Gallery, probes: list[Probe], options: MatchOptions) -> list[Match]:
        if not (dictionary := self._dictionary(gallery)):
            return [Match.impossible(probe, Reason.EMPTY_GALLERY) for probe in probes]
        curve = self.calibrator.current(gallery).curves["identify"]
        matches = []
        for probe in probes:
            rule = Rule.calibrated(curve, gallery.stranger_rate / probe.tries)
            coding = dictionary.code(_edges(probe.embedding), SERVICE_RECIPE)
            rows = np.argsort(coding.residuals)[: options.candidates + gallery.strangers]
            people = dictionary.people[rows].tolist()
            with self._database.connect() as connection:
                labels = search.labels_of(connection, gallery.id, people)
                good = probe.flawed and search.all_good(connection, gallery.id, people[0])
            if people[0] not in labels:  # erased just now
                matches.append(Match.impossible(probe, Reason.BELOW_THRESHOLD))
                continue
            explained = 1 - (coding.residuals[rows] / coding.probe_length) ** 2
            ranked = zip(people, explained.tolist(), strict=True)
            present = (Candidate(labels[p], share, None) for p, share in ranked if p in labels)
            candidates = [candidate for candidate in present if candidate.person]
            evidence = replace(
                rsc.evidence(coding, probe.flawed, good),
                partial=probe.partial,
                liveness=probe.liveness,
            )
            if not labels[people[0]].name and evidence.score >= rule.cut:
                evidence = replace(evidence, stranger=math.inf)
            verdict = decide(evidence, rule).of_tries(probe.tries)
            matches.append(Match(verdict, tuple(candidates[: options.candidates])))
        return matches

    def picture(self, gallery: Gallery, crop: Crop) -> bytes:
        warper = self.pipeline.runtime.get(self.pipeline.model.embedder)
        assert isinstance(warper, Warper)
        fit, dictionary = warper.fit(crop.pixels), self._dictionary(gallery)
        weights = dictionary.code(_edges(fit.warp), SERVICE_RECIPE).weights if dictionary else None
        return pictures.alignment_png(crop.pixels, fit, warper.mesh, weights)

    def _dictionary(self, gallery: Gallery) -> Dictionary | None:
        index = self.indexes.current(gallery)
        if not len(index.people):
            return None
        if index not in self._dictionaries:
            self._dictionaries[index] = Dictionary.balanced(index.vectors, index.people)
        return self._dictionaries[index]

    def _measure(self, gallery: Gallery, from_faces: bool) -> dict[str, Curve]:
        if from_faces and (dictionary := self._dictionary(gallery)):
            return {"identify": rsc.calibrate(self._prior, dictionary, SERVICE_RECIPE)}
        return {"identify": unfitted(self._prior, gallery.people)}


def _edges(warp: np.ndarray) -> np.ndarray:
    return features.edges(warp.reshape(WARP_SHAPE))


def _templates(
    connection: Connection, space: Space, since: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for people, warps in search.warps(connection, space, since):
        edges = np.array([_edges(np.frombuffer(warp, np.uint8)) for warp in warps])
        vectors, owners = features.with_flips(edges, people)
        yield owners, vectors
