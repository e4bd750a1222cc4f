"""When a face is taken for another person's: the one rule behind enrolment's refusal and review."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facekeep.matching.calibration import Prior, unfitted
from facekeep.matching.limits import Limits

# The share of honest newcomers who score so high. A refusal costs more than a look at two pictures,
# so review also lists weaker cases.
REFUSAL_RATE, REVIEW_RATE = 5e-4, 1e-2


@dataclass(frozen=True)
class LookAlikeRule:
    """It rests on the prior alone, since the doubles that it looks for would bend a calibration."""

    prior: Prior
    similarity: float
    rate: float

    @classmethod
    def for_refusal(cls, prior: Prior, limits: Limits) -> Self:
        return cls(prior, limits.look_alike, REFUSAL_RATE)

    @classmethod
    def for_review(cls, prior: Prior, limits: Limits) -> Self:
        return cls(prior, limits.suspect, REVIEW_RATE)

    def met(self, similarities: np.ndarray, scores: np.ndarray, people: int) -> np.ndarray:
        """For each probe, whether it passes for the best of so many people."""
        cut = unfitted(self.prior, people).cut(self.rate)
        return (similarities >= self.similarity) & (scores >= cut)
