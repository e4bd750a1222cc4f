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


class WholeCrop:
    """The crop itself, for an embedder that fits its own landmarks."""

    def cut(self, photo: Photo, face: Detection) -> np.ndarray:
        return crops.crop_of(photo, face).pixels

    def cut_stored(self, crop: Crop) -> np.ndarray:
        return crop.pixels
