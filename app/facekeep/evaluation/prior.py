"""Measures the prior that a gallery leans on until its own faces say enough."""

from collections.abc import Callable, Sequence

import numpy as np

from facekeep.errors import InvalidInputError
from facekeep.evaluation import splits
from facekeep.evaluation.offline import OfflineGallery
from facekeep.evaluation.samples import Samples, progress
from facekeep.evaluation.splits import Split
from facekeep.matching import scores
from facekeep.matching.calibration import RATES, Prior, quantiles
from facekeep.vision.model import EmbeddingModel

SIZES = (1, 2, 3, 5, 10, 20, 50, 100, 300, 1000)


def of_embeddings(samples: Samples, model: EmbeddingModel, seed: int) -> Prior:
    def stranger_scores(split: Split) -> np.ndarray:
        gallery = OfflineGallery.of(samples, split.enrolled, model.limits)
        return scores.rank(
            model.limits.comparable(samples.vectors[split.strangers]), gallery.templates
        ).scores

    sizes = {size: (max(20, 3000 // size), 500 if size < 20 else 2000) for size in SIZES}
    return measure(samples, stranger_scores, sizes, (1, 3), model.prior.headroom, seed)


def measure(
    samples: Samples,
    stranger_scores: Callable[[Split], np.ndarray],
    sizes: dict[int, tuple[int, int]],
    photo_counts: Sequence[int],
    headroom: float,
    seed: int,
) -> Prior:
    """`sizes` gives the splits, and the strangers in each. The most wary photo count stands."""
    random, curves = np.random.default_rng(seed), {}
    for people, (repeats, strangers) in progress(sizes.items(), "prior"):
        measured = []
        for photos in (count for count in photo_counts if splits.possible(samples, people, count)):
            drawn = (
                splits.draw(samples, people, photos, random, strangers) for _ in range(repeats)
            )
            found = [
                stranger_scores(s)[~samples.flawed[s.strangers]] for s in drawn if len(s.enrolled)
            ]
            measured.append(quantiles(np.concatenate(found)))
        if measured:
            rising = np.max(measured, axis=0).round(4) + 1e-4 * np.arange(len(RATES))
            curves[people] = tuple(rising.round(4).tolist())
    if not curves:
        raise InvalidInputError("There are too few people with several photos to measure a prior.")
    return Prior(tuple(curves), tuple(curves.values()), headroom)
