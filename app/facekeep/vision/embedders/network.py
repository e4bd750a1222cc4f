"""An embedder that is one ONNX graph: an aligned face in, its raw output out."""

from dataclasses import dataclass

import numpy as np

from facekeep.vision.runtime import Session


@dataclass(frozen=True)
class Scaling:
    """How a network's training brought grey levels to its input."""

    centre: float
    span: float

    def __call__(self, face: np.ndarray) -> np.ndarray:
        """(side, side, 3) uint8 RGB → (1, 3, side, side) float32."""
        planes = face.transpose(2, 0, 1)[None].astype(np.float32, order="C")
        return (planes - self.centre) / self.span


class NetworkEmbedder:
    stage = "embed"

    def __init__(self, session: Session, scaling: Scaling) -> None:
        self._session, self._scaling = session, scaling

    def embed(self, aligned: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"pixels": self._scaling(aligned)})[0][0]
