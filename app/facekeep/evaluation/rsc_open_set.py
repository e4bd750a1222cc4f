"""The open-set protocol and the prior for the rsc backend, on samples of `features.edges`."""

from typing import Any

import numpy as np

from facekeep.evaluation import prior, splits
from facekeep.evaluation.offline import NOBODY, Answers
from facekeep.evaluation.samples import Samples, progress
from facekeep.matching import rsc
from facekeep.matching.calibration import Prior
from facekeep.matching.decision import Rule
from facekeep.matching.rsc import SERVICE_RECIPE
from facekeep.vision.warp.features import with_flips

# people → (splits, strangers in each)
PRIOR_SIZES = {10: (40, 100), 30: (20, 150), 100: (8, 200), 1000: (3, 400)}


def _dictionary(samples: Samples, rows: np.ndarray) -> rsc.Dictionary:
    return rsc.Dictionary(*with_flips(samples.vectors[rows], samples.people[rows]))


def _answers(dictionary: rsc.Dictionary, samples: Samples, rows: np.ndarray) -> Answers:
    codings = [dictionary.code(probe, SERVICE_RECIPE) for probe in samples.vectors[rows]]
    winners = [coding.residuals.argmin() for coding in codings]
    evidence = [rsc.evidence(*pair) for pair in zip(codings, samples.flawed[rows], strict=True)]
    return Answers(dictionary.people[winners], evidence)


def measure_prior(samples: Samples, headroom: float, seed: int) -> Prior:
    def stranger_scores(split: splits.Split) -> np.ndarray:
        dictionary, probes = _dictionary(samples, split.enrolled), samples.vectors[split.strangers]
        return np.array([rsc.standing(dictionary.code(probe, SERVICE_RECIPE)) for probe in probes])

    return prior.measure(samples, stranger_scores, PRIOR_SIZES, (1, 5), headroom, seed)


def run(
    samples: Samples, start: Prior, people: int, photos: int, rate: float, repeats: int, seed: int
) -> dict[str, Any]:
    """Sets with few people have few strangers, so each gives up to five photos."""
    random, outcomes = np.random.default_rng([seed, people, photos]), []
    for _ in progress(range(repeats), "rsc open set"):
        split = splits.draw(samples, people, photos, random, 300)
        dictionary = _dictionary(samples, split.enrolled)
        rule = Rule.calibrated(rsc.calibrate(start, dictionary, SERVICE_RECIPE), rate)
        own = (
            random.permutation(samples.photos_of[p])[:5] for p in samples.people[split.strangers]
        )
        asked, count = np.concatenate([split.probes, *own]), len(split.probes)
        named = _answers(dictionary, samples, asked).named(rule)
        outcomes.append(
            [(named == samples.people[asked])[:count].mean(), (named[count:] != NOBODY).mean()]
        )
    right, strangers = np.mean(outcomes, axis=0)
    return {
        "people": people,
        "photos": photos,
        "setting": rate,
        "right": right,
        "strangers_named": strangers,
    }
