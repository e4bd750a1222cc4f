"""Vectors held in memory for search, each tagged with its person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

COMPRESS_FROM = 4096  # rows
MAX_LOSS = 2e-3  # of any one vector's squared length


@dataclass(frozen=True, eq=False)
class Index:
    """Immutable, so that searches need no lock.

    Some models' embeddings span only a part of their dimensions. A large index keeps only that
    span, and widens it whenever a new vector would lose more than MAX_LOSS. Every row is still
    compared with every probe.
    """

    people: np.ndarray  # (n,) int64
    vectors: np.ndarray  # (n, k) float32
    basis: np.ndarray | None = None  # (d, k) with orthonormal columns
    compressible: bool = False

    @classmethod
    def empty(cls, dimensions: int, *, compressible: bool = False) -> Self:
        return cls(np.empty(0, np.int64), np.empty((0, dimensions), np.float32), None, compressible)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self.basis is None else vectors @ self.basis

    def rows_of(self, people: np.ndarray) -> np.ndarray:
        """The first row of each of these people, or -1."""
        order = np.argsort(self.people, kind="stable")
        rows = order[np.searchsorted(self.people, people, sorter=order).clip(max=len(order) - 1)]
        return np.where(self.people[rows] == people, rows, -1)

    def only(self, kept: np.ndarray) -> Self:
        if kept.all():
            return self
        return replace(self, people=self.people[kept], vectors=self.vectors[kept])

    def extended(self, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> Self:
        """With these (people, (n, d) vectors) blocks added."""
        people, parts, basis = [self.people], [self.vectors], self.basis
        for owners, vectors in blocks:
            people.append(owners)
            if basis is None and self.compressible and sum(map(len, people)) >= COMPRESS_FROM:
                vectors, parts = np.vstack([*parts, vectors]), []
                basis = np.empty((vectors.shape[1], 0), np.float32)
            if basis is not None:
                basis = _widened(basis, vectors)
                vectors = vectors @ basis
            parts.append(vectors)
        if len(people) == 1:
            return self
        return replace(self, people=np.concatenate(people), vectors=_stacked(parts), basis=basis)


def _widened(basis: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    lost = vectors - vectors @ basis @ basis.T
    if (lost**2).sum(axis=1).max(initial=0) <= MAX_LOSS:
        return basis
    directions = np.linalg.eigh(lost.T.astype(np.float64) @ lost)[1]  # weakest first
    still_lost = np.cumsum((lost @ directions) ** 2, axis=1).max(axis=0)
    needed = directions[:, np.searchsorted(still_lost, MAX_LOSS / 2) :]
    return np.hstack([basis, needed.astype(np.float32)])


def _stacked(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Earlier parts have nothing along directions that were added later."""
    whole = np.zeros((sum(map(len, parts)), parts[-1].shape[1]), np.float32)
    at = 0
    for part in parts:
        whole[at : at + len(part), : part.shape[1]] = part
        at += len(part)
    return whole
