"""The open-set protocols and the prior for the rsc backend, on samples of `features.edges`."""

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
LOPSIDED_OTHERS, LOPSIDED_PHOTOS = 25, 150


def _dictionary(enrolled: Samples) -> rsc.Dictionary:
    return rsc.Dictionary.balanced(*with_flips(enrolled.vectors, enrolled.people))


def names(start: Prior, rate: float, enrolled: Samples, probes: Samples) -> np.ndarray:
    """Each probe's person, or NOBODY."""
    dictionary = _dictionary(enrolled)
    rule = Rule.calibrated(rsc.calibrate(start, dictionary, SERVICE_RECIPE), rate)
    codings = [dictionary.code(probe, SERVICE_RECIPE) for probe in probes.vectors]
    winners = dictionary.people[[coding.residuals.argmin() for coding in codings]]
    good = probes.found & ~np.isin(winners, enrolled.people[enrolled.flawed])
    evidence = list(map(rsc.evidence, codings, probes.flawed, good))
    return Answers(winners, evidence).named(rule)


def measure_prior(samples: Samples, headroom: float, seed: int) -> Prior:
    def stranger_scores(split: splits.Split) -> np.ndarray:
        dictionary = _dictionary(samples.subset(split.enrolled))
        probes = samples.vectors[split.strangers]
        return np.array([rsc.standing(dictionary.code(probe, SERVICE_RECIPE)) for probe in probes])

    return prior.measure(samples, stranger_scores, PRIOR_SIZES, (1, 5), headroom, seed)


def run(
    samples: Samples, start: Prior, people: int, photos: int, rate: float, repeats: int, seed: int
) -> dict[str, Any]:
    """Sets with few people have few strangers, so each gives up to five photos."""
    random, outcomes = np.random.default_rng([seed, people, photos]), []
    for _ in progress(range(repeats), "rsc open set"):
        split = splits.draw(samples, people, photos, random, 300)
        own = (
            random.permutation(samples.photos_of[p])[:5] for p in samples.people[split.strangers]
        )
        asked, count = samples.subset(np.concatenate([split.probes, *own])), len(split.probes)
        named = names(start, rate, samples.subset(split.enrolled), asked)
        outcomes.append([(named == asked.people)[:count].mean(), (named[count:] != NOBODY).mean()])
    right, strangers = np.mean(outcomes, axis=0)
    shape = {"people": people, "photos": photos, "setting": rate}
    return shape | {"right": right, "strangers_named": strangers}


def lopsided(samples: Samples, start: Prior, rate: float, repeats: int, seed: int) -> list[Any]:
    """One person with very many photos among people with one. Those with most take turns."""
    counts = np.bincount(samples.people)
    if counts.max() <= 2 * rsc.MAX_TEMPLATES or len(counts) <= LOPSIDED_OTHERS + 5:
        return []
    heavy = np.flatnonzero(counts >= min(LOPSIDED_PHOTOS, counts.max()))
    random, named = np.random.default_rng(seed), []
    for person in progress(np.resize(heavy, repeats), "rsc lopsided"):
        others = random.permutation(np.delete(np.arange(len(counts)), person))[:500]
        firsts = np.array([random.choice(samples.photos_of[other]) for other in others])
        own = random.permutation(samples.photos_of[person])[:LOPSIDED_PHOTOS]
        rows, strangers = np.r_[own, firsts[:LOPSIDED_OTHERS]], firsts[LOPSIDED_OTHERS:]
        enrolled = samples.subset(rows[samples.found[rows]])
        named.append((names(start, rate, enrolled, samples.subset(strangers)) != NOBODY).mean())
    return [{"photos": len(own), "strangers_named": np.mean(named), "worst_gallery": max(named)}]
