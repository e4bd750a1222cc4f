"""What vision reports of a photo. None of it holds the photo's pixels."""

from dataclasses import dataclass

import numpy as np

from facekeep.matching.decision import Probe
from facekeep.vision.crops import Crop
from facekeep.vision.faces import Detection
from facekeep.vision.quality import Flaw


@dataclass(frozen=True)
class Observation:
    """One face in one photo."""

    face: Detection
    flaws: tuple[Flaw, ...]
    embedding: np.ndarray | None = None  # (model.dimensions,), where it was asked for
    partial: bool = False  # see `Probe`

    @property
    def probe(self) -> Probe:
        assert self.embedding is not None
        return Probe(self.embedding, bool(self.flaws), partial=self.partial)


@dataclass(frozen=True)
class Choice:
    """Which of a photo's faces to report."""

    selector: str | None = None  # picks one, as `faces.select` does
    min_confidence: float = 0
    limit: int | None = None  # the largest so many
    whole: bool = False  # the caller has cut the photo down to one face, so look for none


@dataclass(frozen=True)
class Survey:
    width: int  # of the upright original
    height: int
    observations: list[Observation]  # largest first
    model: str  # its id
    detector: str  # its name
    finding_seconds: float
    embedding_seconds: float


@dataclass(frozen=True)
class Portrait:
    """A face to enrol."""

    observation: Observation
    crop: Crop
    digest: bytes  # tells a photo that is sent again
    other_digests: list[bytes]  # that another detector may have given this very face
