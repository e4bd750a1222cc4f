"""Pools several observations of one face into one probe."""

import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from facekeep.matching import scores
from facekeep.matching.decision import Probe
from facekeep.matching.liveness import Liveness
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

POOLED = 5  # observations; more would let in worse ones, and add little
JUDGED = 3  # frames, on fewer of which a track is not called live


def rank(observation: Observation) -> tuple[int, float]:
    """Sorts the best first. It goes by whether liveness could be judged, never by the finding."""
    unjudged = len(Flaw) + 1 if _is_unjudged(observation) else 0
    return unjudged + len(observation.flaws), -observation.clarity


def best(observations: Iterable[Observation]) -> list[Observation]:
    """The clearest few. Only those with the fewest flaws are used, unless liveness needs more."""
    first = sorted(observations, key=rank)[:POOLED]
    return [
        one
        for place, one in enumerate(first)
        if rank(one)[0] == rank(first[0])[0] or (place < JUDGED and _score(one) is not None)
    ]


def probe(observations: Sequence[Observation], tries: int = 1, judged: int = 1) -> Probe:
    """From what `best` gives. Warps cannot be averaged, so the best stands for them all.

    Only frames that are live themselves earn a name, so that no live face vouches for a picture.
    """
    liveness = pooled_liveness(observations, judged)
    if liveness and liveness.live:
        observations = [one for one in observations if one.liveness and one.liveness.live]
    observations = [one for one in observations if len(one.flaws) == len(observations[0].flaws)]
    first, partial = observations[0], all(one.partial for one in observations)
    qualities = np.array([one.quality for one in observations])
    pooled = scores.pooled(np.array([one.embedding for one in observations]), qualities)
    quality = float(np.average(qualities, weights=qualities))
    embedding = pooled if first.warp is None else first.warp
    return Probe(embedding, bool(first.flaws), tries, partial, quality, liveness)


def pooled_liveness(observations: Sequence[Observation], judged: int) -> Liveness | None:
    """The lower median of at least so many `judged` frames, so that most must be live."""
    if observations[0].liveness is None:
        return None
    known = [score for one in observations if (score := _score(one)) is not None]
    return Liveness(statistics.median_low(known) if len(known) >= judged else None)


def _score(observation: Observation) -> float | None:
    return observation.liveness.score if observation.liveness else None


def _is_unjudged(observation: Observation) -> bool:
    return observation.liveness is not None and observation.liveness.score is None
