"""A look is one face in one of many frames or photos. Several of one face pool into one probe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from facekeep.matching import scores
from facekeep.matching.decision import Probe
from facekeep.vision import crops, quality
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Box
from facekeep.vision.observations import Observation
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.quality import Flaw

POOLED = 5  # looks; more would let in worse ones, and add little
AMPLE = 112  # pixels: no embedder sees more of a face


@dataclass(frozen=True, eq=False)
class Look:
    image: int  # the frame's or the photo's number
    at: float  # seconds; where there is no clock, the same number
    box: Box
    flaws: tuple[Flaw, ...]
    clarity: float  # from 0 to 1. It ranks looks, and knows nothing of whom they resemble.
    embedding: np.ndarray  # (dimensions,)
    warp: np.ndarray | None = None  # where the rsc backend is to decide
    crop: bytes | None = None  # a JPEG, where it was asked for
    partial: bool = False


@dataclass(frozen=True)
class Looker:
    pipeline: Pipeline  # whose embeddings tell faces apart
    warper: Pipeline | None = None
    crops: bool = False

    def at(self, source: bytes | Photo, image: int, at: float) -> list[Look]:
        photo, observations = self.pipeline.observe_with_pixels(source)
        return [self._look(photo, seen, image, at) for seen in observations]

    def _look(self, photo: Photo, seen: Observation, image: int, at: float) -> Look:
        face = seen.face
        frontal = 1 / (1 + quality.turn(face))
        return Look(
            image,
            at,
            face.box,
            seen.flaws,
            face.confidence * frontal * min(1, face.size / AMPLE),
            seen.probe.embedding,
            self.warper.embed_face(photo, face) if self.warper else None,
            crops.snapshot(photo, face) if self.crops else None,
            seen.partial,
        )


def rank(look: Look) -> tuple[int, float]:
    """Sorts the best first."""
    return len(look.flaws), -look.clarity


def best(looks: Iterable[Look]) -> list[Look]:
    """Those that are pooled. None counts beside one with fewer flaws."""
    first = sorted(looks, key=rank)[:POOLED]
    return [look for look in first if len(look.flaws) == len(first[0].flaws)]


def probe(looks: Sequence[Look], tries: int = 1) -> Probe:
    """From what `best` gives. Warps cannot be averaged, so the best stands for them all."""
    first, partial = looks[0], all(one.partial for one in looks)
    pooled = scores.pooled(np.array([one.embedding for one in looks]))
    return Probe(pooled if first.warp is None else first.warp, bool(first.flaws), tries, partial)
