"""From a score to the share of strangers who reach it: a prior, corrected by the gallery.

An enrolled face, scored with its own person left out, is a sample stranger.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

RATES = np.array([0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001])
PRIOR_WEIGHT = 10  # sample strangers beyond a point of the curve that count as much as the prior
# A sample is taken for someone enrolled under two names if so few of all the samples should reach
# its score (Chauvenet's criterion), and if that is a rate of no more than this.
DOUBLE_EXPECTED, DOUBLE_RATE = 0.5, 0.005
SURELY_STRANGERS = 0.25  # the lowest-scoring share of the samples, however many are doubles
MAX_FACES_A_PERSON = 3
TAIL_RATES = (0.02, 0.001)  # the curve's slope between these carries on beyond its last point
TAIL_LENGTH = 30  # in rarity: to a rate of 1e-16, past which a confidence would round to 1
# Headroom halves for each fivefold growth of a gallery. A faster fall names more strangers from
# other cameras in galleries of 5 to 20 people; a slower one loses right names in all small ones.
HEADROOM_DECAY = 0.42


@dataclass(frozen=True)
class Curve:
    """The scores that the shares RATES of strangers reach; log-linear between and beyond them."""

    scores: tuple[float, ...]
    samples: int = 0  # independent sample strangers behind it
    margin: float = 0  # added for safety, where the estimate may be off

    def cut(self, rate: float) -> float:
        scores, rarities = self._points
        return float(np.interp(-np.log(rate), rarities, scores)) + self.margin

    def rate(self, score: float) -> float:
        """The inverse of `cut`: at most this share of strangers reach `score`."""
        return self.likely_rate(score - self.margin)

    def likely_rate(self, score: float) -> float:
        scores, rarities = self._points
        return float(np.exp(-np.interp(score, scores, rarities)))

    def evidence(self, rate: float) -> float:
        """How far the curve at `rate` rests on the gallery's own faces, from 0 to 1."""
        return float(_trust(self.samples, np.array(rate)))

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        """Scores and their rarities, −ln(rate), with a point added at each end."""
        score_at = dict(zip(RATES.tolist(), self.scores, strict=True))
        rarities = -np.log(RATES)
        # Nearly everyone reaches a score as far below the median as the 5% point is above it.
        lowest = score_at[0.5] - (score_at[0.05] - score_at[0.5])
        common, rare = TAIL_RATES
        slope = (score_at[rare] - score_at[common]) / np.log(common / rare)
        highest = self.scores[-1] + TAIL_LENGTH * slope
        return np.r_[lowest, self.scores, highest], np.r_[0, rarities, rarities[-1] + TAIL_LENGTH]


@dataclass(frozen=True)
class Prior:
    """Curves measured on public photos, for several gallery sizes."""

    people: tuple[int, ...]
    curves: tuple[tuple[float, ...], ...]
    headroom: float  # added at the smallest size, for other cameras
    borrowed: bool = False  # it was measured on other weights

    def at(self, people: int) -> np.ndarray:
        sizes = np.log(self.people)
        return np.array([np.interp(np.log(people), sizes, c) for c in np.transpose(self.curves)])

    def headroom_at(self, people: int) -> float:
        """Larger galleries normalise their scores better, and so need less."""
        headroom = self.headroom * min(1, (people / self.people[0]) ** -HEADROOM_DECAY)
        if self.borrowed:  # aim at a tenth of the rate, until the gallery's own faces say more
            curve = Curve(tuple(self.at(people)))
            headroom += curve.cut(0.001) - curve.cut(0.01)
        return headroom


def wary(curve: Curve, change: float) -> Curve:
    """For a gallery of which the share `change` is new. From a fifth on, it quarters the rate."""
    step = curve.cut(0.0025) - curve.cut(0.01)
    return replace(curve, margin=curve.margin + step * min(1, 5 * change))


def pick_samples(people: np.ndarray, limit: int) -> np.ndarray:
    """Which of these faces serve as sample strangers: everyone's first, then their second…"""
    order = np.argsort(people, kind="stable")
    turns = np.empty(len(people), np.intp)
    turns[order] = np.arange(len(people)) - np.searchsorted(people[order], people[order])
    picked = np.argsort(turns, kind="stable")[:limit]
    return picked[turns[picked] < MAX_FACES_A_PERSON]


def quantiles(scores: np.ndarray) -> np.ndarray:
    return np.quantile(scores, 1 - RATES, method="median_unbiased")


def fit(prior: Prior, people: int, strangers: np.ndarray, independent: int) -> Curve:
    """The curve for a gallery of `people`, from its sample strangers' scores.

    Repeated faces of one person say little more than one does: `independent` caps their count.
    """
    return _blend(prior, people, _without_doubles(prior, people, strangers), independent)


def _without_doubles(prior: Prior, people: int, strangers: np.ndarray) -> np.ndarray:
    """Drops the samples of people who are enrolled under two names, even if most are.

    It starts from the lowest scores, and takes in all that strangers of their median could reach,
    until no more come. The gap between strangers and doubles stops it.
    """
    rate = min(DOUBLE_RATE, DOUBLE_EXPECTED / max(len(strangers), 1))
    honest = np.sort(strangers)[: int(SURELY_STRANGERS * len(strangers))]
    if len(strangers) < 10:  # too few to vouch for each other
        return strangers[strangers < Curve(tuple(prior.at(people))).cut(rate)]
    while True:
        central = _blend(prior, people, honest, len(honest), up_to=1)
        reached = strangers[strangers < replace(central, margin=0).cut(rate)]
        if len(reached) <= len(honest):
            return reached
        honest = reached


def unfitted(prior: Prior, people: int) -> Curve:
    """The curve of a gallery that has no sample strangers."""
    return fit(prior, max(people, 1), np.empty(0), 0)


def _blend(
    prior: Prior, people: int, strangers: np.ndarray, independent: int, up_to: int = len(RATES)
) -> Curve:
    """Climbs from the median, taking each step from the samples as far as they reach it."""
    samples = min(len(strangers), independent)
    trust = _trust(samples, RATES) * (np.arange(len(RATES)) < up_to)
    expected = np.diff(prior.at(people), prepend=0)
    steps = expected.copy()
    if samples:  # each was scored against one person fewer
        surprise = quantiles(strangers) - prior.at(max(1, people - 1))
        steps += trust * np.diff(surprise, prepend=0)
        steps[1:] = np.maximum(steps[1:], expected[1:] / 4)
    headroom = prior.headroom_at(people) * (1 - _trust(samples, np.array(0.01))) ** 2
    return Curve(tuple(np.cumsum(steps).tolist()), samples, float(headroom))


def _trust(samples: int, rates: np.ndarray) -> np.ndarray:
    return samples * rates / (samples * rates + PRIOR_WEIGHT)
