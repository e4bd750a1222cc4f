"""What vision reports of a photo. None of it holds the whole photo."""

from dataclasses import dataclass, field

import numpy as np

from facekeep.matching.decision import Probe
from facekeep.matching.liveness import Liveness
from facekeep.vision.crops import Crop
from facekeep.vision.faces import Box, Detection
from facekeep.vision.liveness import Judge
from facekeep.vision.quality import Flaw


@dataclass(frozen=True, eq=False)
class Observation:
    """One face in one photo or frame."""

    face: Detection
    flaws: tuple[Flaw, ...]
    # (model.dimensions,); empty where it was not asked for
    embedding: np.ndarray = field(default_factory=lambda: np.empty(0))
    partial: bool = False  # see `Probe`
    quality: float = 1  # likewise
    liveness: Liveness | None = None  # likewise
    clarity: float = 1  # from 0 to 1. It ranks views, and knows nothing of whom they resemble.
    image: int = 0  # the number of the frame or photo, among several
    at: float = 0  # seconds; where there is no clock, the same number
    warp: np.ndarray | None = None  # for frames that the rsc backend is to decide
    crop: bytes | None = None  # a JPEG, where it was asked for
    picture: bytes | None = None  # likewise, with its surroundings

    @property
    def box(self) -> Box:
        return self.face.box

    @property
    def probe(self) -> Probe:
        return Probe(
            self.embedding,
            bool(self.flaws),
            partial=self.partial,
            quality=self.quality,
            liveness=self.liveness,
        )


@dataclass(frozen=True)
class Choice:
    """Which of a photo's faces to report."""

    selector: str | None = None  # picks one, as `faces.select` does
    min_confidence: float = 0
    limit: int | None = None  # the largest so many
    whole: bool = False  # the caller has cut the photo down to one face, so look for none
    judge: Judge | None = None  # of their liveness


@dataclass(frozen=True)
class Analysis:
    width: int  # of the upright original
    height: int
    observations: list[Observation]  # largest first
    model: str  # its id
    detector: str  # its name
    finding_seconds: float
    embedding_seconds: float


@dataclass(frozen=True)
class FaceToEnrol:
    """A face to enrol."""

    observation: Observation
    crop: Crop
    digest: bytes  # tells a photo that is sent again
    other_digests: list[bytes]  # that another detector may have given this very face
