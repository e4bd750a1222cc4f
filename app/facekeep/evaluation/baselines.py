"""What the RSC paper compares itself with. Each gives every probe's row of `dictionary.people`."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoLars

from facekeep.matching.rsc import Dictionary, Recipe, robust_weights

L1_PENALTY = 0.0003


def nearest_neighbour(dictionary: Dictionary, probes: np.ndarray) -> np.ndarray:
    return dictionary.rows[(probes @ dictionary.templates.T).argmax(axis=1)]


def crc(dictionary: Dictionary, probes: np.ndarray) -> np.ndarray:
    """Zhang, Yang and Feng, 2011: ridge coding, and each residual over its coefficients' length."""
    templates, ones = dictionary.templates, np.ones_like(probes[0])
    system = templates @ templates.T + Recipe.ridge * np.eye(len(templates))
    codes = np.linalg.solve(system, templates @ probes.T).T.astype(np.float32)
    return np.array(
        [
            (dictionary.residuals(probe, x, ones) / _lengths(dictionary, x)).argmin()
            for probe, x in zip(probes, codes, strict=True)
        ]
    )


def src(dictionary: Dictionary, probes: np.ndarray) -> np.ndarray:
    """Wright et al., 2009: l1 coding, and the least residual."""
    ones = np.ones_like(probes[0])
    codes = _lasso(dictionary.templates, probes)
    pairs = zip(probes, codes, strict=True)
    return np.array([dictionary.residuals(probe, x, ones).argmin() for probe, x in pairs])


def rsc_l1(dictionary: Dictionary, probes: np.ndarray) -> np.ndarray:
    """The paper's equation 2, as a penalty, with the same weights and passes as its l2 form."""
    templates, winners = dictionary.templates, []
    for probe in probes:
        error = probe - templates.mean(axis=0)
        for _ in range(Recipe.passes):
            root = np.sqrt(robust_weights(error, 0.8))
            [x] = _lasso(templates * root, (probe * root)[None])
            error = probe - x @ templates
        winners.append(dictionary.residuals(probe, x, root**2).argmin())
    return np.array(winners)


def _lengths(dictionary: Dictionary, x: np.ndarray) -> np.ndarray:
    return np.sqrt(np.bincount(dictionary.rows, x**2)) + 1e-12


def _lasso(templates: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """scikit-learn's LARS, since coordinate descent crawls on columns as alike as faces."""
    model = LassoLars(L1_PENALTY / templates.shape[1], fit_intercept=False, fit_path=False)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(templates.T.astype(float), probes.T.astype(float))
    return np.atleast_2d(model.coef_).astype(np.float32)
