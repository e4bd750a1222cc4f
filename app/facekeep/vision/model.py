"""A model: all that turns a photo into an embedding, and every limit that depends on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from facekeep.matching.calibration import Prior
from facekeep.matching.limits import Limits
from facekeep.vision.crops import Crop
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection
from facekeep.vision.quality import QualityLimits
from facekeep.vision.runtime import Part


class Detector(Protocol):
    def detect(self, photo: Photo) -> list[Detection]:
        """Largest first."""


class Alignment(Protocol):
    def cut(self, photo: Photo, face: Detection) -> np.ndarray:
        """The embedder's input: (side, side, 3) uint8 RGB."""

    def cut_stored(self, crop: Crop) -> np.ndarray | None:
        """The same from a stored crop; None if the detector must first find the face again."""


class Embedder(Protocol):
    stage: str  # what the metrics call its time
    at_once: int  # faces that it does sooner together than one by one

    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        """Of any number of aligned faces: (faces, dimensions). None affects another's row."""


@dataclass(frozen=True, eq=False)
class Model:
    """Making one loads no weights: a `Pipeline` does that."""

    id: str  # names the weights; embeddings compare only within one id
    detector: Part[Detector]
    alignment: Alignment
    embedder: Part[Embedder]
    dimensions: int
    prior: Prior
    quality: QualityLimits


@dataclass(frozen=True, eq=False)
class EmbeddingModel(Model):
    """Its embeddings are float32 of unit length, and are compared by their dot product."""

    limits: Limits
    # The raw output is shorter for a turned or covered face. From this length on, a view counts as
    # good. None where the network scales its own output, or has not been measured.
    good_length: float | None = None
