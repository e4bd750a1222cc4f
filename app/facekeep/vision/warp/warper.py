"""A stored crop → Viola-Jones box → dlib's 68 landmarks → mesh warp."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facekeep.vision.crops import CROP_SIDE
from facekeep.vision.detectors.viola_jones import ViolaJones
from facekeep.vision.warp.mesh import Mesh

SEARCH_SIDE = 96
USUAL_BOX = np.array([53, 55, 203, 205])  # where Viola-Jones finds the face in most crops
TO_DLIB_BOX = np.array([5, 18, -5, 8])  # dlib learnt from boxes that sit lower and tighter
FLIPPED = [
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1),
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
]  # fmt: skip


@dataclass(frozen=True)
class Fit:
    landmarks: np.ndarray  # (68, 2), in pixels of the crop
    warp: np.ndarray  # mesh.WARP_SHAPE uint8


class Warper:
    stage, at_once = "align", 1

    def __init__(self, landmark_model: Path) -> None:
        import dlib

        self._predict, self._rectangle = dlib.shape_predictor(str(landmark_model)), dlib.rectangle
        self._viola_jones, self.mesh = ViolaJones(), Mesh()

    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        """Each crop's pixels → its warp's grey levels, in one row."""
        return np.array([self.fit(crop).warp.ravel() for crop in faces])

    def fit(self, crop: np.ndarray) -> Fit:
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        box = self._box(grey)
        # The regression trees are noisy: the mean of four fits names 3 in 100 more.
        fits = [fit for b in (box, box + TO_DLIB_BOX) for fit in self._fit_both_ways(grey, b)]
        landmarks = np.mean(fits, axis=0)
        return Fit(landmarks, self.mesh.warp(cv2.GaussianBlur(grey, (0, 0), 0.5), landmarks))

    def _box(self, grey: np.ndarray) -> np.ndarray:
        small = cv2.resize(grey, (SEARCH_SIDE, SEARCH_SIDE), interpolation=cv2.INTER_AREA)
        boxes = self._viola_jones.boxes(small, 42, neighbours=2) * CROP_SIDE / SEARCH_SIDE
        return min(boxes, key=lambda box: abs(box - USUAL_BOX).sum(), default=USUAL_BOX)

    def _fit_both_ways(self, grey: np.ndarray, box: np.ndarray) -> list[np.ndarray]:
        last = CROP_SIDE - 1
        flipped_box = np.array([last - box[2], box[1], last - box[0], box[3]])
        flipped = self._fit(cv2.flip(grey, 1), flipped_box)[FLIPPED]
        return [self._fit(grey, box), flipped * [-1, 1] + [last, 0]]

    def _fit(self, grey: np.ndarray, box: np.ndarray) -> np.ndarray:
        shape = self._predict(grey, self._rectangle(*map(int, box)))
        return np.array([(point.x, point.y) for point in shape.parts()], float)
