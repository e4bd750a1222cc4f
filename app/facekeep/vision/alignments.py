"""The ways in which embedders want a face cut out."""

import numpy as np

from facekeep.vision import crops
from facekeep.vision.crops import Crop
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection


class LevelledBox:
    """The detector's box with a margin, levelled and stretched square."""

    def cut(self, photo: Photo, face: Detection) -> np.ndarray:
        return crops.levelled_box(photo, face)

    def cut_stored(self, crop: Crop) -> None:
        return None


class FivePoints:
    """The similarity that best brings the eyes, nose and mouth corners to ArcFace's places."""

    SIDE = 112
    PLACES = np.array(
        [
            (38.2946, 51.6963),
            (73.5318, 51.5014),
            (56.0252, 71.7366),
            (41.5493, 92.3655),
            (70.7299, 92.2041),
        ]
    )
    # Where they lie in a face whose detector gives none: the median over LFW, in face sizes.
    USUAL = np.array([(-0.205, -0.14), (0.205, -0.14), (0, 0.09), (-0.175, 0.27), (0.175, 0.27)])

    def cut(self, photo: Photo, face: Detection) -> np.ndarray:
        landmarks = face.landmarks
        if landmarks is None:
            landmarks = face.size * self.USUAL @ crops.rotation(face.roll).T + [face.x, face.y]
        return self._aligned(photo, landmarks)

    def cut_stored(self, crop: Crop) -> np.ndarray | None:
        return None if crop.landmarks is None else self._aligned(crop.photo, crop.landmarks)

    def _aligned(self, photo: Photo, landmarks: np.ndarray) -> np.ndarray:
        # As complex numbers, a similarity is place = factor · point + shift.
        points, places = landmarks @ [1, 1j], self.PLACES @ [1, 1j]
        spread = points - points.mean()
        factor = np.vdot(spread, places) / np.vdot(spread, spread)
        middle = (self.SIDE - 1) / 2 * (1 + 1j)
        centre, edge = points.mean() + (middle - places.mean()) / factor, self.SIDE / factor
        edges = np.array([[edge.real, -edge.imag], [edge.imag, edge.real]])
        centre = np.array([centre.real, centre.imag])
        # Black beyond the photo, as in these models' training.
        return crops.resample(photo, centre, edges, self.SIDE, beyond=0)


class WholeCrop:
    """The crop itself, for an embedder that fits its own landmarks."""

    def cut(self, photo: Photo, face: Detection) -> np.ndarray:
        return crops.crop_of(photo, face).pixels

    def cut_stored(self, crop: Crop) -> np.ndarray:
        return crop.pixels
