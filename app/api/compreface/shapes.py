"""Facekeep's findings in CompreFace's terms."""

import time
from typing import Any

import numpy as np

from app.api.compreface.protocol import NO_FACE, Call, Options, ProtocolError
from app.backends.interface import Match
from app.gallery.keys import Role
from app.vision.faces import box_within
from app.vision.pipeline import Sighting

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
    if call.caller.role is Role.IDENTIFY and candidates:
        if not named:
            return [{"subject": UNKNOWN, "similarity": 0.0}]
        candidates = match.discreet().candidates
    return [
        {"subject": one.person, "similarity": similarity(one.similarity, named and not rank)}
        for rank, one in enumerate(candidates)
    ]


class Scene:
    """The faces of one photo that the options let through."""

    def __init__(self, call: Call, data: bytes, options: Options) -> None:
        self._vision, self._options, started = call.service.vision, options, time.perf_counter()
        found = (
            self._vision.look(data) if options.detect_faces else [self._vision.look_at_whole(data)]
        )
        sure = [seen for seen in found if seen.face.confidence >= options.det_prob_threshold >= 0]
        if not sure:
            raise ProtocolError(28, NO_FACE)
        self.sightings = sure[: options.limit or None]
        self._detector_ms = round(1000 * (time.perf_counter() - started))

    def describe(self, sighting: Sighting) -> Json:
        face, options = sighting.face, self._options
        x, y, width, height = vars(face.box).values()
        box = box_within(
            sighting.photo, np.array([x, y, x, y]) + WIDENING * [width, height, width, height]
        )
        edges = {
            "x_min": box.x,
            "y_min": box.y,
            "x_max": box.x + box.width,
            "y_max": box.y + box.height,
        }
        answer: Json = {"box": {"probability": round(face.confidence, 5), **edges}}
        times = {"detector": self._detector_ms}
        if options.wants("landmarks") and face.landmarks is not None:
            answer["landmarks"] = face.landmarks.round().astype(int).tolist()
        if options.wants("calculator"):
            started = time.perf_counter()
            answer["embedding"] = self._vision.embed(sighting).tolist()
            times["calculator"] = round(1000 * (time.perf_counter() - started))
        return answer | ({"execution_time": times} if options.status else {})

    @property
    def versions(self) -> Json:
        model = self._vision.model
        detector = "facekeep.MTCNN" if model else "facekeep.ViolaJones"
        versions = {"detector": detector, "calculator": f"facekeep.{model or 'rsc'}"}
        return {"plugins_versions": versions} if self._options.status else {}
