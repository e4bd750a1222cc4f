"""An embedder that is one ONNX graph: aligned faces in, their raw outputs out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facekeep.vision.embedders.batching import Batcher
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
    """On a CPU `at_once` is 1. A batch is no quicker there, and int8's range would span it."""

    stage = "embed"

    def __init__(self, session: Session, scaling: Scaling, at_once: int = 1) -> None:
        self._session, self._scaling, self.at_once = session, scaling, at_once
        self._run = Batcher(self._outputs, at_once) if at_once > 1 else self._outputs

    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        inputs = [self._scaling(face) for face in faces]
        starts = range(0, len(inputs), self.at_once)
        return np.array([row for at in starts for row in self._run(inputs[at : at + self.at_once])])

    def _outputs(self, inputs: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        return list(self._session.run(None, {"pixels": np.concatenate(inputs)})[0])
