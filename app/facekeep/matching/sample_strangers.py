"""Calibrates a gallery of templates on its own faces."""

import numpy as np

from facekeep.matching.calibration import Curve, Prior, fit
from facekeep.matching.scores import rank

MAX_SAMPLES = 4000
PAIRS_A_SAMPLE = 10


def calibrate(
    prior: Prior, templates: np.ndarray, samples: np.ndarray, own_rows: np.ndarray
) -> dict[str, Curve]:
    """The curves for "identify" and "verify". `own_rows` is each sample's own template."""
    people = len(templates)
    scores = pairs = np.empty(0)
    others = min(people - 1, PAIRS_A_SAMPLE)
    if others > 0 and len(samples):
        scores = rank(samples, templates, left_out=own_rows).scores
        steps = np.linspace(1, people - 1, others).astype(int)
        pairs = np.concatenate(
            [(samples * templates[(own_rows + step) % people]).sum(axis=1) for step in steps]
        )
    return {
        "identify": fit(prior, max(people, 1), scores, 2 * people),
        "verify": fit(prior, 1, pairs, people * max(others, 0) // 2),
    }
