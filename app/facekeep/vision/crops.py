"""Levelled cut-outs of a face: its box, and the crop that is stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facekeep.vision.decoding import Photo, decode
from facekeep.vision.faces import Box, Detection, usual_shape

BOX_SIDE = 160
BOX_MARGINS = (1.25, 1.2)  # in widths and heights of the detector's box
CROP_SIDE = 256
CROP_SPAN = 1.9  # the crop's side, in face sizes: room for any detector to find the face again
GREY = (128, 128, 128)
PICTURE_SIDE, PICTURE_SPAN = 512, 3.5  # the same for an event's picture


@dataclass(frozen=True)
class Crop:
    """The only picture of a face that is stored."""

    pixels: np.ndarray  # (256, 256, 3) uint8 RGB
    landmarks: np.ndarray | None = None  # (5, 2), in its own pixels

    @classmethod
    def from_jpeg(cls, jpeg: bytes, landmarks: Sequence[Sequence[float]] | None = None) -> Self:
        return cls(decode(jpeg).pixels, None if landmarks is None else np.array(landmarks))

    @property
    def photo(self) -> Photo:
        return Photo(self.pixels, CROP_SIDE, CROP_SIDE)


def levelled_box(photo: Photo, face: Detection) -> np.ndarray:
    """(160, 160, 3) uint8 RGB: the box with a margin, stretched square."""
    return _cut(photo, face, BOX_MARGINS[0] * face.width, BOX_MARGINS[1] * face.height, BOX_SIDE)


def crop_of(photo: Photo, face: Detection) -> Crop:
    span = CROP_SPAN * face.size
    pixels = _cut(photo, face, span, span, CROP_SIDE)
    if face.landmarks is None:
        return Crop(pixels)
    levelled = (face.landmarks - [face.x, face.y]) @ rotation(face.roll)
    return Crop(pixels, levelled * CROP_SIDE / span + (CROP_SIDE - 1) / 2)


def snapshot(photo: Photo, face: Detection) -> bytes:
    """A crop as a JPEG, but never enlarged, or a small face would pass for a good one."""
    span = CROP_SPAN * face.size
    return to_jpeg(_cut(photo, face, span, span, min(CROP_SIDE, round(span))))


def surroundings(photo: Photo, face: Detection, every: Sequence[Detection]) -> bytes:
    """A JPEG for a person to look at: head and shoulders, the right way up.

    The others among `every` face are blotted out, since this picture will not go with them.
    """
    rows, columns, _ = photo.pixels.shape
    span = round(PICTURE_SPAN * face.size * photo.scale)
    width, height = min(span, columns), min(span, rows)
    left = min(max(0, round(face.x * photo.scale - width / 2)), columns - width)
    top = min(max(0, round(face.y * photo.scale - height / 2)), rows - height)
    part = photo.pixels[top : top + height, left : left + width].copy()
    for box in (other.box for other in every if other is not face):
        x, y, across, down = (round(value * photo.scale) for value in vars(box).values())
        cv2.rectangle(part, (x - left, y - top), (x + across - left, y + down - top), GREY, -1)
    x, y, across, down = (round(value * photo.scale) for value in vars(face.box).values())
    own = photo.pixels[y : y + down, x : x + across]  # another's box may overlap it
    part[y - top : y - top + len(own), x - left : x - left + own.shape[1]] = own
    if (scale := PICTURE_SIDE / max(width, height)) < 1:
        part = cv2.resize(part, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return to_jpeg(np.ascontiguousarray(np.rot90(part, round(face.roll / (math.pi / 2)))), 85)


def own_face(crop: Crop, found: Sequence[Detection]) -> Detection:
    """Of the faces found in a crop, the one that it was cut for; or else where that should lie."""
    middle, size = CROP_SIDE / 2, CROP_SIDE / CROP_SPAN
    for face in found:
        if math.hypot(face.x - middle, face.y - middle) < size / 3:
            return face
    width, height = usual_shape(size)
    box = Box(round(middle - width / 2), round(middle - height / 2), round(width), round(height))
    return Detection(middle, middle, width, height, 1.0, box, landmarks=crop.landmarks)


def filling(photo: Photo) -> Detection:
    """The face whose `levelled_box` is the whole photo."""
    width, height = photo.width, photo.height
    inner = width / BOX_MARGINS[0], height / BOX_MARGINS[1]
    return Detection(width / 2, height / 2, *inner, 1.0, Box(0, 0, width, height))


def to_jpeg(pixels: np.ndarray, quality: int = 92) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def rotation(radians: float) -> np.ndarray:
    """Clockwise on a screen, for column vectors."""
    cos, sin = math.cos(radians), math.sin(radians)
    return np.array([[cos, -sin], [sin, cos]])


def _cut(photo: Photo, face: Detection, width: float, height: float, side: int) -> np.ndarray:
    return resample(photo, np.array([face.x, face.y]), rotation(face.roll) * [width, height], side)


def resample(
    photo: Photo,
    centre: np.ndarray,
    edges: np.ndarray,
    side: int,
    beyond: int | None = None,
    *,
    rough: bool = False,
) -> np.ndarray:
    """A parallelogram of the photo as (side, side, 3). The columns of `edges` are its two sides.

    `beyond` is the grey level outside the photo; by default its outermost pixels carry on.
    `rough` samples a halved copy of the photo. That is quicker, and good enough for a detector.
    """
    # Warping samples without averaging, so a large face is warped large and then shrunk.
    longest = math.sqrt((edges**2).sum(axis=0).max())
    shrinking = longest * photo.scale / side
    centre, edges = centre * photo.scale, edges * photo.scale
    while rough and shrinking >= 2 and min(photo.pixels.shape[:2]) >= 2:
        photo, centre, edges, shrinking = photo.halved, centre / 2 - 0.25, edges / 2, shrinking / 2
    large = side * (1 if rough else min(6, max(1, round(shrinking))))
    axes = edges / large
    origin = centre - axes.sum(axis=1) * (large - 1) / 2
    cut = cv2.warpAffine(
        photo.pixels,
        np.column_stack([axes, origin]),
        (large, large),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT,
        borderValue=(beyond or 0,) * 3,
    )
    return cut if large == side else cv2.resize(cut, (side, side), interpolation=cv2.INTER_AREA)
