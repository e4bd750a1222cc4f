"""The one direction that a network gives to all small children, whoever they are.

Every comparison of two faces first shrinks it. Adults have almost none of it, so nobody needs to be
classified. Stored embeddings and h keep it.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class CommonDirection:
    vector: np.ndarray  # (dimensions,), of unit length
    share: float  # that is taken out. More stops more strangers, and costs children their names.

    def shrink(self, embeddings: np.ndarray) -> np.ndarray:
        """(…, dimensions), each at the length that it had. Apply it only once."""
        along = (embeddings @ self.vector)[..., None]
        squared = (embeddings**2).sum(axis=-1, keepdims=True)
        left = np.maximum(squared - self.share * (2 - self.share) * along**2, 1e-12)
        return (embeddings - self.share * along * self.vector) * np.sqrt(squared / left)


def learn(means: np.ndarray) -> np.ndarray:
    """The first singular vector of (children, dimensions) mean embeddings, uncentred."""
    vector = np.linalg.svd(means, full_matrices=False)[2][0]
    return vector * np.sign(means.mean(axis=0) @ vector)
