"""Vectors held in memory for search, each tagged with its person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import simsimd

from facekeep.matching import scores
from facekeep.matching.scores import Ranking

COMPRESS_FROM = 4096  # rows
MAX_LOSS = 2e-3  # of any one vector's squared length
WORTH_COMPRESSING = 0.75  # the largest share of the dimensions that a span may take
SKETCH_FROM = 2_000_000  # numbers in all: from about here a scan waits for memory
SKETCH_PROBES = 4  # more share one scan of the full vectors
SKETCH_SCALE = 127
SPARE_ROWS = 0.01  # a share: so that to add one person does not copy everyone
# Rounding moves a similarity by 0.003, give or take, so this is over six deviations between two.
SKETCH_MARGIN = 0.03


@dataclass(frozen=True, eq=False)
class Index:
    """Immutable, so that searches need no lock.

    Some models' embeddings span only a part of their dimensions. A large index keeps only that
    span, and widens it whenever a new vector would lose more than MAX_LOSS. A very large one is
    first scanned in 8 bits, and then exactly among the best. Every row meets every probe.
    """

    people: np.ndarray  # (n,) int64
    vectors: np.ndarray  # (n, k) float32
    basis: np.ndarray | None = None  # (d, k) with orthonormal columns
    compressible: bool = False
    # A longer array that begins with `vectors`. Only the first to extend the index may take it.
    room: list[np.ndarray] = field(default_factory=list)

    @classmethod
    def empty(cls, dimensions: int, *, compressible: bool = False) -> Self:
        return cls(np.empty(0, np.int64), np.empty((0, dimensions), np.float32), None, compressible)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self.basis is None else vectors @ self.basis

    def rank(self, probes: np.ndarray, count: int = 1) -> Ranking:
        """As `scores.rank`, of (n, d) probes against all rows."""
        projected = self.project(probes)
        if self.vectors.size < SKETCH_FROM or len(probes) > SKETCH_PROBES:
            return scores.rank(projected, self.vectors, count)
        rows = np.unique(np.concatenate([self._that_matter(probe, count) for probe in projected]))
        ranking = scores.rank(projected, self.vectors[rows], count)
        return replace(ranking, rows=rows[ranking.rows])

    def _that_matter(self, probe: np.ndarray, count: int) -> np.ndarray:
        """The rows near the probe, and those near the best of them."""
        near = self._shortlist(probe, max(count, 1 + scores.RUNNERS_UP))
        winner = self.vectors[near[(self.vectors[near] @ probe).argmax()]]
        return np.r_[near, self._shortlist(winner, 1 + scores.NEIGHBOURS)]

    def _shortlist(self, vector: np.ndarray, count: int) -> np.ndarray:
        """Rows among which the `count` most similar are."""
        dots = simsimd.cdist(_sketch(vector[None]), self._sketches, "dot", out_dtype="float32")
        rough = np.asarray(dots)[0]
        bar = np.partition(rough, -count)[-count] - SKETCH_MARGIN * SKETCH_SCALE**2
        return np.flatnonzero(rough >= bar)

    @cached_property
    def _sketches(self) -> np.ndarray:
        blocks = np.array_split(self.vectors, 1 + len(self.vectors) // 2048)  # that fit a cache
        return np.concatenate([_sketch(block) for block in blocks])

    def rows_of(self, people: np.ndarray) -> np.ndarray:
        """The first row of each of these people, or -1."""
        order = np.argsort(self.people, kind="stable")
        rows = order[np.searchsorted(self.people, people, sorter=order).clip(max=len(order) - 1)]
        return np.where(self.people[rows] == people, rows, -1)

    def only(self, kept: np.ndarray) -> Self:
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        room = _room(len(rows), self.vectors.shape[1])
        vectors = self.vectors.take(rows, axis=0, out=room[: len(rows)], mode="clip")  # unbuffered
        return replace(self, people=self.people[rows], vectors=vectors, room=[room])

    def extended(self, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> Self:
        """With these (people, (n, d) vectors) blocks added."""
        people, parts, basis = [self.people], [self.vectors], self.basis
        compressible = self.compressible
        for owners, vectors in blocks:
            people.append(owners)
            if basis is None and compressible and sum(map(len, people)) >= COMPRESS_FROM:
                vectors, parts = np.vstack([*parts, vectors]), []
                span = _widened(np.empty((vectors.shape[1], 0), np.float32), vectors)
                compressible = span.shape[1] <= WORTH_COMPRESSING * vectors.shape[1]
                basis = span if compressible else None
            if basis is not None:
                basis = _widened(basis, vectors)
                vectors = vectors @ basis
            parts.append(vectors)
        if len(people) == 1:
            return self
        owners = np.concatenate(people)
        room = self.room.pop() if self.room and basis is self.basis else None
        if room is None or len(room) < len(owners) or parts[0] is not self.vectors:
            room = _stack(parts, _room(len(owners), parts[-1].shape[1]))
        else:
            _stack(parts[1:], room[len(self.people) :])
        return type(self)(owners, room[: len(owners)], basis, compressible, [room])


def _sketch(vectors: np.ndarray) -> np.ndarray:
    return np.rint(vectors * SKETCH_SCALE).astype(np.int8)


def _widened(basis: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    lost = vectors - vectors @ basis @ basis.T
    if (lost**2).sum(axis=1).max(initial=0) <= MAX_LOSS:
        return basis
    directions = np.linalg.eigh(lost.T.astype(np.float64) @ lost)[1]  # weakest first
    still_lost = np.cumsum((lost @ directions) ** 2, axis=1).max(axis=0)
    needed = directions[:, np.searchsorted(still_lost, MAX_LOSS / 2) :]
    return np.hstack([basis, needed.astype(np.float32)])


def _room(rows: int, width: int) -> np.ndarray:
    return np.zeros((rows + int(SPARE_ROWS * rows), width), np.float32)


def _stack(parts: Sequence[np.ndarray], room: np.ndarray) -> np.ndarray:
    """Earlier parts have nothing along directions that were added later."""
    at = 0
    for part in parts:
        room[at : at + len(part), : part.shape[1]] = part
        at += len(part)
    return room
