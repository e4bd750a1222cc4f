"""The open-set protocol: how many are named rightly, and how many strangers get a name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facekeep.evaluation import splits
from facekeep.evaluation.offline import NOBODY, Answers, OfflineGallery
from facekeep.evaluation.samples import Samples, progress
from facekeep.matching.decision import Policy, Rule
from facekeep.vision.model import EmbeddingModel

TRADE_OFF_RATES = np.geomspace(0.001, 0.5, 20)


def run(
    samples: Samples,
    model: EmbeddingModel,
    shapes: Sequence[tuple[int, int]],
    rates: Sequence[float],
    repeats: int,
    seed: int,
) -> list[dict[str, Any]]:
    """A row for each (people, photos a person) that the data can fill, and each setting."""
    feasible = [shape for shape in shapes if splits.possible(samples, *shape)]
    return [
        row
        for people, photos in progress(feasible, "open set")
        for row in _measure(samples, model, people, photos, rates, repeats, seed)
    ]


def _measure(
    samples: Samples,
    model: EmbeddingModel,
    people: int,
    photos: int,
    rates: Sequence[float],
    repeats: int,
    seed: int,
) -> list[dict[str, Any]]:
    random = np.random.default_rng([seed, people, photos])
    repeats = max(repeats, min(40 * repeats, 400 * repeats // people))  # small galleries vary more
    outcomes: dict[object, list[tuple[float, float]]] = {}
    pooled: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {"calibrated": [], "fixed": []}
    for _ in range(repeats):
        split = splits.draw(samples, people, photos, random, 500 if people < 100 else 5000)
        if not len(rows := split.enrolled):
            continue  # no face was found to enrol: nobody is named, and the means count that
        gallery = OfflineGallery.of(samples, rows, model.limits)
        curve = gallery.calibrate(model.prior)["identify"]
        asked, truth = np.r_[split.probes, split.strangers], samples.people[split.probes]
        by_template = gallery.ask(samples, asked)
        by_face = gallery.by_best_face(samples.vectors[asked], samples.flawed[asked])
        rules = {rate: Rule.calibrated(curve, rate, model.limits) for rate in rates}
        fixed = Rule(Policy.FIXED, model.limits.fixed_threshold)
        names: dict[object, np.ndarray] = {r: by_template.named(rule) for r, rule in rules.items()}
        names["paper"], names["fixed"] = by_face.named(Rule(Policy.PAPER)), by_face.named(fixed)
        for key, named in names.items():
            outcome = (named[: len(truth)] == truth).mean(), (named[len(truth) :] != NOBODY).mean()
            outcomes.setdefault(key, []).append(outcome)
        pooled["calibrated"].append(_scores(by_template, rules[rates[0]], truth))
        ungated = gallery.by_best_face(samples.vectors[asked], ~samples.found[asked])
        pooled["fixed"].append(_scores(ungated, fixed, truth))
    means = {key: np.sum(values, axis=0) / repeats for key, values in outcomes.items()}
    return [
        {
            "people": people,
            "photos": photos,
            "splits": repeats,
            "setting": rate,
            "right": means[rate][0],
            "strangers_named": means[rate][1],
            "best_fixed_right": _right_at(pooled["fixed"], np.array(means[rate][1])).item(),
            "paper_right": means["paper"][0],
            "paper_strangers_named": means["paper"][1],
            "default_fixed_strangers_named": means["fixed"][1],
            "trade_off": {
                name: _right_at(s, TRADE_OFF_RATES).tolist() for name, s in pooled.items()
            },
        }
        for rate in rates
    ]


def _scores(answers: Answers, rule: Rule, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the probes, with −inf for a wrong person; and of the strangers."""
    count, scores = len(truth), answers.scores(rule)
    right = np.where(answers.people[:count] == truth, scores[:count], -np.inf)
    return right, scores[count:]


def _right_at(pooled: list[tuple[np.ndarray, np.ndarray]], rates: np.ndarray) -> np.ndarray:
    """The share named rightly by the threshold that, with hindsight, lets `rates` through."""
    genuine, strangers = map(np.concatenate, zip(*pooled, strict=True))
    cuts = np.quantile(strangers, 1 - rates, method="lower")
    return np.mean(genuine > np.asarray(cuts)[..., None], axis=-1)
