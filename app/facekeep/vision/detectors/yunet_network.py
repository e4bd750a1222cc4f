"""YuNet (Wu, Peng and Yu, 2023): one pass gives each face's box, score and five landmarks."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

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


class YuNet:
    def __init__(self, session: Session) -> None:
        self._session = session

    def scan(self, picture: np.ndarray, least_score: float) -> Hits:
        """As `run`, on one picture of any size. Tiles may cut a face of over OVERLAP."""
        found = []
        for rows, columns in product(*map(_tiles, picture.shape[:2])):
            hits, corner = (
                self.run([picture[rows, columns]], least_score),
                [columns.start, rows.start],
            )
            centres, landmarks = hits.centres + corner, hits.landmarks + corner
            found.append((hits.pictures, hits.scores, centres, hits.sizes, landmarks))
        return Hits(*map(np.concatenate, zip(*found, strict=True)))

    def run(self, pictures: list[np.ndarray], least_score: float) -> Hits:
        """On upright faces in (rows, columns, 3) uint8 RGB pictures of one size."""
        rows, columns = pictures[0].shape[:2]
        shape = (len(pictures), 3, rows + -rows % GRAIN, columns + -columns % GRAIN)
        planes = np.zeros(shape, np.float32)
        for at, picture in enumerate(pictures):
            planes[at, ::-1, :rows, :columns] = picture.transpose(2, 0, 1)  # it takes BGR
        [output] = self._session.run(None, {"pixels": planes})  # (pictures, cells, 16)
        pictures_at, cells_at = np.nonzero(output[..., 0] * output[..., 1] >= least_score**2)
        rows_found = output[pictures_at, cells_at]
        cells, strides = (part[cells_at] for part in _grid(*planes.shape[2:]))
        return Hits(
            pictures_at,
            np.sqrt(rows_found[:, 0] * rows_found[:, 1]),
            (cells + rows_found[:, 2:4]) * strides,
            np.exp(rows_found[:, 4:6]) * strides,
            (cells[:, None] + rows_found[:, 6:].reshape(-1, 5, 2)) * strides[:, None],
        )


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
