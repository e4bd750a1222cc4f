"""Every face in 8 bits, to rule out those that a new face cannot matter to.

The rounding error has a proven bound, so no face is ruled out wrongly. Each h is still computed
from the stored embeddings, among the faces that are left.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import simsimd

from facekeep.matching.adaptive import NO_RIVAL

BLOCK_ROWS = 16_384  # a change copies one block
SLACK = 1e-4  # for float32's own rounding


@dataclass(frozen=True)
class Faces:
    ids: np.ndarray  # (n, 16) uint8
    embeddings: np.ndarray  # (n, d) float32 of unit length
    thresholds: np.ndarray  # (n,): NO_RIVAL where there is none


@dataclass(frozen=True)
class _Block:
    ids: np.ndarray
    thresholds: np.ndarray  # as they were. Enrolments may since have raised them.
    codes: np.ndarray  # (n, d) int8
    steps: np.ndarray  # (n,): what 1 stands for in a code
    errors: np.ndarray  # (n,): the length of what rounding took away

    @classmethod
    def of(cls, faces: Faces) -> Self:
        return cls(faces.ids, faces.thresholds.astype(np.float32), *_rounded(faces.embeddings))

    def only(self, kept: np.ndarray) -> Self:
        return self if kept.all() else type(self)(*(part[kept] for part in vars(self).values()))

    def joined(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


@dataclass(frozen=True, eq=False)
class Rivals:
    """Immutable. It must be told of every face whose h may have fallen."""

    people: np.ndarray  # (n,) int64: of the blocks' faces, in order
    blocks: tuple[_Block, ...] = ()

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.int64))

    def shortlist(self, embedding: np.ndarray, person: int) -> np.ndarray:
        """The ids of the faces that may set this one's h, and of those whose h it may raise."""
        codes, [step], [error] = _rounded(embedding[None])
        found, least_h = [], NO_RIVAL
        for block, others in zip(self.blocks, self._by_block(self.people != person), strict=True):
            dots = np.asarray(simsimd.cdist(codes, block.codes, "dot", out_dtype="float32"))[0]
            rough = dots * block.steps * step
            # By Cauchy–Schwarz, for x̂ = x − e and ŷ = y − f: |x·y − x̂·ŷ| ≤ |e| + |f| + |e||f|.
            bound = block.errors * (1 + error) + (error + SLACK)
            least_h = max(least_h, (rough - bound).max(where=others, initial=NO_RIVAL))
            most = rough + bound
            rows = np.flatnonzero(others & (most >= np.minimum(least_h, block.thresholds)))
            found.append((block.ids[rows], most[rows], block.thresholds[rows]))
        if not found:
            return np.empty((0, 16), np.uint8)
        ids, most, thresholds = map(np.concatenate, zip(*found, strict=True))
        return ids[most >= np.minimum(least_h, thresholds)]

    def only(self, kept: np.ndarray) -> Self:
        if kept.all():
            return self
        pairs = zip(self.blocks, self._by_block(kept), strict=True)
        blocks = tuple(block.only(own) for block, own in pairs if own.any())
        return replace(self, people=self.people[kept], blocks=blocks)

    def extended(self, more: Iterable[tuple[np.ndarray, Faces]]) -> Self:
        people, blocks = [self.people], list(self.blocks)
        for owners, faces in more:
            people.append(owners)
            fits = blocks and len(blocks[-1].ids) + len(owners) <= BLOCK_ROWS
            blocks.append(blocks.pop().joined(_Block.of(faces)) if fits else _Block.of(faces))
        return type(self)(np.concatenate(people), tuple(blocks))

    def _by_block(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.cumsum([len(block.ids) for block in self.blocks], dtype=int))[
            :-1
        ]


def _rounded(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    steps = abs(vectors).max(axis=1, keepdims=True) / 127
    codes = np.rint(vectors / steps)
    return codes.astype(np.int8), steps[:, 0], np.linalg.norm(vectors - codes * steps, axis=1)
