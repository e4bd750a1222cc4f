"""The calibrated policy's score, which asks more where faces are crowded."""

from dataclasses import dataclass

import numpy as np

from facekeep.matching.arrays import top, unit

RUNNERS_UP, NEIGHBOURS = 5, 5
CROWDING_WEIGHT, RUNNER_UP_WEIGHT = 0.3, 0.4
ABSENT = -2.0  # the similarity given to a person who is left out
BLOCK_CELLS = 2_000_000  # similarities that are held at once
FEWEST_PROBES = 256  # in a block: with fewer, the product waits for memory
# From 0, the plain mean, to 1, unit length. On LFW, five views name as many strangers as one does
# at about 0.5, and twice as many at 1. At 0, FaceNet gains nothing from them.
POOLING_LIFT = 0.3


def template(embeddings: np.ndarray) -> np.ndarray:
    """A person's template: the unit-length mean of their (faces, d) embeddings."""
    return unit(embeddings.mean(axis=0))


def template_without(mean: np.ndarray, count: int, embedding: np.ndarray) -> np.ndarray:
    """A person's template, less one of the `count` faces whose mean is `mean`."""
    return unit(mean * count - embedding)


def score(ranked: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """s − 0.3·c − 0.4·q for each row.

    `ranked` holds a probe's similarities to templates, best first: s, then those whose mean is q.
    `neighbours` holds the best template's own to other templates, whose mean c is h for people.
    """
    crowding, runners_up = _mean(neighbours[:, :NEIGHBOURS]), _mean(ranked[:, 1 : 1 + RUNNERS_UP])
    return ranked[:, 0] - CROWDING_WEIGHT * crowding - RUNNER_UP_WEIGHT * runners_up


def _mean(similarities: np.ndarray) -> np.ndarray:
    present = similarities > ABSENT
    return (similarities * present).sum(axis=1) / np.maximum(present.sum(axis=1), 1)


@dataclass(frozen=True)
class Ranking:
    rows: np.ndarray  # (probes, count): the most similar templates, best first
    similarities: np.ndarray  # (probes, count)
    scores: np.ndarray  # (probes,), of the best


def rank(
    probes: np.ndarray, templates: np.ndarray, count: int = 1, left_out: np.ndarray | None = None
) -> Ranking:
    """Each probe is ranked as if its `left_out` template had never been there."""
    parts = []
    step = max(FEWEST_PROBES, BLOCK_CELLS // len(templates))
    for at in range(0, max(len(probes), 1), step):
        block = np.s_[at : at + step]
        skip = [] if left_out is None else [left_out[block]]
        rows, ranked = nearest(probes[block], templates, skip, max(count, 1 + RUNNERS_UP))
        _, neighbours = nearest(templates[rows[:, 0]], templates, [*skip, rows[:, 0]], NEIGHBOURS)
        parts.append((rows[:, :count], ranked[:, :count], score(ranked, neighbours)))
    return Ranking(*map(np.concatenate, zip(*parts, strict=True)))


def nearest(
    probes: np.ndarray, templates: np.ndarray, skip: list[np.ndarray], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each probe's `count` most similar templates, and those similarities."""
    step, parts = max(count, BLOCK_CELLS // max(1, len(probes))), []
    for at in range(0, len(templates), step):
        similarities = probes @ templates[at : at + step].T
        for rows in skip:
            here = np.flatnonzero((at <= rows) & (rows < at + step))
            similarities[here, rows[here] - at] = ABSENT
        columns, best = top(similarities, count)
        parts.append((at + columns, best))
    if len(parts) == 1:
        return parts[0]
    rows, similarities = map(np.hstack, zip(*parts, strict=True))
    columns, best = top(similarities, count)
    return np.take_along_axis(rows, columns, axis=1), best


def pooled(embeddings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One probe from (views, d) of a face. It scores about the mean of what they would.

    At unit length it would name more strangers than one view does, since what the views have in
    common counts for more, a chance resemblance included.
    """
    mean = (weights / weights.sum()).astype(embeddings.dtype) @ embeddings
    return mean / max(float(np.linalg.norm(mean)), 1e-6) ** POOLING_LIFT
