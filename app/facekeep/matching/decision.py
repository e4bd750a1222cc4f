"""Named, unknown or unclear: the three policies, and the rules that hold under all of them."""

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
from facekeep.matching.liveness import Liveness

NEAR_MISS_RATE = 0.06  # a score that only this share of strangers reach rules nobody out
# The shares of strangers who resemble someone by chance, in a good view and in a poor one.
RESEMBLING_RATE, POORLY_RESEMBLING_RATE = 0.01, 0.05
LOWEST_QUALITY = 0.7  # below it, the cut asks for more than the floor in any gallery

Together = Callable[[int, int], bool]  # whether two probes, by their places, were seen at once


def always(one: int, other: int) -> bool:
    return True


def for_view(floor: float, quality: float) -> float:
    """A turned or covered view lowers its similarity to everyone, a relative's too."""
    return floor * min(1, max(LOWEST_QUALITY, quality))


class Policy(StrEnum):
    CALIBRATED = "calibrated"
    PAPER = "paper"
    FIXED = "fixed"


class Outcome(StrEnum):
    NAMED = "named"
    UNKNOWN = "unknown"  # seen well enough to say that it is nobody enrolled
    UNCLEAR = "unclear"  # a poor view, a near miss or a tie


class Reason(StrEnum):
    EMPTY_GALLERY = "empty_gallery"
    GALLERY_TOO_SMALL = "gallery_too_small"
    POOR_QUALITY = "poor_quality"
    BELOW_THRESHOLD = "below_threshold"
    AMBIGUOUS = "ambiguous"
    KNOWN_STRANGER = "known_stranger"
    NAME_TAKEN = "name_taken"
    NOT_LIVE = "not_live"
    LIVENESS_UNCLEAR = "liveness_unclear"


@dataclass(frozen=True)
class Probe:
    embedding: np.ndarray  # (dimensions,)
    flawed: bool = False
    tries: int = 1  # that one stranger may be having; they share the gallery's stranger rate
    partial: bool = False  # turned or masked: it may get a name, but it rules nobody out
    quality: float = 1  # how much of the face the network could use; 1 for a good frontal view
    liveness: Liveness | None = None  # where it was asked for

    @property
    def poor(self) -> bool:
        return self.flawed or self.partial


@dataclass(frozen=True)
class Evidence:
    """What a gallery has to say about a probe and its best candidate."""

    score: float  # what the policy judges
    flawed: bool = False
    nearest: float | None = None  # the similarity to the candidate's nearest face, if it has an h
    h: float | None = None  # that face's; None while nobody else is enrolled
    similarity: float = math.inf  # to the candidate's template, if it has one
    # For a flawed probe: to the template of the candidate's good faces. Poor faces embed close
    # together whoever they are, so without any there is no name.
    to_good_faces: float | None = None
    stranger: float = -math.inf  # the similarity to the nearest known stranger
    obstacle: Reason | None = None  # why no name can be given, whatever the score
    partial: bool = False
    quality: float = 1
    liveness: Liveness | None = None


@dataclass(frozen=True)
class Rule:
    """What a name takes."""

    policy: Policy
    cut: float = -math.inf  # for the score; the paper's policy uses h instead
    curve: Curve | None = None  # gives the confidence
    floor: float = -math.inf  # for the similarity; see `Limits`
    close: float = math.inf
    near_miss: float = math.inf  # for the score
    limits: Limits | None = None

    @classmethod
    def calibrated(cls, curve: Curve, stranger_rate: float, limits: Limits | None = None) -> Self:
        near_miss = curve.cut(max(stranger_rate, NEAR_MISS_RATE))
        rule = cls(Policy.CALIBRATED, curve.cut(stranger_rate), curve, near_miss=near_miss)
        if limits is None:
            return rule
        return replace(
            rule, floor=limits.floor_at(stranger_rate), close=limits.close, limits=limits
        )

    @classmethod
    def for_pairs(
        cls, curve: Curve, stranger_rate: float, limits: Limits, quality: float = 1
    ) -> Self:
        """A pair's score is its similarity, so the floor simply raises the cut."""
        lift = max(0, for_view(limits.floor_at(stranger_rate), quality) - curve.cut(stranger_rate))
        rule = cls.calibrated(replace(curve, margin=curve.margin + lift), stranger_rate, limits)
        return replace(rule, near_miss=rule.near_miss - lift)

    def judged(self, score: float, similarity: float, quality: float = 1) -> float:
        """The score, but no further over the cut than the similarity is over the floor."""
        room = similarity - for_view(self.floor, quality)
        return score if room == math.inf else min(score, self.cut + room)


@dataclass(frozen=True)
class Verdict:
    reason: Reason | None  # why the face gets no name; None names it
    score: float | None = None
    threshold: float | None = None  # what the score had to reach
    confidence: float | None = None  # the share of strangers who would score lower
    ruled_out: bool = False  # it is surely nobody enrolled
    resembles: bool = (
        False  # it is unclear, but like enough its candidate to go on with their visit
    )
    liveness: Liveness | None = None

    @property
    def outcome(self) -> Outcome:
        if self.named:
            return Outcome.NAMED
        return Outcome.UNKNOWN if self.ruled_out else Outcome.UNCLEAR

    @property
    def named(self) -> bool:
        return self.reason is None

    def of_tries(self, tries: int) -> "Verdict":
        """With the confidence that is left if a stranger has so many."""
        if self.confidence is None or tries == 1:
            return self
        return replace(self, confidence=max(0, 1 - tries * (1 - self.confidence)))

    def restricted(self) -> "Verdict":
        """Coarse figures for a name, and none for a stranger."""
        if not self.named or self.score is None or self.threshold is None:
            return replace(self, score=None, confidence=None, resembles=False)
        confidence = self.confidence and round(self.confidence, 4)
        return replace(self, score=math.ceil(100 * self.score) / 100, confidence=confidence)


def decide(evidence: Evidence, rule: Rule) -> Verdict:
    """The one place where a face gets its outcome, in the service and in evaluation."""
    if refusal := unless_live(evidence.liveness):
        return refusal
    verdict = replace(_name_or_reason(evidence, rule), liveness=evidence.liveness)
    if _rules_out(verdict.reason, evidence, rule):
        return replace(verdict, ruled_out=True)
    return (
        replace(verdict, resembles=True) if _resembles(verdict.reason, evidence, rule) else verdict
    )


def unless_live(liveness: Liveness | None) -> Verdict | None:
    """The first step of `decide`, which an enrolment takes too. A picture of a member is nobody."""
    if liveness is None or liveness.live:
        return None
    if liveness.live is None:
        return Verdict(Reason.LIVENESS_UNCLEAR, liveness=liveness)
    return Verdict(Reason.NOT_LIVE, ruled_out=True, liveness=liveness)


def _rules_out(reason: Reason | None, evidence: Evidence, rule: Rule) -> bool:
    """Only a good view of a face that is far from everyone does, or one of a known stranger."""
    if evidence.flawed or evidence.partial:
        return False
    if reason is Reason.BELOW_THRESHOLD and not evidence.obstacle:
        alike = not rule.limits or evidence.similarity >= rule.limits.alike
        return not (alike and evidence.score >= rule.near_miss)
    return reason in (Reason.KNOWN_STRANGER, Reason.EMPTY_GALLERY)


def _resembles(reason: Reason | None, evidence: Evidence, rule: Rule) -> bool:
    if evidence.obstacle or reason not in (Reason.BELOW_THRESHOLD, Reason.POOR_QUALITY):
        return False
    if not rule.limits or (evidence.flawed and evidence.to_good_faces is None):
        return False
    rate = POORLY_RESEMBLING_RATE if evidence.flawed or evidence.partial else RESEMBLING_RATE
    return _similarity(evidence) >= rule.limits.floor_at(rate)


def _similarity(evidence: Evidence) -> float:
    """A flawed probe is held against the candidate's good faces too."""
    if evidence.flawed and evidence.to_good_faces is not None:
        return min(evidence.similarity, evidence.to_good_faces)
    return evidence.similarity


def _name_or_reason(evidence: Evidence, rule: Rule) -> Verdict:
    if evidence.obstacle:
        return Verdict(Reason.POOR_QUALITY if evidence.flawed else evidence.obstacle)
    score = rule.judged(evidence.score, _similarity(evidence), evidence.quality)
    threshold = adaptive.required(evidence.h) if rule.policy is Policy.PAPER else rule.cut
    if evidence.flawed and evidence.to_good_faces is None:
        return Verdict(Reason.POOR_QUALITY, score, threshold)
    reason = None if score >= threshold else Reason.BELOW_THRESHOLD
    if evidence.stranger >= max(evidence.similarity, for_view(rule.floor, evidence.quality)):
        reason = Reason.KNOWN_STRANGER
    elif rule.policy is Policy.CALIBRATED:
        shortfall = _short_of_h(evidence)
        if (shortfall or reason) and _ambiguous(evidence, rule, passed=reason is None):
            reason = Reason.AMBIGUOUS
        elif shortfall:  # the rival is merely similar, and this match is weaker still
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
    """Only between faces so close that review lists them.

    Such a rival lowers the score too, so a similarity over the floor counts as a match here.
    """
    if evidence.nearest is None or adaptive.required(evidence.h) < rule.close:
        return False
    alike = not evidence.flawed and evidence.similarity >= max(rule.floor, 0)
    return passed or alike or evidence.nearest >= rule.close


def one_face_a_name(
    verdicts: Sequence[Verdict],
    people: Sequence[Hashable],
    together: Together = always,
    precedence: Sequence[int] = (),
) -> list[Verdict]:
    """Of the faces that match a person and were seen together, only one keeps the name.

    That is the one with the highest `precedence`, and among those the best match.
    """
    ranks = precedence or [0] * len(verdicts)
    result, holders = list(verdicts), defaultdict[Hashable, list[int]](list)
    named = [index for index, verdict in enumerate(verdicts) if verdict.named]
    for index in sorted(named, key=lambda index: (-ranks[index], -(verdicts[index].score or 0))):
        if any(together(index, holder) for holder in holders[people[index]]):
            result[index] = replace(verdicts[index], reason=Reason.NAME_TAKEN)
        else:
            holders[people[index]].append(index)
    return result
