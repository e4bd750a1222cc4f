"""Facekeep's findings in CompreFace's terms."""

from typing import Any

import numpy as np

from facekeep.api.compreface.protocol import NO_FACE, Call, Options, ProtocolError
from facekeep.matching.decision import Reason
from facekeep.recognition.backends.interface import Match
from facekeep.vision.faces import box_within
from facekeep.vision.observations import Analysis, Observation

Json = dict[str, Any]
WIDENING = np.array([-0.21, -0.11, 1.22, 1.10])  # CompreFace's; a client gates on the box's area
ACCEPTED_FROM, REJECTED_UP_TO = 0.9, 0.39
UNKNOWN = "unknown"


def similarity(value: float, accepted: bool) -> float:
    """Rises with `value`, and jumps at the decision: any cut from 0.4 to 0.9 agrees with it."""
    value = min(max(value, 0), 1)
    return round(
        ACCEPTED_FROM + (1 - ACCEPTED_FROM) * value if accepted else REJECTED_UP_TO * value, 5
    )


def subjects(call: Call, match: Match) -> list[Json]:
    """Never empty unless the gallery is, since clients read the first without looking."""
    named, candidates = match.verdict.named, match.candidates
    if (
        (call.scope.caller.restricted or not candidates)
        and not named
        and match.verdict.reason != Reason.EMPTY_GALLERY
    ):
        return [{"subject": UNKNOWN, "similarity": 0.0}]
    return [
        {"subject": one.person, "similarity": similarity(one.similarity, named and not rank)}
        for rank, one in enumerate(candidates)
    ]


class Scene:
    """The faces of one photo that the options have let through."""

    def __init__(self, analysis: Analysis, options: Options) -> None:
        if not analysis.observations:
            raise ProtocolError(28, NO_FACE)
        self._analyse, self._options, self.observations = analysis, options, analysis.observations

    def describe(self, observation: Observation) -> Json:
        face, analysis, options = observation.face, self._analyse, self._options
        x, y, width, height = vars(face.box).values()
        widened = np.array([x, y, x, y]) + WIDENING * [width, height, width, height]
        box = box_within(analysis.width, analysis.height, widened)
        edges = {
            "x_min": box.x,
            "y_min": box.y,
            "x_max": box.x + box.width,
            "y_max": box.y + box.height,
        }
        answer: Json = {"box": {"probability": round(face.confidence, 5), **edges}}
        times = {"detector": round(1000 * analysis.finding_seconds)}
        if options.wants("landmarks") and face.landmarks is not None:
            answer["landmarks"] = face.landmarks.round().astype(int).tolist()
        if options.wants("calculator"):
            answer["embedding"] = observation.embedding.tolist()
            times["calculator"] = round(1000 * analysis.embedding_seconds / len(self.observations))
        return answer | ({"execution_time": times} if options.status else {})

    @property
    def versions(self) -> Json:
        analysis = self._analyse
        names = {
            "detector": f"facekeep.{analysis.detector}",
            "calculator": f"facekeep.{analysis.model}",
        }
        return {"plugins_versions": names} if self._options.status else {}
