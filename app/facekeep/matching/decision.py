"""Name or unknown: the three policies, and the rules that hold under all of them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from facekeep.matching import adaptive
from facekeep.matching.calibration import Curve


class Policy(StrEnum):
    CALIBRATED = "calibrated"
    PAPER = "paper"
    FIXED = "fixed"


class Reason(StrEnum):
    EMPTY_GALLERY = "empty_gallery"
    GALLERY_TOO_SMALL = "gallery_too_small"
    POOR_QUALITY = "poor_quality"
    BELOW_THRESHOLD = "below_threshold"
    AMBIGUOUS = "ambiguous"
    NAME_TAKEN = "name_taken"


@dataclass(frozen=True)
class Probe:
    embedding: np.ndarray  # (dimensions,)
    flawed: bool = False


@dataclass(frozen=True)
class Evidence:
    """What a gallery has to say about a probe and its best candidate."""

    score: float  # what the policy judges
    flawed: bool = False
    nearest: float | None = None  # the similarity to the candidate's nearest face, if it has an h
    h: float | None = None  # that face's; None while nobody else is enrolled
    obstacle: Reason | None = None  # why this gallery can name nobody


@dataclass(frozen=True)
class Rule:
    """What a name takes."""

    policy: Policy
    cut: float = -math.inf  # for the score; the paper's policy uses h instead
    curve: Curve | None = None  # gives the confidence
    close: float = math.inf  # see `Limits.close`

    @classmethod
    def calibrated(cls, curve: Curve, stranger_rate: float, close: float = math.inf) -> Self:
        return cls(Policy.CALIBRATED, curve.cut(stranger_rate), curve, close)


@dataclass(frozen=True)
class Verdict:
    reason: Reason | None  # why the face stays unknown; None names it
    score: float | None = None
    threshold: float | None = None  # what the score had to reach
    confidence: float | None = None  # the share of strangers who would score lower

    @property
    def named(self) -> bool:
        return self.reason is None

    def discreet(self) -> "Verdict":
        """Coarse figures for a name, and none for a stranger."""
        if not self.named or self.score is None or self.threshold is None:
            return Verdict(self.reason, threshold=self.threshold)
        confidence = self.confidence and round(self.confidence, 4)
        return Verdict(None, math.ceil(100 * self.score) / 100, self.threshold, confidence)


def decide(evidence: Evidence, rule: Rule) -> Verdict:
    """The one place where a face is named or left unknown, in the service and in evaluation."""
    if evidence.obstacle:
        return Verdict(Reason.POOR_QUALITY if evidence.flawed else evidence.obstacle)
    score = evidence.score
    threshold = adaptive.required(evidence.h) if rule.policy is Policy.PAPER else rule.cut
    if evidence.flawed:  # the curve knows nothing of poor faces, so they get no confidence
        return Verdict(Reason.POOR_QUALITY, score, threshold)
    reason = None if score >= threshold else Reason.BELOW_THRESHOLD
    if rule.policy is Policy.CALIBRATED and _ambiguous(evidence, rule, passed=reason is None):
        reason = Reason.AMBIGUOUS
    return Verdict(reason, score, threshold, 1 - rule.curve.rate(score) if rule.curve else None)


def _ambiguous(evidence: Evidence, rule: Rule, passed: bool) -> bool:
    """The paper's test as a further condition: no other person may be nearer to that face."""
    if evidence.nearest is None or evidence.nearest >= adaptive.required(evidence.h):
        return False
    return passed or evidence.nearest >= rule.close


def one_face_a_name(verdicts: Sequence[Verdict], people: Sequence[Hashable]) -> list[Verdict]:
    """Of the faces in one photo that match a person, only the best keeps the name."""
    result, taken = list(verdicts), set()
    named = [index for index, verdict in enumerate(verdicts) if verdict.named]
    for index in sorted(named, key=lambda index: -(verdicts[index].score or 0)):
        if people[index] in taken:
            result[index] = replace(verdicts[index], reason=Reason.NAME_TAKEN)
        taken.add(people[index])
    return result
