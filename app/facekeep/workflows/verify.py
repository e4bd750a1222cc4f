"""Is this that person?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

import numpy as np

from facekeep.errors import NotFoundError
from facekeep.gallery import faces, search
from facekeep.jobs import building
from facekeep.matching.decision import Probe, Reason, Verdict
from facekeep.service import Service
from facekeep.vision.observations import Choice, Observation, Survey
from facekeep.workflows.inputs import Upload
from facekeep.workflows.scope import Scope


@dataclass(frozen=True)
class Verification:
    backend: str
    verdict: Verdict
    stranger_rate: float
    observation: Observation
    other: Observation | None = None


class Verifier:
    """Compares faces at one gallery's stranger rate."""

    def __init__(self, service: Service, scope: Scope, backend: str | None = None) -> None:
        self._scope, gallery = scope, scope.find()
        self._backend = service.embedding_backend_for(gallery, backend)
        self._gallery = building.ready(service, gallery, self._backend)
        self._model_id = self._backend.model_id

    def two_photos(self, first: Upload, second: Upload) -> Verification:
        one, other = self._observe(first), self._observe(second)
        verdict = self.compare(one.probe, other.probe)
        return Verification(self._backend.name, verdict, self._gallery.stranger_rate, one, other)

    def person(self, photo: Upload, name: str) -> Verification:
        observation, space = self._observe(photo), self._gallery.space(self._model_id)
        with self._scope.database.connect() as connection:
            template = search.template_of(connection, space, name) if space else None
        verdict = None
        if template is not None:
            verdict = self.compare(observation.probe, Probe(template), enrolled=True)
        if self._scope.caller.discreet:
            # To them, a wrong name and a name that is not there must look the same.
            refusal = Verdict(Reason.POOR_QUALITY if observation.flaws else Reason.BELOW_THRESHOLD)
            verdict = verdict.discreet() if verdict and verdict.named else refusal
        if verdict is None:
            raise NotFoundError("Nobody of that name has a face in this gallery.")
        return Verification(self._backend.name, verdict, self._gallery.stranger_rate, observation)

    def survey(self, data: bytes, choice: Choice) -> Survey:
        return self._backend.pipeline.survey(data, choice)

    def accept(self, values: Sequence[float]) -> Probe:
        """A ready embedding, taken to be this model's."""
        return Probe(self._backend.accept(values, self._model_id))

    def enrolled(self, face_id: UUID) -> tuple[str, Probe]:
        """An enrolled face, and whose it is."""
        with self._scope.database.connect() as connection:
            face = faces.get(connection, self._gallery, face_id, faces.View(self._model_id, True))
        if face.embedding is None:
            raise NotFoundError("That face was enrolled as another model's embedding.")
        return face.person, Probe(np.array(face.embedding, np.float32))

    def compare(self, probe: Probe, claimed: Probe, *, enrolled: bool = False) -> Verdict:
        either = replace(probe, flawed=probe.flawed or claimed.flawed)
        return self._backend.compare(self._gallery, either, claimed.embedding, enrolled=enrolled)

    def _observe(self, photo: Upload) -> Observation:
        return self._backend.pipeline.observe_one(photo.data, photo.selector)
