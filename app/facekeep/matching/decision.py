"""Name or unknown: the three policies, and the rules that hold under all of them."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from facekeep.matching import adaptive
from facekeep.matching.calibration import Curve
from facekeep.matching.limits import Limits

Together = Callable[[int, int], bool]  # whether two probes, by their places, were seen at once


def always(one: int, other: int) -> bool:
    return True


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
    KNOWN_STRANGER = "known_stranger"
    NAME_TAKEN = "name_taken"


@dataclass(frozen=True)
class Probe:
    embedding: np.ndarray  # (dimensions,)
    flawed: bool = False
    tries: int = 1  # that one stranger may be having; they share the gallery's stranger rate


@dataclass(frozen=True)
class Evidence:
    """What a gallery has to say about a probe and its best candidate."""

    score: float  # what the policy judges
    flawed: bool = False
    nearest: float | None = None  # the similarity to the candidate's nearest face, if it has an h
    h: float | None = None  # that face's; None while nobody else is enrolled
    similarity: float = math.inf  # to the candidate's template, if it has one
    # For a flawed probe: to the template of the candidate's sound faces. Poor faces embed close
    # together whoever they are, so without any there is no name.
    to_sound: float | None = None
    stranger: float = -math.inf  # the similarity to the nearest known stranger
    obstacle: Reason | None = None  # why no name can be given, whatever the score


@dataclass(frozen=True)
class Rule:
    """What a name takes."""

    policy: Policy
    cut: float = -math.inf  # for the score; the paper's policy uses h instead
    curve: Curve | None = None  # gives the confidence
    floor: float = -math.inf  # for the similarity; see `Limits`
    close: float = math.inf

    @classmethod
    def calibrated(cls, curve: Curve, stranger_rate: float, limits: Limits | None = None) -> Self:
        rule = cls(Policy.CALIBRATED, curve.cut(stranger_rate), curve)
        if limits is None:
            return rule
        return replace(rule, floor=limits.floor_at(stranger_rate), close=limits.close)

    @classmethod
    def for_pairs(cls, curve: Curve, stranger_rate: float, limits: Limits) -> Self:
        """A pair's score is its similarity, so the floor simply raises the cut."""
        lift = max(0, limits.floor_at(stranger_rate) - curve.cut(stranger_rate))
        return cls.calibrated(replace(curve, margin=curve.margin + lift), stranger_rate, limits)

    def judged(self, score: float, similarity: float) -> float:
        """The score, but no further over the cut than the similarity is over the floor."""
        room = similarity - self.floor
        return score if room == math.inf else min(score, self.cut + room)


@dataclass(frozen=True)
class Verdict:
    reason: Reason | None  # why the face stays unknown; None names it
    score: float | None = None
    threshold: float | None = None  # what the score had to reach
    confidence: float | None = None  # the share of strangers who would score lower

    @property
    def named(self) -> bool:
        return self.reason is None

    def of_tries(self, tries: int) -> "Verdict":
        """With the confidence that is left if a stranger has so many."""
        if self.confidence is None or tries == 1:
            return self
        return replace(self, confidence=max(0, 1 - tries * (1 - self.confidence)))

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
    similarity = evidence.similarity
    if evidence.flawed and evidence.to_sound is not None:
        similarity = min(similarity, evidence.to_sound)
    score = rule.judged(evidence.score, similarity)
    threshold = adaptive.required(evidence.h) if rule.policy is Policy.PAPER else rule.cut
    if evidence.flawed and evidence.to_sound is None:
        return Verdict(Reason.POOR_QUALITY, score, threshold)
    reason = None if score >= threshold else Reason.BELOW_THRESHOLD
    if evidence.stranger >= max(evidence.similarity, rule.floor):
        reason = Reason.KNOWN_STRANGER
    elif rule.policy is Policy.CALIBRATED and (shortfall := _short_of_h(evidence)):
        if _ambiguous(evidence, rule, passed=reason is None):
            reason = Reason.AMBIGUOUS
        else:  # the rival is merely similar, and this match is weaker still
            reason, score = Reason.BELOW_THRESHOLD, min(score, threshold - shortfall)
    if evidence.flawed and reason is Reason.BELOW_THRESHOLD:  # a better photo may yet get a name
        return Verdict(Reason.POOR_QUALITY, score, threshold)
    return Verdict(reason, score, threshold, 1 - rule.curve.rate(score) if rule.curve else None)


def _short_of_h(evidence: Evidence) -> float:
    """The paper's test as a further condition: nobody else may be nearer to the matched face."""
    if evidence.nearest is None:
        return 0
    return max(0, adaptive.required(evidence.h) - evidence.nearest)


def _ambiguous(evidence: Evidence, rule: Rule, passed: bool) -> bool:
    """Only between faces so close that review lists them."""
    close_rival = adaptive.required(evidence.h) >= rule.close
    return close_rival and (passed or (evidence.nearest or 0) >= rule.close)


def one_face_a_name(
    verdicts: Sequence[Verdict], people: Sequence[Hashable], together: Together = always
) -> list[Verdict]:
    """Of the faces that match a person and were seen together, only the best keeps the name."""
    result, holders = list(verdicts), defaultdict[Hashable, list[int]](list)
    named = [index for index, verdict in enumerate(verdicts) if verdict.named]
    for index in sorted(named, key=lambda index: -(verdicts[index].score or 0)):
        if any(together(index, holder) for holder in holders[people[index]]):
            result[index] = replace(verdicts[index], reason=Reason.NAME_TAKEN)
        else:
            holders[people[index]].append(index)
    return result
