"""Pools several observations of one face into one probe."""

from collections.abc import Iterable, Sequence

import numpy as np

from facekeep.matching import scores
from facekeep.matching.decision import Probe
from facekeep.vision.observations import Observation

POOLED = 5  # observations; more would let in worse ones, and add little


def rank(observation: Observation) -> tuple[int, float]:
    """Sorts the best first."""
    return len(observation.flaws), -observation.clarity


def best(observations: Iterable[Observation]) -> list[Observation]:
    """The clearest few. Only the observations with the fewest flaws are used."""
    first = sorted(observations, key=rank)[:POOLED]
    return [observation for observation in first if len(observation.flaws) == len(first[0].flaws)]


def probe(observations: Sequence[Observation], tries: int = 1) -> Probe:
    """From what `best` gives. Warps cannot be averaged, so the best stands for them all."""
    first, partial = observations[0], all(one.partial for one in observations)
    qualities = np.array([one.quality for one in observations])
    pooled = scores.pooled(np.array([one.embedding for one in observations]), qualities)
    quality = float(np.average(qualities, weights=qualities))
    embedding = pooled if first.warp is None else first.warp
    return Probe(embedding, bool(first.flaws), tries, partial, quality)
