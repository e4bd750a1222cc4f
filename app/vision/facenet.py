"""FaceNet: a levelled face in, a unit-length embedding out."""

import numpy as np

from app.vision.sessions import Session

INPUT_SIDE = 160


def to_input(face: np.ndarray) -> np.ndarray:
    """(160, 160, 3) uint8 RGB → (1, 3, 160, 160) float32, scaled as in training."""
    return (face.transpose(2, 0, 1)[None].astype(np.float32, order="C") - 127.5) / 128


class FaceNet:
    def __init__(self, session: Session) -> None:
        self._session = session

    def embed(self, face: np.ndarray) -> np.ndarray:
        """(160, 160, 3) uint8 RGB → (512,) float32 of unit length."""
        return self._session.run(None, {"pixels": to_input(face)})[0][0]
