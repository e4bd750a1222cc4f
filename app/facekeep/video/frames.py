"""Frames as the rest of Facekeep sees them. FFmpeg, with its 16 MB, is loaded by the first clip."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from facekeep.vision.changes import Change
from facekeep.vision.decoding import Photo

if TYPE_CHECKING:
    from facekeep.video.clips import Clip

MOST_STRETCH = 4  # of a picture whose pixels are not square
TURNED_EVERY = 4  # one frame in so many is also searched sideways, which costs as much as the rest


@dataclass(frozen=True)
class Shape:
    """What the operator knows of a picture, and its stream does not say."""

    aspect_ratio: float | None = None  # width over height, before it is turned
    rotation: int = 0  # degrees clockwise


def photo_of(pixels: np.ndarray, number: int, change: Change | None = None) -> Photo:
    return Photo(pixels, pixels.shape[1], pixels.shape[0], number % TURNED_EVERY > 0, change)


def open_clip(file: BinaryIO) -> "Clip":
    from facekeep.video.clips import Clip

    return Clip(file)
