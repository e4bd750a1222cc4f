"""Who is this?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from facekeep.access.keys import Role
from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend, Match, Question
from facekeep.errors import InvalidInputError
from facekeep.gallery.galleries import Gallery
from facekeep.jobs import building
from facekeep.matching import decision
from facekeep.matching.decision import Policy, Probe, Together, always
from facekeep.service import Service
from facekeep.vision.observations import Choice, Survey
from facekeep.workflows.inputs import ReadyEmbedding
from facekeep.workflows.scope import Scope
from facekeep.workflows.witness import Appearance, Witness

BATCH = 64  # probes


@dataclass(frozen=True)
class Identification:
    backend: str
    matches: list[Match]
    survey: Survey | None = None  # has an observation for each match; None for an embedding


@dataclass(frozen=True)
class Identifier:
    service: Service
    scope: Scope
    question: Question
    backend: str | None = None  # by default, the gallery's
    needs_embeddings: bool = False  # in the survey, so that rsc will not do
    sighting: bool = False  # the faces are before a camera now, and so may be logged and told of
    camera: str | None = None

    def in_photo(self, data: bytes, choice: Choice) -> Identification:
        service, gallery = self.service, self.scope.known()
        choose = service.embedding_backend_for if self.needs_embeddings else service.backend_for
        backend = choose(gallery, self.backend)
        gallery = self._ready(gallery, backend)
        survey = backend.pipeline.survey(data, choice)
        probes = [observation.probe for observation in survey.observations]
        matches = self.judge(gallery, backend, probes)
        if witness := self.witness(gallery):
            faces = (
                Appearance(
                    one.flaws, one.embedding, partial(backend.pipeline.snapshot, data, one.face)
                )
                for one in survey.observations
            )
            witness.report(
                gallery, backend, list(zip(faces, matches, strict=True)), always, len(data)
            )
        return Identification(backend.name, self.told(gallery, matches, probes), survey)

    def by_embedding(self, embedding: ReadyEmbedding) -> Identification:
        gallery = self.scope.known()
        backend, values = embedding.accept(self.service, gallery, self.backend)
        gallery, probes = self._ready(gallery, backend), [Probe(values)]
        matches = self.judge(gallery, backend, probes)
        if witness := self.witness(gallery):
            witness.report(gallery, backend, [(Appearance((), values), matches[0])], always)
        return Identification(backend.name, self.told(gallery, matches, probes))

    def prepared(self) -> tuple[Gallery, Backend]:
        gallery = self.scope.known()
        backend = self.service.backend_for(gallery, self.backend)
        return self._ready(gallery, backend), backend

    def judge(
        self,
        gallery: Gallery,
        backend: Backend,
        probes: list[Probe],
        together: Together = always,
        check: Callable[[], None] = lambda: None,
    ) -> list[Match]:
        """In full. Only what `told` makes of them may reach the caller. `check` may stop it."""
        if not probes:
            return []
        metrics = self.service.metrics
        matches: list[Match] = []
        with metrics.stages.labels("match").time():
            for at in range(0, len(probes), BATCH):
                check()
                matches += backend.match(gallery, probes[at : at + BATCH], self.question)
        people = [match.person for match in matches]
        verdicts = decision.one_face_a_name([match.verdict for match in matches], people, together)
        for verdict in verdicts:
            metrics.decisions.labels(backend.name, verdict.reason or "named").inc()
        return [replace(m, verdict=v) for m, v in zip(matches, verdicts, strict=True)]

    def told(self, gallery: Gallery, matches: list[Match], probes: list[Probe]) -> list[Match]:
        if not self.scope.caller.discreet:
            return matches
        return [m.discreet(gallery, probe) for m, probe in zip(matches, probes, strict=True)]

    def witness(self, gallery: Gallery) -> Witness | None:
        """The policies for comparison name too many strangers to be acted on."""
        counts = self.sighting and self.question.policy is Policy.CALIBRATED
        if counts and self.service.lookout.watches(gallery):
            return Witness(self.service, self.scope.caller.id, self.camera)
        return None

    def _ready(self, gallery: Gallery, backend: Backend) -> Gallery:
        if self.question.policy is not Policy.CALIBRATED:
            self.scope.caller.require(Role.MANAGE)  # a lax rule would list the whole gallery
            if not isinstance(backend, EmbeddingBackend):
                raise InvalidInputError(f"{backend.name} has only the calibrated policy.")
        return building.ready(self.service, gallery, backend)
