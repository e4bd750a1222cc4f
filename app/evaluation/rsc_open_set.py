"""The open-set protocol and the prior for the rsc backend, on samples of `features.edges`."""

from typing import Any

import numpy as np

from app.backends.rsc import RECIPE, with_mirrors
from app.evaluation import prior, splits
from app.evaluation.samples import Samples, progress
from app.matching import rsc
from app.matching.calibration import Prior

# people → (splits, strangers in each)
PRIOR_SIZES = {10: (40, 100), 30: (20, 150), 100: (8, 200), 1000: (3, 400)}
HEADROOM = 0.5


def _dictionary(samples: Samples, rows: np.ndarray) -> rsc.Dictionary:
    return rsc.Dictionary(*with_mirrors(samples.vectors[rows], samples.people[rows]))


def _answers(dictionary: rsc.Dictionary, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codings = [dictionary.code(probe, RECIPE) for probe in probes]
    winners = [coding.residuals.argmin() for coding in codings]
    return dictionary.people[winners], np.array([rsc.standing(coding) for coding in codings])


def measure_prior(samples: Samples, seed: int) -> Prior:
    def stranger_scores(split: splits.Split) -> np.ndarray:
        return _answers(_dictionary(samples, split.enrolled), samples.vectors[split.strangers])[1]

    return prior.measure(samples, stranger_scores, PRIOR_SIZES, (1, 5), HEADROOM, seed)


def run(
    samples: Samples, start: Prior, people: int, photos: int, rate: float, repeats: int, seed: int
) -> dict[str, Any]:
    """Sets with few people have few strangers, so each gives up to five photos."""
    random, outcomes = np.random.default_rng([seed, people, photos]), []
    for _ in progress(range(repeats), "rsc open set"):
        split = splits.draw(samples, people, photos, random, 300)
        dictionary = _dictionary(samples, split.enrolled)
        cut = rsc.calibrate(start, dictionary, RECIPE).cut(rate)
        own = (
            random.permutation(samples.photos_of[p])[:5] for p in samples.people[split.strangers]
        )
        asked, count = np.concatenate([split.probes, *own]), len(split.probes)
        winners, scores = _answers(dictionary, samples.vectors[asked])
        named = (
            (scores >= cut) & ~samples.flawed[asked] & (len(dictionary.people) >= rsc.MIN_PEOPLE)
        )
        outcomes.append(
            [(named & (winners == samples.people[asked]))[:count].mean(), named[count:].mean()]
        )
    right, strangers = np.mean(outcomes, axis=0)
    return {
        "people": people,
        "photos": photos,
        "setting": rate,
        "right": right,
        "strangers_named": strangers,
    }
