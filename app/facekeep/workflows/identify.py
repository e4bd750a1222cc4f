"""Who is this?"""

from dataclasses import dataclass, replace

from facekeep.access.keys import Role
from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Backend, Match, Question
from facekeep.errors import InvalidInputError
from facekeep.matching import decision
from facekeep.matching.decision import Policy, Probe
from facekeep.service import Service
from facekeep.vision.observations import Choice, Survey
from facekeep.workflows.inputs import ReadyEmbedding
from facekeep.workflows.scope import Scope


@dataclass(frozen=True)
class Identification:
    backend: str
    matches: list[Match]
    survey: Survey | None = None  # has an observation for each match; None for an embedding


def in_photo(
    service: Service,
    scope: Scope,
    data: bytes,
    choice: Choice,
    question: Question,
    backend_name: str | None = None,
) -> Identification:
    backend = service.backend(backend_name)
    _check_policy(scope, backend, question)
    survey = backend.pipeline.survey(data, choice)
    probes = [observation.probe for observation in survey.observations]
    return Identification(backend.name, _match(service, scope, backend, probes, question), survey)


def by_embedding(
    service: Service,
    scope: Scope,
    embedding: ReadyEmbedding,
    question: Question,
    backend_name: str | None = None,
) -> Identification:
    backend = service.backend(backend_name)
    _check_policy(scope, backend, question)
    if not isinstance(backend, EmbeddingBackend):
        raise InvalidInputError(f"The {backend.name} backend needs `image`, not `embedding`.")
    probe = Probe(backend.accept(embedding.values, embedding.model))
    return Identification(backend.name, _match(service, scope, backend, [probe], question))


def _check_policy(scope: Scope, backend: Backend, question: Question) -> None:
    if question.policy is not Policy.CALIBRATED:
        scope.caller.require(Role.MANAGE)  # a lax rule would name anybody, and so list the gallery
        if not isinstance(backend, EmbeddingBackend):
            raise InvalidInputError(f"The {backend.name} backend has only the calibrated policy.")


def _match(
    service: Service, scope: Scope, backend: Backend, probes: list[Probe], question: Question
) -> list[Match]:
    """For the faces of one photo."""
    if not probes:
        return []
    with service.metrics.stages.labels("match").time():
        matches = backend.match(service.open(scope.gallery, backend), probes, question)
    verdicts = decision.one_face_a_name([m.verdict for m in matches], [m.person for m in matches])
    for verdict in verdicts:
        service.metrics.decisions.labels(backend.name, verdict.reason or "named").inc()
    matches = [replace(m, verdict=verdict) for m, verdict in zip(matches, verdicts, strict=True)]
    return [match.discreet() for match in matches] if scope.caller.discreet else matches
