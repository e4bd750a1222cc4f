"""Robust Sparse Coding with an l2 penalty (Fontaine, Achanta and Süsstrunk, after Yang et al.)."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy  # loads its parts on first use, so a service that never runs rsc saves their memory

from facekeep.matching.arrays import unit
from facekeep.matching.calibration import MAX_FACES_A_PERSON, Curve, Prior, fit, pick_samples
from facekeep.matching.decision import Evidence, Reason

STEEPNESS = 8
MIN_PEOPLE = 10  # among fewer, no residual can be said to stand out
MAX_SAMPLES = 100
# One person with very many templates explains any face, and strangers then stand out.
MAX_TEMPLATES = 10  # a person, before flipping


@dataclass(frozen=True)
class Recipe:
    ridge: float = 0.001  # λ
    passes: int = 2
    inlier_share: float | None = 0.8  # None weighs all pixels alike


SERVICE_RECIPE = Recipe(ridge=0.01)  # edge features want more than the paper's grey levels do


@dataclass(frozen=True)
class Coding:
    residuals: np.ndarray  # (people,) weighted; infinite for a person who was left out
    weights: np.ndarray  # (pixels,), from 0 for an outlier to 1
    probe_length: float  # weighted: the residual of someone who explains nothing
    counts: np.ndarray  # (people,) templates


def robust_weights(error: np.ndarray, inlier_share: float) -> np.ndarray:
    """The diagonal of W: a logistic step down at the `inlier_share` quantile of squared error."""
    squared = error**2
    limit = max(float(np.quantile(squared, inlier_share)), 1e-12)
    return scipy.special.expit(STEEPNESS * (limit - squared) / limit)


class Dictionary:
    """The paper's D, held transposed: (templates, pixels) float32, with each template's person."""

    def __init__(self, templates: np.ndarray, owners: np.ndarray) -> None:
        self.templates = templates
        self.people, self.rows = np.unique(owners, return_inverse=True)
        self.sample_rows = np.empty(0, np.intp)  # real, unflipped faces, in a fixed shuffle

    @classmethod
    def balanced(cls, vectors: np.ndarray, owners: np.ndarray) -> Self:
        """From faces, each followed by its flip. Those past a person's share are pooled."""
        pairs, people = vectors.reshape(-1, 2, vectors.shape[1]), owners[::2]
        # Ordered by content, so that the same faces give the same dictionary on every replica.
        shuffle = np.array([zlib.crc32(pair[0].data) for pair in pairs])
        order = np.lexsort([shuffle, people])
        groups = np.split(order, np.flatnonzero(np.diff(people[order])) + 1)
        kept = [_pooled(pairs[group]) for group in groups]
        counts = [2 * len(own) for own in kept]
        templates = np.concatenate(kept).reshape(-1, vectors.shape[1])
        dictionary = cls(templates, np.repeat(np.unique(people), counts))
        real = [group[:MAX_FACES_A_PERSON] for group in groups]
        firsts = np.cumsum(counts) - counts
        rows = [first + 2 * np.arange(len(own)) for first, own in zip(firsts, real, strict=True)]
        dictionary.sample_rows = np.concatenate(rows)[np.argsort(shuffle[np.concatenate(real)])]
        return dictionary

    @cached_property
    def _outer(self) -> np.ndarray:
        """DDᵀ, which no probe changes."""
        return self.templates.T @ self.templates

    @cached_property
    def _total(self) -> np.ndarray:
        return self.templates.sum(axis=0)

    def solve(
        self, probe: np.ndarray, weights: np.ndarray, ridge: float, absent: np.ndarray
    ) -> np.ndarray:
        """Equation 4, x = (DᵀWD + λI)⁻¹DᵀWy, in whichever of its two forms is cheaper.

        `absent` marks templates to leave out.
        """
        root, (count, pixels) = np.sqrt(weights), self.templates.shape
        if count**3 + 3 * count**2 * pixels < pixels**3:
            weighted = self.templates * root
            weighted[absent] = 0
            return _ridge_solve(
                scipy.linalg.blas.ssyrk(1, weighted.T, trans=1, lower=1),
                weighted @ (root * probe),
                ridge,
            )
        # The dual form, x = DᵀW^½(W^½DDᵀW^½ + λI)⁻¹W^½y, is pixels × pixels at any gallery size.
        gone = self.templates[absent]
        system = (self._outer - gone.T @ gone if len(gone) else self._outer) * root
        system *= root[:, None]
        return self.templates @ (root * _ridge_solve(system.T, root * probe, ridge)) * ~absent

    def code(self, probe: np.ndarray, recipe: Recipe, without: int | None = None) -> Coding:
        """Weighs and solves in turn, from the mean face. `without` is a row of `people`."""
        absent = self.rows == without
        mean = (self._total - self.templates[absent].sum(axis=0)) / int((~absent).sum())
        error, weights = probe - mean, np.ones_like(probe)
        for _ in range(recipe.passes):
            if recipe.inlier_share is not None:
                weights = robust_weights(error, recipe.inlier_share)
            x = self.solve(probe, weights, recipe.ridge, absent)
            error = probe - x @ self.templates
        residuals = self.residuals(probe, x, weights)
        if without is not None:
            residuals[without] = np.inf
        return Coding(
            residuals, weights, float(np.sqrt(probe**2 @ weights)), np.bincount(self.rows)
        )

    def residuals(self, probe: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """‖W^½(y − Dᵢxᵢ)‖ for each person i. The least wins."""
        parts = scipy.sparse.csr_array((x, (self.rows, np.arange(len(x))))) @ self.templates
        parts -= probe
        return np.sqrt(np.square(parts, out=parts) @ weights)


def _pooled(faces: np.ndarray) -> np.ndarray:
    """The first few as they are, to serve as samples, and means of the rest."""
    if len(faces) <= MAX_TEMPLATES:
        return faces
    real, rest = np.split(faces, [MAX_FACES_A_PERSON])
    means = [part.mean(axis=0) for part in np.array_split(rest, MAX_TEMPLATES - len(real))]
    return np.concatenate([real, unit(np.array(means))])


def _ridge_solve(system: np.ndarray, target: np.ndarray, ridge: float) -> np.ndarray:
    """Overwrites `system`, of which it reads the lower triangle."""
    system[np.diag_indices_from(system)] += ridge
    factor = scipy.linalg.cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
    return scipy.linalg.cho_solve(factor, target, check_finite=False)


def standing(coding: Coding) -> float:
    """The score: how many deviations the winner's residual lies below the other people's.

    Each template explains a little of any face, so a person with n of them is expected to
    explain n times as much, give or take √n times as much.
    """
    ranked = np.argsort(coding.residuals)[: np.isfinite(coding.residuals).sum()]
    gains, counts = coding.probe_length - coding.residuals[ranked], coding.counts[ranked]
    excess = (gains - counts * gains[1:].sum() / counts[1:].sum()) / np.sqrt(counts)
    return float(excess[0] / max(excess[1:].std(), 1e-9))


def evidence(coding: Coding, flawed: bool, winner_good: bool) -> Evidence:
    """Every face of the winner's takes part, so a flawed probe needs them all to be good."""
    if len(coding.residuals) < MIN_PEOPLE:
        return Evidence(-np.inf, flawed, obstacle=Reason.GALLERY_TOO_SMALL)
    return Evidence(standing(coding), flawed, to_good_faces=np.inf if winner_good else None)


def calibrate(prior: Prior, dictionary: Dictionary, recipe: Recipe) -> Curve:
    """A face, coded without its own person, is a sample stranger. The dictionary is `balanced`."""
    people, scores = len(dictionary.people), []
    if people >= MIN_PEOPLE:
        order = dictionary.sample_rows
        for row in order[pick_samples(dictionary.rows[order], MAX_SAMPLES)]:
            coding = dictionary.code(dictionary.templates[row], recipe, dictionary.rows[row])
            scores.append(standing(coding))
    return fit(prior, people, np.array(scores), 2 * people)
