"""What the recognition routes answer."""

import math
from typing import Any
from uuid import UUID

from pydantic import Field

from facekeep.api.common import Box, Output
from facekeep.gallery.search import Label
from facekeep.matching.decision import Outcome, Policy, Reason, Verdict
from facekeep.matching.liveness import Liveness
from facekeep.recognition.backends.interface import Match
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

REASONS = """Why the face has no name; null if it has one.
- `below_threshold`: it is not enough like anyone.
- `poor_quality`: the same, for a face with `flaws`. A better photo may get a name.
- `ambiguous`: the best match is itself closer to someone else's face. `GET /review` lists the pair.
- `known_stranger`: it is more like a known stranger than like anyone enrolled.
- `name_taken`: another face in the photo matches that person better.
- `not_live`: it seems to be a picture of a face.
- `liveness_unclear`: it is too small, too tightly cropped or too briefly seen to tell.
- `empty_gallery`: nobody is enrolled.
- `gallery_too_small`: the rsc backend needs more people to tell strangers apart."""


class Seen(Output):
    box: Box | None = Field(description="Null where an embedding was sent.")
    flaws: list[Flaw] = Field(description="Quality faults. They make a name less likely.")


class DetectedFace(Seen):
    confidence: float = Field(description="The detector's, from 0 to 1.")
    roll: float = Field(description="Degrees clockwise from upright.")
    landmarks: list[tuple[float, float]] | None = Field(
        description="The eyes, nose and mouth corners. Null with only the rsc backend on."
    )


class Live(Output):
    live: bool | None = Field(description="Null unless liveness was checked and could be judged.")
    liveness_score: float | None = Field(description="From 0 to 1. A live face has 0.5 or more.")


class Decided(Live):
    outcome: Outcome = Field(
        description="`unknown`: the face was seen well enough to say that it is nobody enrolled. "
        "`unclear`: a poor view, a near miss or a tie."
    )
    reason: Reason | None = Field(description=REASONS, examples=[None])
    similarity: float | None = Field(description="To the best candidate.", examples=[0.81])
    score: float | None = Field(description="What the policy judges.", examples=[0.62])
    threshold: float | None = Field(description="What `score` had to reach.", examples=[0.37])
    confidence: float | None = Field(
        description="The share of strangers who would score lower, in any gallery. At the "
        "default setting a name needs 0.99. Null under other policies, and with `poor_quality`.",
        examples=[0.9999],
    )


class Labelled(Output):
    display_name: str | None = Field(description="Of the person who is named, if they have one.")
    active: bool | None = Field(description="False if that person has been made inactive.")
    metadata: dict[str, Any] | None = Field(
        description="Theirs. An identify-only key gets it only with the gallery's `share_metadata`."
    )


class Candidate(Output):
    person: str = Field(examples=["Grace Hopper"])
    display_name: str | None
    similarity: float = Field(examples=[0.81])
    face_id: UUID | None = Field(description="Their face that is most like the probe.")


class IdentifiedFace(Labelled, Decided, Seen):
    person: str | None = Field(
        description="Null unless `outcome` is `named`.", examples=["Grace Hopper"]
    )
    candidates: list[Candidate] = Field(
        description="Best first, even for a stranger: a candidate is not a match. "
        "An identify-only key sees the named person alone."
    )


class Identification(Output):
    faces: list[IdentifiedFace] = Field(description="Largest first; empty if there is no face.")
    backend: str
    policy: Policy


class Verification(Labelled, Decided, Seen):
    match: bool
    backend: str
    other: Seen | None = Field(description="The face in `other_image`.")
    stranger_rate: float = Field(description="Two different people match at most this often.")


class Detections(Output):
    faces: list[DetectedFace]


def seen(observation: Observation | None) -> dict[str, Any]:
    if observation is None:
        return {"box": None, "flaws": []}
    return {"box": observation.face.box, "flaws": observation.flaws}


def identified(observation: Observation | None, match: Match) -> IdentifiedFace:
    shown = match.candidates
    fields = {
        "person": match.person,
        "similarity": shown[0].similarity if shown else None,
        "candidates": [vars(one) | labelled(one.label) | {"person": one.person} for one in shown],
        **labelled(shown[0].label if match.person else None),
    }
    return IdentifiedFace.model_validate(seen(observation) | decided(match.verdict) | fields)


def decided(verdict: Verdict) -> dict[str, Any]:
    return vars(verdict) | {"outcome": verdict.outcome} | live(verdict.liveness)


def live(liveness: Liveness | None) -> dict[str, Any]:
    if liveness is None or liveness.score is None:
        return {"live": None, "liveness_score": None}
    return {"live": liveness.live, "liveness_score": math.floor(100 * liveness.score) / 100}


def labelled(label: Label | None) -> dict[str, Any]:
    return {name: label and getattr(label, name) for name in Labelled.model_fields}


def detected(observation: Observation) -> DetectedFace:
    face = observation.face
    return DetectedFace(
        **seen(observation),
        confidence=face.confidence,
        roll=round(math.degrees(face.roll), 1),
        landmarks=None if face.landmarks is None else face.landmarks.round(1).tolist(),
    )
