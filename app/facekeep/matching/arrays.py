"""Small array helpers."""

import numpy as np

FOLDS = 32


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales the last axis to unit length; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def top(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `count` largest, best first."""
    count = min(count, values.shape[1])
    rows = np.arange(len(values))[:, None]
    if values.shape[1] >= 8 * count * FOLDS:
        among = _promising(values, count)
        columns = among[rows, values[rows, among].argpartition(-count, axis=1)[:, -count:]]
    else:
        columns = values.argpartition(-count, axis=1)[:, -count:]
    columns = columns[rows, (-values[rows, columns]).argsort(axis=1, kind="stable")]
    return columns, values[rows, columns]


def _promising(values: np.ndarray, count: int) -> np.ndarray:
    """Columns that include each row's largest. Taking maxima is far quicker than partitioning."""
    rows, width = len(values), values.shape[1] // FOLDS
    highest = values[:, : FOLDS * width].reshape(rows, FOLDS, width).max(axis=1)
    best = highest.argpartition(-count, axis=1)[:, -count:]
    columns = (best[:, :, None] + width * np.arange(FOLDS)).reshape(rows, count * FOLDS)
    return np.hstack([columns, np.tile(np.arange(FOLDS * width, values.shape[1]), (rows, 1))])
