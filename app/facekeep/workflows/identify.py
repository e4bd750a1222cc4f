"""Who is this?"""

from dataclasses import dataclass, replace

from facekeep.access.keys import Role
from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend, Match, Question
from facekeep.errors import InvalidInputError
from facekeep.gallery.galleries import Gallery
from facekeep.jobs import building
from facekeep.matching import decision
from facekeep.matching.decision import Policy, Probe, Together
from facekeep.service import Service
from facekeep.vision.observations import Choice, Survey
from facekeep.workflows.inputs import ReadyEmbedding
from facekeep.workflows.scope import Scope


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

    def in_photo(self, data: bytes, choice: Choice) -> Identification:
        service, gallery = self.service, self.scope.known()
        choose = service.embedding_backend_for if self.needs_embeddings else service.backend_for
        backend = choose(gallery, self.backend)
        gallery = self._ready(gallery, backend)
        survey = backend.pipeline.survey(data, choice)
        probes = [observation.probe for observation in survey.observations]
        return Identification(backend.name, self._match(gallery, backend, probes), survey)

    def by_embedding(self, embedding: ReadyEmbedding) -> Identification:
        gallery = self.scope.known()
        backend, values = embedding.accept(self.service, gallery, self.backend)
        matches = self._match(self._ready(gallery, backend), backend, [Probe(values)])
        return Identification(backend.name, matches)

    def prepared(self) -> tuple[Gallery, Backend]:
        gallery = self.scope.known()
        backend = self.service.backend_for(gallery, self.backend)
        return self._ready(gallery, backend), backend

    def of_probes(self, probes: list[Probe], together: Together) -> list[Match]:
        """For probes that took long to gather, so the gallery is read anew."""
        return self._match(*self.prepared(), probes, together)

    def _ready(self, gallery: Gallery, backend: Backend) -> Gallery:
        if self.question.policy is not Policy.CALIBRATED:
            self.scope.caller.require(Role.MANAGE)  # a lax rule would list the whole gallery
            if not isinstance(backend, EmbeddingBackend):
                raise InvalidInputError(f"{backend.name} has only the calibrated policy.")
        return building.ready(self.service, gallery, backend)

    def _match(
        self,
        gallery: Gallery,
        backend: Backend,
        probes: list[Probe],
        together: Together = decision.always,
    ) -> list[Match]:
        if not probes:
            return []
        metrics = self.service.metrics
        with metrics.stages.labels("match").time():
            matches = backend.match(gallery, probes, self.question)
        people = [match.person for match in matches]
        verdicts = decision.one_face_a_name([match.verdict for match in matches], people, together)
        for verdict in verdicts:
            metrics.decisions.labels(backend.name, verdict.reason or "named").inc()
        matches = [replace(m, verdict=v) for m, v in zip(matches, verdicts, strict=True)]
        if not self.scope.caller.discreet:
            return matches
        return [m.discreet(gallery, probe) for m, probe in zip(matches, probes, strict=True)]
