"""10-fold verification, which also picks the paper's fixed baseline threshold."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from facekeep.errors import InvalidInputError
from facekeep.evaluation.samples import Samples
from facekeep.matching.calibration import unfitted
from facekeep.matching.decision import Evidence, Rule, decide
from facekeep.matching.erasure import matches_erased
from facekeep.matching.stranger_rate import DEFAULT_STRANGER_RATE
from facekeep.vision.model import EmbeddingModel

FOLDS, PAIRS_A_FOLD = 10, 600


def read_pairs(samples: Samples, file: Path) -> np.ndarray:
    """LFW's pairs.txt → (pairs, 2) rows of the samples, fold after fold."""
    rows = {PurePosixPath(path).stem: row for row, path in enumerate(samples.paths)}
    pairs = []
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
        if len(words := line.split()) < 3:
            continue
        try:
            first, i, second, j = words if len(words) == 4 else (*words[:2], words[0], words[2])
            pairs.append([rows[f"{first}_{int(i):04}"], rows[f"{second}_{int(j):04}"]])
        except (KeyError, ValueError) as error:
            raise InvalidInputError(
                f"Line {number} of {file} names no photo of this set."
            ) from error
    if len(pairs) < FOLDS:
        raise InvalidInputError(f"{file} has fewer than {FOLDS} pairs in LFW's format.")
    return np.array(pairs)


def draw_pairs(samples: Samples, seed: int) -> np.ndarray:
    """Alternately of one person and of two."""
    random, groups = np.random.default_rng(seed), samples.photos_of
    if not (rich := [own for own in groups if len(own) > 1]):
        raise InvalidInputError("Nobody has two photos, so there is nothing to verify.")
    pairs: list[Any] = []
    for _ in range(FOLDS * PAIRS_A_FOLD // 2):
        pairs.append(random.choice(rich[random.integers(len(rich))], 2, replace=False))
        pairs.append(
            [random.choice(groups[p]) for p in random.choice(len(groups), 2, replace=False)]
        )
    return np.array(pairs)


def run(samples: Samples, pairs: np.ndarray, model: EmbeddingModel) -> dict[str, Any]:
    similarity = samples.vectors[pairs].prod(axis=1).sum(axis=1)
    same = samples.people[pairs[:, 0]] == samples.people[pairs[:, 1]]
    candidates = np.linspace(-1, 1, 2001)
    right = ((similarity >= candidates[:, None]) == same) & samples.found[pairs].all(axis=1)
    accuracies, thresholds = [], []
    for others, fold in KFold(FOLDS).split(pairs):
        trained = right[:, others].sum(axis=1)
        ties = np.flatnonzero(trained == trained.max())
        best = ties[len(ties) // 2]
        accuracies.append(right[best, fold].mean())
        thresholds.append(candidates[best])
    curve, limits = unfitted(model.prior, 1), model.limits
    compared = limits.comparable(samples.vectors)[pairs].prod(axis=1).sum(axis=1)

    def verified(value: float, flawed: bool, quality: float) -> bool:
        rule = Rule.for_pairs(curve, DEFAULT_STRANGER_RATE, limits, quality)
        return decide(Evidence(value, flawed, quality=quality), rule).named

    both_poor, quality = samples.flawed[pairs].all(axis=1), samples.quality[pairs].min(axis=1)
    matched = np.array([*map(verified, compared, both_poor, quality)])
    erased = np.array([matches_erased(value, limits) for value in compared])
    return {
        "pairs": len(pairs),
        "accuracy": np.mean(accuracies),
        "deviation": np.std(accuracies),
        "threshold": np.mean(thresholds),
        "verify_right": matched[same].mean(),
        "verify_strangers_matched": matched[~same].mean(),
        "erasure_right": erased[same].mean(),
        "erasure_strangers_matched": erased[~same].mean(),
    }
