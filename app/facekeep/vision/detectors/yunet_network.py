"""YuNet (Wu, Peng and Yu, 2023): one pass gives each face's box, score and five landmarks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Self

import cv2
import numpy as np

from facekeep.vision.runtime import Session

STRIDES = (8, 16, 32)
# A larger picture is scanned in tiles, since the runtime never gives back a large pass's memory.
TILE, OVERLAP = 1088, 96
GRAIN = STRIDES[-1]  # a picture's sides must be multiples of this


@dataclass(frozen=True)
class Hits:
    """One for each cell that sees a face, so a face has several. In pixels of their picture."""

    pictures: np.ndarray  # (n,): which one each is in
    scores: np.ndarray  # (n,)
    centres: np.ndarray  # (n, 2) x, y
    sizes: np.ndarray  # (n, 2) width, height
    landmarks: np.ndarray  # (n, 5, 2): the eyes, nose and mouth corners, left one first

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def moved(self, x: int, y: int) -> Self:
        corner = np.array([x, y])
        return replace(self, centres=self.centres + corner, landmarks=self.landmarks + corner)

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(*(values[kept] for values in vars(self).values()))


class YuNet:
    def __init__(self, session: Session) -> None:
        self._session = session

    def scan(self, picture: np.ndarray, least_score: float) -> Hits:
        """As `run`, on one picture of any size. Tiles may cut a face of over OVERLAP."""
        tiles = product(*map(_tiles, picture.shape[:2]))
        return Hits.joined(
            self.run([picture[rows, columns]], least_score).moved(columns.start, rows.start)
            for rows, columns in tiles
        )

    def run(self, pictures: list[np.ndarray], least_score: float) -> Hits:
        """On upright faces in (rows, columns, 3) uint8 RGB pictures of one size."""
        planes = _planes(pictures)
        [output] = self._session.run(None, {"pixels": planes})  # (pictures, cells, 16)
        # A score is the geometric mean of two probabilities, so neither is under its square.
        least_logit = math.log(least_score**2 / (1 - least_score**2))
        pictures_at, cells_at = np.nonzero(output[..., 1] >= least_logit)
        rows_found = output[pictures_at, cells_at]
        scores = (1 + np.exp(-rows_found[:, :2].clip(-30))).prod(axis=1) ** -0.5
        kept = scores >= least_score
        rows_found, cells_at = rows_found[kept], cells_at[kept]
        cells, strides = (part[cells_at] for part in _grid(*planes.shape[2:]))
        return Hits(
            pictures_at[kept],
            scores[kept],
            (cells + rows_found[:, 2:4]) * strides,
            np.exp(rows_found[:, 4:6]) * strides,
            (cells[:, None] + rows_found[:, 6:].reshape(-1, 5, 2)) * strides[:, None],
        )


def _planes(pictures: list[np.ndarray]) -> np.ndarray:
    """(pictures, 3, rows, columns) float32 BGR, padded with black."""
    rows, columns = pictures[0].shape[:2]
    shape = (len(pictures), 3, rows + -rows % GRAIN, columns + -columns % GRAIN)
    planes = np.empty(shape, np.float32)
    planes[:, :, rows:] = planes[:, :, :, columns:] = 0
    for own, picture in zip(planes, pictures, strict=True):
        for plane, colour in zip(own[::-1], cv2.split(picture), strict=True):
            plane[:rows, :columns] = colour
    return planes


def _tiles(length: int) -> list[slice]:
    count = max(1, math.ceil((length - OVERLAP) / (TILE - OVERLAP)))
    step = math.ceil((length - OVERLAP) / count)
    return [slice(tile * step, (tile + 1) * step + OVERLAP) for tile in range(count)]


@lru_cache(maxsize=16)
def _grid(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's (column, row), and its stride, in the order of the network's outputs."""
    levels = [np.indices((rows // s, columns // s))[::-1].reshape(2, -1).T for s in STRIDES]
    strides = np.repeat(STRIDES, [len(level) for level in levels])
    return np.vstack(levels).astype(np.float32), strides[:, None].astype(np.float32)
