"""Brightens what is dim and warms what is grey, since the networks learnt from daylight photos."""

import cv2
import numpy as np

DIM = 90  # a face whose highlights stay under this grey level…
LIT = 180  # …gets this one
MAX_GAIN = 10  # beyond it there is only noise to bring out
HIGHLIGHTS = 0.95  # the quantile that counts as such
RED = 0  # the channel in which any skin is brightest
SKIN = np.diag([1.15, 0.95, 0.8])  # gains for red, green and blue
GREY_WITHIN = 4  # levels between red and blue


def brightened(picture: np.ndarray) -> np.ndarray:
    """A (rows, columns, 3) uint8 picture, with the gain that its middle asks for."""
    rows, columns = picture.shape[:2]
    middle = picture[rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4]
    step = max(1, len(middle) // 24)
    levels = middle[::step, ::step, RED].ravel()
    rank = int(HIGHLIGHTS * len(levels))
    return _lifted(picture, int(np.partition(levels, rank)[rank]))


def brightened_throughout(picture: np.ndarray) -> np.ndarray:
    """The same for a scene, if nothing in it is lit: a bright face at night must not burn out."""
    return _lifted(picture, int(picture[::4, ::4, RED].max()))


def warmed(picture: np.ndarray) -> np.ndarray:
    """Tints a grey scene, such as a night camera's, so that YuNet finds more of its small faces."""
    step = max(1, len(picture) // 24)
    sample = picture[::step, ::step].astype(np.int16)
    coloured = (abs(sample[..., 0] - sample[..., 2]) > GREY_WITHIN).any()
    return picture if coloured else cv2.transform(picture, SKIN)


def _lifted(picture: np.ndarray, highlights: int) -> np.ndarray:
    if highlights >= DIM:
        return picture
    return cv2.convertScaleAbs(picture, alpha=min(MAX_GAIN, LIT / max(highlights, 1)))
