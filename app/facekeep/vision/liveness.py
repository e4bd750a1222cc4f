"""Looks for paper and screens around a face, with a blend of three small networks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facekeep.matching.liveness import Liveness
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection
from facekeep.vision.runtime import Session

Judge = Callable[[Photo, Detection], Liveness]
# Past either limit, about one live face in ten fails, of those in NUAA shrunk or cropped so far.
SMALLEST_FACE = 50  # pixels
LEAST_ROOM = 1.6  # face sizes, across the photo's shorter side


@dataclass(frozen=True)
class Recipe:
    """How one network wants a face, and how much it counts."""

    cut: Callable[[np.ndarray, Detection, float], np.ndarray]  # gives (side, side, 3) float32
    live_class: int
    share: float


def wide_view(span: float, pixels: np.ndarray, face: Detection, scale: float) -> np.ndarray:
    """For a MiniFASNet: so many face sizes, shrunk and shifted to stay inside. BGR, 0 to 255."""
    rows, columns, _ = pixels.shape
    side = min(round(span * face.size * scale), rows, columns)
    left = min(max(0, round(face.x * scale - side / 2)), columns - side)
    top = min(max(0, round(face.y * scale - side / 2)), rows - side)
    # Without averaging, as in its training.
    view = cv2.resize(pixels[top : top + side, left : left + side], (80, 80))
    return view[..., ::-1].astype(np.float32)


def close_view(pixels: np.ndarray, face: Detection, scale: float) -> np.ndarray:
    """1.5 times the box's longer side, reflected past the frame. RGB, 0 to 1."""
    side = round(1.5 * max(face.width, face.height) * scale)
    shift = [[1, 0, round(side / 2 - face.x * scale)], [0, 1, round(side / 2 - face.y * scale)]]
    square = cv2.warpAffine(
        pixels, np.array(shift, float), (side, side), borderMode=cv2.BORDER_REFLECT_101
    )
    resampling = cv2.INTER_AREA if side > 128 else cv2.INTER_LANCZOS4
    return cv2.resize(square, (128, 128), interpolation=resampling).astype(np.float32) / 255


@dataclass(frozen=True)
class Blend:
    networks: Sequence[tuple[Session, Recipe]]

    def judge(self, photo: Photo, face: Detection) -> Liveness:
        """A small face shows no texture, and a tight crop shows no edge of paper or screen."""
        room = min(photo.width, photo.height) / face.size
        if face.size * photo.scale < SMALLEST_FACE or room < LEAST_ROOM:
            return Liveness()
        return Liveness(self.score(photo, face))

    def score(self, photo: Photo, face: Detection) -> float:
        total, turns = 0.0, round(face.roll / (math.pi / 2))
        for session, recipe in self.networks:
            view = np.rot90(recipe.cut(photo.pixels, face, photo.scale), turns)
            [[logits]] = session.run(None, {"input": view.transpose(2, 0, 1)[None].copy()})
            odds = np.exp(logits - logits.max())
            total += recipe.share * float(odds[recipe.live_class] / odds.sum())
        return total
