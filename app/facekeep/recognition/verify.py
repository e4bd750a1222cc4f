"""Is this that person?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

import numpy as np

from facekeep.errors import NoFaceError, NotFoundError
from facekeep.gallery import faces, search
from facekeep.gallery.scope import Scope
from facekeep.gallery.search import Label, OwnFaces
from facekeep.matching.decision import Probe, Reason, Verdict, unless_live
from facekeep.matching.liveness import Liveness
from facekeep.matching.scores import template
from facekeep.recognition import building, liveness
from facekeep.recognition.backends.interface import restricted_label
from facekeep.recognition.inputs import Upload
from facekeep.recognition.service import Service
from facekeep.vision.faces import NO_FACE
from facekeep.vision.observations import Analysis, Choice, Observation


@dataclass(frozen=True)
class Verification:
    backend: str
    verdict: Verdict
    stranger_rate: float
    observation: Observation
    other: Observation | None = None
    label: Label | None = None  # of the person, if they match


class Verifier:
    """Compares faces at one gallery's stranger rate."""

    def __init__(
        self, service: Service, scope: Scope, backend: str | None = None, *, judged: bool = False
    ) -> None:
        self._scope, gallery = scope, scope.known()
        self._backend = service.embedding_backend_for(gallery, backend)
        self._gallery = building.ready(service, gallery, self._backend)
        self._model_id = self._backend.model_id
        judged = judged or liveness.is_required(scope, gallery)
        self._judge = liveness.judge(service) if judged else None

    def two_photos(self, first: Upload, second: Upload) -> Verification:
        """The second is what the first is held against, such as an ID, and need not be live."""
        observe = self._backend.pipeline.observe_one
        one, other = (
            observe(first.data, first.selector, self._judge),
            observe(second.data, second.selector),
        )
        return self._result(self.compare(one.probe, other.probe), one, other)

    def person(self, photo: Upload, name: str) -> Verification:
        """Whether any face in the photo is theirs. The rate holds for the photo as a whole."""
        if not (seen := self._backend.pipeline.observe(photo.data, photo.selector, self._judge)):
            raise NoFaceError(NO_FACE)
        space = self._gallery.space(self._model_id)
        with self._scope.database.connect() as connection:
            own = search.faces_named(connection, space, name) if space else None
        restricted = self._scope.caller.restricted
        if own:
            verdicts = [self._claim(one.probe, own, tries=len(seen)) for one in seen]
            best = max(
                range(len(seen)), key=lambda at: (verdicts[at].named, verdicts[at].score or -1)
            )
            if verdicts[best].named or not restricted:
                verdict = verdicts[best].restricted() if restricted else verdicts[best]
                label = restricted_label(own.person, self._gallery) if restricted else own.person
                return self._result(verdict, seen[best], label=label if verdict.named else None)
        if not restricted:
            raise NotFoundError("Nobody of that name has a face in this gallery.")
        # To them, a wrong name and a name that is not there must look the same.
        reason = Reason.POOR_QUALITY if seen[0].flaws else Reason.BELOW_THRESHOLD
        verdict = Verdict(reason, ruled_out=not seen[0].probe.poor, liveness=seen[0].liveness)
        return self._result(unless_live(seen[0].liveness) or verdict, seen[0])

    def _claim(self, probe: Probe, own: OwnFaces, tries: int) -> Verdict:
        """A poor face is held against their good ones alone."""
        if probe.flawed and own.good_template is not None:
            claimed = Probe(own.good_template)
        else:
            claimed = Probe(template(own.embeddings), flawed=own.good_template is None)
        return self.compare(probe, claimed, enrolled=True, tries=tries)

    def _result(
        self,
        verdict: Verdict,
        seen: Observation,
        other: Observation | None = None,
        label: Label | None = None,
    ) -> Verification:
        rate = self._gallery.stranger_rate
        return Verification(self._backend.name, verdict, rate, seen, other, label)

    def analyse(self, data: bytes, choice: Choice) -> Analysis:
        return self._backend.pipeline.analyse(data, replace(choice, judge=self._judge))

    def accept(self, values: Sequence[float]) -> Probe:
        """A ready embedding, taken to be this model's."""
        return Probe(
            self._backend.accept(values, self._model_id),
            liveness=Liveness() if self._judge else None,
        )

    def enrolled(self, face_id: UUID) -> tuple[str, Probe]:
        """An enrolled face, and whose it is."""
        with self._scope.database.connect() as connection:
            face = faces.get(connection, self._gallery, face_id, faces.View(self._model_id, True))
        if face.embedding is None:
            raise NotFoundError("That face was enrolled as another model's embedding.")
        return face.person, Probe(np.array(face.embedding, np.float32), bool(face.flaws))

    def compare(
        self, probe: Probe, claimed: Probe, *, enrolled: bool = False, tries: int = 1
    ) -> Verdict:
        return self._backend.compare(self._gallery, probe, claimed, enrolled=enrolled, tries=tries)
