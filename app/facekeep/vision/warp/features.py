"""A warped face → the vector that RSC codes."""

import cv2
import numpy as np

from facekeep.matching.arrays import unit

PAPER_WINDOW = np.s_[16:76, 12:72]  # halved: eyes 18 px apart on row 6, chin near row 37
EDGE_WINDOW = np.s_[10:86, 8:76]
EDGE_SHAPE = (6, 15, 13)  # directions, rows, columns
EDGE_DIMENSIONS = int(np.prod(EDGE_SHAPE))


def paper_crop(warp: np.ndarray) -> np.ndarray:
    """(30, 30) float32 grey levels."""
    return cv2.resize(warp[PAPER_WINDOW].astype(np.float32), (30, 30), interpolation=cv2.INTER_AREA)


def pixels(warp: np.ndarray) -> np.ndarray:
    """The paper's vector: (900,) of unit length."""
    return unit(paper_crop(warp).ravel())


def edges(warp: np.ndarray) -> np.ndarray:
    """The service's vector: local edge strength in six directions, which lighting barely moves."""
    directions, rows, columns = EDGE_SHAPE
    down, across = np.gradient(_blur(np.log(warp.astype(np.float32) + 10), 0.8))
    contrast = np.sqrt(_blur(across**2 + down**2, 4)) + 0.02
    angles = np.arange(directions, dtype=np.float32) * np.float32(2 * np.pi / directions)
    maps = [np.maximum(across * np.cos(a) + down * np.sin(a), 0) / contrast for a in angles]
    pooled = [
        cv2.resize(_blur(one, 1.5)[EDGE_WINDOW], (columns, rows), interpolation=cv2.INTER_AREA)
        for one in maps
    ]
    return unit(np.sqrt(pooled).ravel())


def with_flips(vectors: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `edges` of each face followed by those of the face flipped, and the people of both."""
    both = np.stack([vectors, flipped_edges(vectors)], axis=1)
    return both.reshape(-1, vectors.shape[1]), np.repeat(people, 2)


def flipped_edges(vectors: np.ndarray) -> np.ndarray:
    """The `edges` of (n, EDGE_DIMENSIONS) faces, flipped left to right."""
    directions = EDGE_SHAPE[0]
    opposite = (directions // 2 - np.arange(directions)) % directions
    return vectors.reshape(-1, *EDGE_SHAPE)[:, opposite, :, ::-1].reshape(vectors.shape)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)
