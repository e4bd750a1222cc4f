"""The RSC paper's experiments, in which every probe is someone enrolled."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from facekeep.errors import InvalidInputError
from facekeep.evaluation import baselines
from facekeep.evaluation.rows import Rows
from facekeep.evaluation.samples import Samples, progress
from facekeep.matching.arrays import unit
from facekeep.matching.rsc import SERVICE_RECIPE, Dictionary, Recipe
from facekeep.vision.warp import features
from facekeep.vision.warp.mesh import WARP_SHAPE

PROBES = 3
FOR_OCCLUSION = Recipe(passes=10, inlier_share=0.6)
Classifier = Callable[[Dictionary, np.ndarray], np.ndarray]


def coder(recipe: Recipe) -> Classifier:
    def classify(dictionary: Dictionary, probes: np.ndarray) -> np.ndarray:
        return np.array([dictionary.code(probe, recipe).residuals.argmin() for probe in probes])

    return classify


def small_square(pixels: np.ndarray) -> np.ndarray:
    """The unaligned experiments' vector: 50×50 grey, of unit length."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return unit(cv2.resize(grey, (50, 50), interpolation=cv2.INTER_AREA).ravel().astype(np.float32))


def featured(warps: Samples, feature: Callable[[np.ndarray], np.ndarray]) -> Samples:
    return replace(warps, vectors=np.array([feature(w.reshape(WARP_SHAPE)) for w in warps.vectors]))


def occluded(warps: Samples, share: float, seed: int) -> Samples:
    """A square of coarse noise over `share` of the paper's crop, somewhere within it."""
    random, covered = np.random.default_rng(seed), warps.vectors.reshape(-1, *WARP_SHAPE).copy()
    for warp in covered:
        window = warp[features.PAPER_WINDOW]
        side = round(len(window) * share**0.5)
        top, left = random.integers(len(window) - side + 1, size=2)
        noise = random.integers(256, size=(4, 4), dtype=np.uint8)
        window[top : top + side, left : left + side] = cv2.resize(
            noise, (side, side), interpolation=0
        )
    return replace(warps, vectors=covered)


@dataclass(frozen=True)
class Trial:
    method: str
    samples: Samples
    photos: int
    classify: Classifier
    flipped: bool = False  # adds each enrolled face flipped
    probes: Samples | None = None  # default: the samples
    every: int = 1  # slow methods take only every nth probe

    def run(self, repeats: int, seed: int) -> dict[str, Any]:
        samples, probes = self.samples, self.probes or self.samples
        rates, seconds = [], []
        for enrolled, asked in _splits(samples, self.photos, repeats, seed):
            templates, asked = (
                (samples.vectors[enrolled], samples.people[enrolled]),
                asked[:: self.every],
            )
            dictionary = Dictionary(
                *(features.with_flips(*templates) if self.flipped else templates)
            )
            aligned, started = asked[samples.found[asked]], time.perf_counter()
            named = dictionary.people[self.classify(dictionary, probes.vectors[aligned])]
            seconds.append((time.perf_counter() - started) / len(aligned))
            rates.append((named == samples.people[aligned]).sum() / len(asked))
        return {
            "method": self.method,
            "photos": self.photos,
            "probes": len(asked),
            "rank_1": np.mean(rates),
            "deviation": np.std(rates),
            "ms": 1000 * np.mean(seconds),
        }


def _splits(
    samples: Samples, photos: int, repeats: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    groups = [own for own in samples.photos_of if len(own) >= photos + PROBES]
    if len(groups) < 2:
        raise InvalidInputError(f"This needs people with {photos + PROBES} photos or more.")
    for split in range(repeats):
        random = np.random.default_rng([seed, split])
        shuffled = [random.permutation(own) for own in groups]
        enrolled = np.concatenate([own[:photos] for own in shuffled])
        yield enrolled[samples.found[enrolled]], np.concatenate([own[-PROBES:] for own in shuffled])


def run_all(tables: dict[str, list[Trial]], repeats: int, seed: int) -> dict[str, Rows]:
    return {
        title: [trial.run(repeats, seed) for trial in progress(trials, title)]
        for title, trials in tables.items()
    }


def paper_tables(whole: Samples, boxes: Samples, warps: Samples) -> dict[str, list[Trial]]:
    pixels, rsc = featured(warps, features.pixels), coder(Recipe())
    others = {"NN": baselines.nearest_neighbour, "SRC": baselines.src, "CRC": baselines.crc}

    def compared(photos: int) -> list[Trial]:
        unaligned = [
            Trial(name, boxes, photos, classify, every=3 if name == "SRC" else 1)
            for name, classify in others.items()
        ]
        return [*unaligned, Trial("mesh warp and RSC", pixels, photos, rsc)]

    inputs = {"whole photo": whole, "face box": boxes, "mesh warp": pixels}
    return {
        "table 1: alignment": [
            Trial(name, samples, 7, rsc, every=1 if samples is pixels else 3)
            for name, samples in inputs.items()
        ],
        "table 2: few photos": compared(2) + compared(5),
        "table 3: one photo": compared(1),
        "solvers": [
            Trial(name, pixels, 7, classify, every=6)
            for name, classify in (("l2", rsc), ("l1", baselines.rsc_l1))
        ],
    }


def service_tables(warps: Samples, seed: int) -> dict[str, list[Trial]]:
    edges, pixels = featured(warps, features.edges), featured(warps, features.pixels)
    hidden, rsc = occluded(warps, 0.2, seed), coder(SERVICE_RECIPE)
    hidden_edges, hidden_pixels = (
        featured(hidden, features.edges),
        featured(hidden, features.pixels),
    )
    recipes = {
        "paper, no weights": Recipe(passes=1, inlier_share=None),
        "paper": Recipe(),
        "paper, 10 passes at 0.6": FOR_OCCLUSION,
    }
    unweighted = coder(replace(SERVICE_RECIPE, passes=1, inlier_share=None))
    return {
        "the service's rsc": [Trial("edges, flipped", edges, k, rsc, True) for k in (1, 2, 5, 7)],
        "20% occluded": [
            *(Trial(n, pixels, 7, coder(r), False, hidden_pixels, 6) for n, r in recipes.items()),
            Trial("service, no weights", edges, 7, unweighted, True, hidden_edges, 6),
            Trial("service", edges, 7, rsc, True, hidden_edges, 6),
        ],
    }
