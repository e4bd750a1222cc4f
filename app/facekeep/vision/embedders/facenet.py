"""FaceNet: a levelled face in, a unit-length embedding out."""

import numpy as np

from facekeep.vision.runtime import Session


def to_input(face: np.ndarray) -> np.ndarray:
    """(160, 160, 3) uint8 RGB → (1, 3, 160, 160) float32, scaled as in training."""
    return (face.transpose(2, 0, 1)[None].astype(np.float32, order="C") - 127.5) / 128


class FaceNet:
    stage = "embed"

    def __init__(self, session: Session) -> None:
        self._session = session

    def embed(self, aligned: np.ndarray) -> np.ndarray:
        """(160, 160, 3) uint8 RGB → (512,) float32 of unit length."""
        return self._session.run(None, {"pixels": to_input(aligned)})[0][0]
