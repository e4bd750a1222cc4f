"""Whether a face's eyes or mouth are hidden. Two faces hidden the same way embed close together."""

import cv2
import numpy as np

from facekeep.vision.crops import BOX_MARGINS, BOX_SIDE, rotation
from facekeep.vision.faces import Detection

# All are relative to the face itself, so that neither light nor skin counts.
DARK_EYES = 0.3  # of the cheeks' grey level: 0.5% of LFW, mostly sunglasses and the shade of caps
EVEN_EYES = 0.2  # of the mouth's contrast, as behind mirrored lenses: 0.3% of LFW
LENS = (32, 20)
BLANK_MOUTH = 0.35  # of the detail around the eyes: under 0.1% of LFW
EYE, EYES, CHEEKS, MOUTH = (24, 14), (80, 24), (70, 44), (44, 24)  # in the levelled box's pixels
BRIDGE, UNDER_NOSE, CHEEK = (24, 16), (56, 20), (16, 16)
OTHER_COLOUR = 0.3  # 1.5% of LFW's good faces, and 85% of the real masks that show no flaw
# Together they flag 1 of 2,150 bare faces. The first alone flags 16, most of them dark-skinned.
LESS_RED, SKIN_RED = 0.15, 0.15


def is_covered(grey: np.ndarray, face: Detection) -> bool:
    """`grey` is the face's levelled box."""
    if face.landmarks is None:
        return False
    points = _in_box(face)
    between_eyes, nose, mouth = (points[0] + points[1]) / 2, points[2], (points[3] + points[4]) / 2

    def patch(size: tuple[int, int], centre: np.ndarray) -> np.ndarray:
        return cv2.getRectSubPix(grey, size, centre.tolist())

    cheeks = _level(patch(CHEEKS, (between_eyes + nose) / 2 + [0, 6]), 0.8)
    if all(_level(patch(EYE, eye), 0.75) < DARK_EYES * cheeks for eye in points[:2]):
        return True
    lips = patch(MOUTH, mouth)
    if all(_unevenness(patch(LENS, eye)) < EVEN_EYES * lips.std() for eye in points[:2]):
        return True
    return _detail(lips) < BLANK_MOUTH * _detail(patch(EYES, between_eyes))


def may_be_masked(colours: np.ndarray | None) -> bool:
    """Whether the face has another colour under the nose than between the eyes."""
    if colours is None:
        return False
    bridge, under_nose, *_ = colours
    return bool(np.linalg.norm(under_nose - bridge) > OTHER_COLOUR)


def is_masked(colours: np.ndarray | None) -> bool:
    """Skin of any tone is redder than most masks. A beard leaves the cheeks as they are."""
    if colours is None:
        return False
    bridge, under_nose, *cheeks = colours[:, 0]
    return bool(under_nose < SKIN_RED and max(under_nose, *cheeks) < bridge - LESS_RED)


def skin_colours(box: np.ndarray, face: Detection) -> np.ndarray | None:
    """(4, 2): between the eyes, under the nose and on each cheek, as log R/G and log B/G."""
    if face.landmarks is None:
        return None
    points = _in_box(face)

    def colour(size: tuple[int, int], centre: np.ndarray) -> np.ndarray:
        pixels = cv2.getRectSubPix(box, size, centre.tolist()).reshape(-1, 3)[::3]
        red, green, blue = (
            np.sort(pixels, axis=0, kind="stable")[len(pixels) // 2] + 10.0
        )  # steadies dark pixels
        return np.log([red / green, blue / green])

    under_nose = colour(UNDER_NOSE, (points[2] + points[3:].mean(axis=0)) / 2)
    cheeks = (colour(CHEEK, np.array([eye[0], points[2, 1] + 6])) for eye in points[:2])
    return np.array([colour(BRIDGE, points[:2].mean(axis=0) - [0, 4]), under_nose, *cheeks])


def _in_box(face: Detection) -> np.ndarray:
    """Its landmarks, in the levelled box's pixels."""
    assert face.landmarks is not None
    pixel = np.multiply(BOX_MARGINS, (face.width, face.height)) / BOX_SIDE
    return (face.landmarks - [face.x, face.y]) @ rotation(face.roll) / pixel + (BOX_SIDE - 1) / 2


def _unevenness(patch: np.ndarray) -> float:
    """How far the nearer half of it strays from its usual level, so that a frame does not count."""
    return _level(abs(patch.astype(np.int16) - int(_level(patch, 0.5))), 0.45)


def _level(patch: np.ndarray, quantile: float) -> float:
    rank = int(quantile * patch.size)
    return float(np.partition(patch, rank, axis=None)[rank])


def _detail(patch: np.ndarray) -> float:
    smooth = cv2.blur(patch, (3, 3))
    return cv2.mean(cv2.absdiff(smooth[1:], smooth[:-1]))[0]
