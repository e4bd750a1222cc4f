"""Seeded divisions of a data set into a gallery, its people's probes, and strangers."""

from dataclasses import dataclass

import numpy as np

from facekeep.evaluation.samples import Samples

PROBES_A_PERSON = 3
MIN_STRANGERS = 5


@dataclass(frozen=True)
class Split:
    """Each holds rows of the samples."""

    enrolled: np.ndarray
    probes: np.ndarray
    strangers: np.ndarray


def possible(samples: Samples, people: int, photos: int) -> bool:
    counts = np.bincount(samples.people)
    rich = int((counts > photos).sum()) * 3 // 4
    return rich > 0 and people <= min(rich + (counts <= photos).sum(), len(counts) - MIN_STRANGERS)


def draw(
    samples: Samples, people: int, photos: int, random: np.random.Generator, strangers: int = 5000
) -> Split:
    """Enrols people with photos to spare first, up to three quarters of them, then others.

    Everyone left out is a stranger, with one photo.
    """
    counts = np.bincount(samples.people)
    order = random.permutation(len(counts))
    rich, poor = order[counts[order] > photos], order[counts[order] <= photos]
    chosen = np.r_[rich[: len(rich) * 3 // 4], poor][:people]
    shuffled = [random.permutation(samples.photos_of[person]) for person in chosen]
    outside = order[~np.isin(order, chosen)][:strangers]
    picks = random.integers(counts[outside])
    enrolled = np.concatenate([own[:photos] for own in shuffled])
    return Split(
        enrolled[samples.found[enrolled]],
        np.concatenate([own[photos : photos + PROBES_A_PERSON] for own in shuffled]),
        np.array([samples.photos_of[p][pick] for p, pick in zip(outside, picks, strict=True)]),
    )
