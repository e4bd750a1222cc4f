"""Who is this?"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from facekeep.access.callers import Role
from facekeep.errors import InvalidInputError
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.matching import decision
from facekeep.matching.decision import Policy, Probe, Together, Verdict, always, unless_live
from facekeep.matching.liveness import Liveness
from facekeep.recognition import building, liveness
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.backends.interface import Backend, Match, MatchOptions
from facekeep.recognition.inputs import ReadyEmbedding
from facekeep.recognition.service import Service
from facekeep.vision.liveness import Judge
from facekeep.vision.observations import Analysis, Choice

BATCH = 64  # probes


@dataclass(frozen=True)
class Identification:
    gallery: Gallery
    backend: Backend
    probes: list[Probe]
    unredacted: list[Match]
    matches: list[Match]  # as the caller may see them
    analysis: Analysis | None = None  # has an observation for each match; None for an embedding


@dataclass(frozen=True)
class Identifier:
    service: Service
    scope: Scope
    options: MatchOptions
    backend: str | None = None  # by default, the gallery's
    needs_embeddings: bool = False  # in the analysis, so that rsc will not do
    liveness: bool = False  # whether it was asked for
    camera: str | None = None  # which may require it

    def in_photo(self, data: bytes, choice: Choice) -> Identification:
        service, gallery = self.service, self.scope.known()
        choose = service.embedding_backend_for if self.needs_embeddings else service.backend_for
        backend = choose(gallery, self.backend)
        gallery = self._ready(gallery, backend)
        analysis = backend.pipeline.analyse(
            data, replace(choice, judge=self.liveness_judge(gallery))
        )
        probes = [observation.probe for observation in analysis.observations]
        return replace(self._identify(gallery, backend, probes), analysis=analysis)

    def by_embedding(self, embedding: ReadyEmbedding) -> Identification:
        gallery = self.scope.known()
        backend, values = embedding.accept(self.service, gallery, self.backend)
        probe = Probe(values, liveness=Liveness() if self._needs_liveness(gallery) else None)
        return self._identify(self._ready(gallery, backend), backend, [probe])

    def liveness_judge(self, gallery: Gallery) -> Judge | None:
        return liveness.judge(self.service) if self._needs_liveness(gallery) else None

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
        """In full. Only what `redacted` makes of them may reach the caller. `check` may stop it."""
        matches = self.match(gallery, backend, probes, check) if probes else []
        people = [match.person for match in matches]
        verdicts = decision.one_face_a_name([match.verdict for match in matches], people, together)
        return self.counted(backend, matches, verdicts)

    def match(
        self, gallery: Gallery, backend: Backend, probes: list[Probe], check: Callable[[], None]
    ) -> list[Match]:
        """Each probe by itself, so that two may yet have one name."""
        if gallery.require_liveness:  # perhaps only since a long clip was begun
            probes = [replace(probe, liveness=probe.liveness or Liveness()) for probe in probes]
        matches: list[Match] = []
        with self.service.metrics.stages.labels("match").time():
            for at in range(0, len(probes), BATCH):
                check()
                matches += backend.match(gallery, probes[at : at + BATCH], self.options)
        # A client that reads the first candidate must not find a name there either.
        return [Match(m.verdict) if unless_live(m.verdict.liveness) else m for m in matches]

    def counted(self, backend: Backend, matches: list[Match], final: list[Verdict]) -> list[Match]:
        """The matches with their final verdicts, which go into the metrics."""
        for verdict in final:
            self.service.metrics.decisions.labels(backend.name, verdict.reason or "named").inc()
        return [replace(m, verdict=v) for m, v in zip(matches, final, strict=True)]

    def redacted(self, gallery: Gallery, matches: list[Match], probes: list[Probe]) -> list[Match]:
        if not self.scope.caller.restricted:
            return matches
        return [m.restricted(gallery, probe) for m, probe in zip(matches, probes, strict=True)]

    def _needs_liveness(self, gallery: Gallery) -> bool:
        return self.liveness or liveness.is_required(self.scope, gallery, self.camera)

    def _identify(self, gallery: Gallery, backend: Backend, probes: list[Probe]) -> Identification:
        matches = self.judge(gallery, backend, probes)
        return Identification(
            gallery, backend, probes, matches, self.redacted(gallery, matches, probes)
        )

    def _ready(self, gallery: Gallery, backend: Backend) -> Gallery:
        if self.options.policy is not Policy.CALIBRATED:
            self.scope.caller.require(Role.MANAGE)  # a lax rule would list the whole gallery
            if not isinstance(backend, EmbeddingBackend):
                raise InvalidInputError(f"{backend.name} has only the calibrated policy.")
        return building.ready(self.service, gallery, backend)
