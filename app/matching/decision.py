"""Name or unknown: the three policies, and the rules that hold under all of them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from app.matching import adaptive
from app.matching.calibration import Curve

DEFAULT_FIXED_THRESHOLD = 0.6
CLOSE = 0.75  # a match this close fails only where two people look the same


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


def by_threshold(score: float, threshold: float) -> Verdict:
    return Verdict(None if score >= threshold else Reason.BELOW_THRESHOLD, score, threshold)


def by_paper(similarity: float, h: float | None) -> Verdict:
    reason = None if adaptive.accepts(similarity, h) else Reason.BELOW_THRESHOLD
    return Verdict(reason, similarity, h or 0.0)


def by_curve(score: float, curve: Curve, stranger_rate: float) -> Verdict:
    verdict = by_threshold(score, curve.cut(stranger_rate))
    return replace(verdict, confidence=1 - curve.rate(score))


def unless_ambiguous(verdict: Verdict, similarity: float, h: float | None) -> Verdict:
    """The paper's test as a further condition: no other person may be nearer to that face."""
    if (verdict.named or similarity >= CLOSE) and not adaptive.accepts(similarity, h):
        return replace(verdict, reason=Reason.AMBIGUOUS)
    return verdict


def unless_flawed(verdict: Verdict, flawed: bool) -> Verdict:
    """The curve knows nothing of poor faces, so they get no confidence either."""
    return replace(verdict, reason=Reason.POOR_QUALITY, confidence=None) if flawed else verdict


def one_face_a_name(verdicts: Sequence[Verdict], people: Sequence[Hashable]) -> list[Verdict]:
    """Of the faces in one photo that match a person, only the best keeps the name."""
    result, taken = list(verdicts), set()
    named = [index for index, verdict in enumerate(verdicts) if verdict.named]
    for index in sorted(named, key=lambda index: -(verdicts[index].score or 0)):
        if people[index] in taken:
            result[index] = replace(verdicts[index], reason=Reason.NAME_TAKEN)
        taken.add(people[index])
    return result
