"""What every backend offers."""

from dataclasses import dataclass, replace
from typing import Protocol
from uuid import UUID

import numpy as np

from app.backends.calibrator import Calibrator
from app.gallery.galleries import Gallery
from app.gallery.mirror import Mirror
from app.matching.decision import DEFAULT_FIXED_THRESHOLD, Policy, Verdict
from app.vision.pipeline import Sighting


@dataclass(frozen=True)
class Question:
    policy: Policy = Policy.CALIBRATED
    fixed_threshold: float = DEFAULT_FIXED_THRESHOLD
    candidates: int = 3


@dataclass(frozen=True)
class Candidate:
    person: str
    similarity: float
    face_id: UUID | None  # the person's face that is most like the probe


@dataclass(frozen=True)
class Match:
    verdict: Verdict
    candidates: tuple[Candidate, ...] = ()  # best first

    @property
    def person(self) -> str | None:
        return self.candidates[0].person if self.verdict.named else None

    def discreet(self) -> "Match":
        """For callers who may not read the gallery: exact scores would spell out its templates."""
        named = self.candidates[:1] if self.person else ()
        coarse = tuple(replace(one, similarity=round(one.similarity, 2)) for one in named)
        return Match(self.verdict.discreet(), coarse)


class Backend(Protocol):
    name: str
    mirror: Mirror
    calibrator: Calibrator

    def describe(self, sighting: Sighting) -> np.ndarray:
        """The probe, as `match` takes it."""

    def check(self, gallery: Gallery) -> None:
        """Raises if this backend cannot serve the gallery."""

    def catch_up(self, gallery: Gallery) -> Gallery:
        """Builds from stored crops what was enrolled while this backend was off."""

    def match(
        self, gallery: Gallery, probes: list[np.ndarray], question: Question
    ) -> list[Match]: ...
