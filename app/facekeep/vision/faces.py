"""A found face, and the choice of one among several."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from facekeep.errors import Advice, InvalidInputError, NoFaceError, SeveralFacesError
from facekeep.vision.decoding import Photo
from facekeep.vision.inputs import SELECTOR

NO_FACE = "No face was found in the photo. Send one that shows a face clearly."
COMPARABLE = 0.6  # of the largest face's size
NARROWING = 0.87  # a face's width over its size: the median of MTCNN's boxes on LFW


@dataclass(frozen=True)
class Box:
    """In pixels of the upright original photo."""

    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def size(self) -> float:
        return math.sqrt(max(1, self.width * self.height))

    def distance(self, other: "Box") -> float:
        """Between their centres, in the smaller one's sizes. Growing counts as moving an edge."""
        growth = abs(self.size - other.size) / 2
        return (math.dist(self.centre, other.centre) + growth) / min(self.size, other.size)


@dataclass(frozen=True)
class Detection:
    """All in pixels of the upright original photo."""

    x: float  # the centre
    y: float
    width: float  # along the face's own axes, whichever way up it is
    height: float
    confidence: float
    box: Box
    roll: float = 0  # radians, clockwise
    landmarks: np.ndarray | None = None  # (5, 2): the eyes, nose and mouth corners

    @classmethod
    def upright(cls, box: Box) -> Self:
        return cls(*box.centre, box.width, box.height, 1.0, box)

    @property
    def size(self) -> float:
        return math.sqrt(self.width * self.height)


def usual_shape(size: float) -> tuple[float, float]:
    """The width and height of a typical face."""
    return size * NARROWING, size / NARROWING


def box_within(width: int, height: int, edges: np.ndarray) -> Box:
    """`edges` are left, top, right and bottom."""
    left, top, right, bottom = edges.round().clip(0, [width, height] * 2).astype(int)
    return Box(int(left), int(top), int(right - left), int(bottom - top))


def smallest_face(photo: Photo, usual: int = 40, across: int = 64) -> float:
    """In original pixels: `usual`, but less in a thumbnail, and no more than `across` to a side."""
    short, long = sorted((photo.width, photo.height))
    return max(12, min(usual, short / 4), long / across)


def select(
    faces: Sequence[Detection], photo: Photo, selector: str | None, credible_from: float
) -> Detection:
    """The face that `selector` means; without one, the only prominent face."""
    if not faces:
        raise NoFaceError(NO_FACE)
    if selector not in (None, "largest", "center"):
        return _at(faces, str(selector))
    credible = [face for face in faces if face.confidence >= credible_from] or faces
    if selector == "center":
        return min(
            credible, key=lambda f: math.dist((f.x, f.y), (photo.width / 2, photo.height / 2))
        )
    prominent = [face for face in credible if face.size >= COMPARABLE * credible[0].size]
    if selector is None and len(prominent) > 1:
        raise SeveralFacesError(
            f"The photo shows {len(prominent)} faces of similar size.",
            Advice.PICK_FACE,
            boxes=[vars(face.box) for face in prominent],
        )
    return prominent[0]


def _at(faces: Sequence[Detection], selector: str) -> Detection:
    if not re.fullmatch(SELECTOR, selector):
        raise InvalidInputError("`face` must be largest, center, or a point such as 120,80.")
    x, y = map(float, selector.split(","))
    under = [
        f for f in faces if 0 <= x - f.box.x <= f.box.width and 0 <= y - f.box.y <= f.box.height
    ]
    if not under:
        raise NoFaceError(
            f"There is no face at {selector}.",
            Advice.PICK_BOX,
            boxes=[vars(face.box) for face in faces],
        )
    return min(under, key=lambda face: math.dist((face.x, face.y), (x, y)))
