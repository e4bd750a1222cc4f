"""Small array helpers."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales the last axis to unit length; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def top(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `count` largest, best first."""
    count = min(count, values.shape[1])
    rows = np.arange(len(values))[:, None]
    columns = values.argpartition(-count, axis=1)[:, -count:]
    columns = columns[rows, (-values[rows, columns]).argsort(axis=1, kind="stable")]
    return columns, values[rows, columns]
