"""What every backend offers."""

import math
from dataclasses import dataclass, replace
from typing import Protocol
from uuid import UUID

from facekeep.gallery.galleries import Gallery
from facekeep.gallery.search import Label
from facekeep.matching.decision import Evidence, Policy, Probe, Reason, Rule, Verdict, decide
from facekeep.recognition.backends.calibrator import Calibrator
from facekeep.vision.pipeline import Pipeline


@dataclass(frozen=True)
class MatchOptions:
    policy: Policy = Policy.CALIBRATED
    fixed_threshold: float | None = None  # by default, the model's
    candidates: int = 3


@dataclass(frozen=True)
class Candidate:
    label: Label
    similarity: float
    face_id: UUID | None  # the person's face that is most like the probe

    @property
    def person(self) -> str:
        return self.label.name


@dataclass(frozen=True)
class Match:
    verdict: Verdict
    candidates: tuple[Candidate, ...] = ()  # best first

    @classmethod
    def impossible(cls, probe: Probe, obstacle: Reason) -> "Match":
        evidence = Evidence(
            -math.inf,
            probe.flawed,
            obstacle=obstacle,
            partial=probe.partial,
            liveness=probe.liveness,
        )
        return cls(decide(evidence, Rule(Policy.CALIBRATED)))

    @property
    def person(self) -> str | None:
        return self.candidates[0].person if self.verdict.named else None

    @property
    def candidate_id(self) -> int | None:
        return self.candidates[0].label.id if self.candidates else None

    def restricted(self, gallery: Gallery, probe: Probe) -> "Match":
        """For callers who may not read the gallery: exact scores would spell out its templates."""
        coarse = tuple(
            Candidate(restricted_label(one.label, gallery), round(one.similarity, 2), one.face_id)
            for one in (self.candidates[:1] if self.person else ())
        )
        verdict = self.verdict.restricted()
        if verdict.reason is Reason.KNOWN_STRANGER:  # to them, one stranger is like another
            reason = Reason.POOR_QUALITY if probe.flawed else Reason.BELOW_THRESHOLD
            verdict = replace(verdict, reason=reason)
        return Match(verdict, coarse)


def restricted_label(label: Label, gallery: Gallery) -> Label:
    return label if gallery.share_metadata else replace(label, metadata=None)


class Backend(Protocol):
    name: str
    pipeline: Pipeline
    model_id: str
    calibrator: Calibrator
    fewest_people: int  # among fewer, it names nobody

    def check(self, gallery: Gallery) -> None:
        """Raises if this backend cannot serve the gallery."""

    def sweep(self, every: list[Gallery]) -> None:
        """Drops from memory what has been erased from these galleries, and all of any other."""

    def match(self, gallery: Gallery, probes: list[Probe], options: MatchOptions) -> list[Match]:
        """The gallery must be ready for the backend's model."""
