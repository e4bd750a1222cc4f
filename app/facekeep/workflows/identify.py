"""Who is this?"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from facekeep.access.keys import Role
from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend, Match, Question
from facekeep.errors import InvalidInputError
from facekeep.gallery.galleries import Gallery
from facekeep.jobs import building
from facekeep.matching import decision
from facekeep.matching.decision import Policy, Probe, Together, Verdict, always
from facekeep.service import Service
from facekeep.vision.observations import Choice, Survey
from facekeep.workflows.inputs import ReadyEmbedding
from facekeep.workflows.scope import Scope
from facekeep.workflows.visit_reporter import Recording, VisitReporter

BATCH = 64  # probes


@dataclass(frozen=True)
class Identification:
    backend: str
    matches: list[Match]
    survey: Survey | None = None  # has an observation for each match; None for an embedding
    recording: Recording | None = None  # must have run before the caller is answered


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
        reporter = self.reporter(gallery)
        recording = (
            reporter.of_photo(backend, data, survey.observations, matches) if reporter else None
        )
        return Identification(backend.name, self.told(gallery, matches, probes), survey, recording)

    def by_embedding(self, embedding: ReadyEmbedding) -> Identification:
        gallery = self.scope.known()
        backend, values = embedding.accept(self.service, gallery, self.backend)
        gallery, probes = self._ready(gallery, backend), [Probe(values)]
        matches = self.judge(gallery, backend, probes)
        reporter = self.reporter(gallery)
        recording = reporter.of_embedding(backend, probes[0], matches[0]) if reporter else None
        return Identification(backend.name, self.told(gallery, matches, probes), None, recording)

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
        matches = self.match(gallery, backend, probes, check) if probes else []
        people = [match.person for match in matches]
        verdicts = decision.one_face_a_name([match.verdict for match in matches], people, together)
        return self.counted(backend, matches, verdicts)

    def match(
        self, gallery: Gallery, backend: Backend, probes: list[Probe], check: Callable[[], None]
    ) -> list[Match]:
        """Each probe by itself, so that two may yet have one name."""
        matches: list[Match] = []
        with self.service.metrics.stages.labels("match").time():
            for at in range(0, len(probes), BATCH):
                check()
                matches += backend.match(gallery, probes[at : at + BATCH], self.question)
        return matches

    def counted(self, backend: Backend, matches: list[Match], final: list[Verdict]) -> list[Match]:
        """The matches with their final verdicts, which go into the metrics."""
        for verdict in final:
            self.service.metrics.decisions.labels(backend.name, verdict.reason or "named").inc()
        return [replace(m, verdict=v) for m, v in zip(matches, final, strict=True)]

    def told(self, gallery: Gallery, matches: list[Match], probes: list[Probe]) -> list[Match]:
        if not self.scope.caller.discreet:
            return matches
        return [m.discreet(gallery, probe) for m, probe in zip(matches, probes, strict=True)]

    def reporter(self, gallery: Gallery) -> VisitReporter | None:
        """The policies for comparison name too many strangers to be acted on."""
        counts = self.sighting and self.question.policy is Policy.CALIBRATED
        if not (counts and self.service.recorder.watches(gallery)):
            return None
        self.service.recorder.announce(gallery, self.camera)
        return VisitReporter(self.service, gallery, self.scope.caller.id, self.camera)

    def _ready(self, gallery: Gallery, backend: Backend) -> Gallery:
        if self.question.policy is not Policy.CALIBRATED:
            self.scope.caller.require(Role.MANAGE)  # a lax rule would list the whole gallery
            if not isinstance(backend, EmbeddingBackend):
                raise InvalidInputError(f"{backend.name} has only the calibrated policy.")
        return building.ready(self.service, gallery, backend)
