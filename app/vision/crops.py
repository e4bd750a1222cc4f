"""Levelled cut-outs of a face: FaceNet's input, and the crop that is stored."""

import math

import cv2
import numpy as np

from app.vision.decoding import Photo
from app.vision.facenet import INPUT_SIDE
from app.vision.faces import Box, Detection

MARGINS = (1.25, 1.2)  # FaceNet's input, in widths and heights of the box
CROP_SIDE = 256
CROP_SPAN = 1.9  # the crop's side, in face sizes


def facenet_input(photo: Photo, face: Detection) -> np.ndarray:
    """(160, 160, 3) uint8 RGB: the box with a margin, stretched square as in FaceNet's training."""
    return _cut(photo, face, MARGINS[0] * face.width, MARGINS[1] * face.height, INPUT_SIDE)


def crop_of(photo: Photo, face: Detection) -> np.ndarray:
    """(256, 256, 3) uint8 RGB, with room around the face for any detector to find it again."""
    return _cut(photo, face, CROP_SPAN * face.size, CROP_SPAN * face.size, CROP_SIDE)


def nominal_face() -> Detection:
    """Where a typical face lies in a crop."""
    width, height = CROP_SIDE / CROP_SPAN * 0.87, CROP_SIDE / CROP_SPAN / 0.87
    x, y = (CROP_SIDE - width) / 2, (CROP_SIDE - height) / 2
    box = Box(round(x), round(y), round(width), round(height))
    return Detection(CROP_SIDE / 2, CROP_SIDE / 2, width, height, 1.0, box)


def filling(photo: Photo) -> Detection:
    """The face for which FaceNet's input is the whole photo."""
    width, height = photo.width, photo.height
    box = Box(0, 0, width, height)
    return Detection(width / 2, height / 2, width / MARGINS[0], height / MARGINS[1], 1.0, box)


def to_jpeg(pixels: np.ndarray, quality: int = 92) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _cut(photo: Photo, face: Detection, width: float, height: float, side: int) -> np.ndarray:
    # Warping samples without averaging, so a large face is warped large and then shrunk.
    large = side * min(6, max(1, round(max(width, height) * photo.scale / side)))
    cos, sin = math.cos(face.roll), math.sin(face.roll)
    axes = np.array([[cos, -sin], [sin, cos]]) * [width, height] * photo.scale / large
    origin = np.array([face.x, face.y]) * photo.scale - axes.sum(axis=1) * (large - 1) / 2
    cut = cv2.warpAffine(
        photo.pixels,
        np.column_stack([axes, origin]),
        (large, large),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cut if large == side else cv2.resize(cut, (side, side), interpolation=cv2.INTER_AREA)
