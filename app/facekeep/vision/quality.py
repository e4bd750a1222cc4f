"""Whether a face is good enough to enrol. Poor faces embed close together, whoever they are."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from facekeep.vision.covering import is_covered, is_masked, may_be_masked
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection

MIN_HIGHLIGHT, MIN_CONTRAST = 60, 12  # grey levels
MAX_BLOCKINESS, MAX_FLAT_SHARE = 2.2, 0.55
BLOCKS_VANISH_AT = 200  # pixels: from here on, an embedder's input averages JPEG blocks away
# A face that is turned further can get a name, but the lack of one proves nothing. This takes in
# 2% of LFW's good faces, and 90% of the full profiles in CFP that have no flaw.
FRONTAL_WITHIN = 0.35
AMPLE = 112  # pixels: no embedder sees more of a face
INNER = np.s_[30:140, 30:130]  # of the levelled box: brows to mouth, without background
PAD, PADDED = 12, np.s_[18:152, 18:142]  # the same, with room for a blur


@dataclass(frozen=True)
class QualityLimits:
    """Those that depend on a detector's boxes and confidence, or on what an embedder bears."""

    credible: float  # confidence from which a face competes to be the photo's subject
    min_confidence: float
    min_size: float  # pixels: the geometric mean of the box's sides
    min_detail: float  # fine structure over coarse
    min_edge_sharpness: float  # the same for slopes, in the worst of four directions
    max_turn: float  # the nose's offset from the midline, in eye distances


class Flaw(StrEnum):
    TOO_SMALL = "too_small"
    BLURRED = "blurred"
    TOO_DARK = "too_dark"
    LOW_CONTRAST = "low_contrast"
    BLOCKY = "blocky"
    TURNED_AWAY = "turned_away"
    COVERED = "covered"
    UNCLEAR = "unclear"


ADVICE = {
    Flaw.TOO_SMALL: "The face is under {min_size:g} pixels across: move closer.",
    Flaw.BLURRED: "The face is blurred: hold the camera still and focus on it.",
    Flaw.TOO_DARK: "The face is too dark: add light from the front.",
    Flaw.LOW_CONTRAST: "The face is washed out: avoid glare and haze.",
    Flaw.BLOCKY: "The face is heavily compressed or pixelated: use the original file.",
    Flaw.TURNED_AWAY: "The face is turned away: enrol a photo from the front first.",
    Flaw.COVERED: "The eyes or the mouth are hidden: take off sunglasses, a cap or a mask.",
    Flaw.UNCLEAR: "This may not be a face, or it is partly hidden: use a clear view.",
}


def advice(flaws: tuple[Flaw, ...], limits: QualityLimits) -> str:
    return " ".join(ADVICE[flaw].format(min_size=limits.min_size) for flaw in flaws)


def find_flaws(
    photo: Photo,
    box: np.ndarray,
    colours: np.ndarray | None,
    face: Detection,
    limits: QualityLimits,
) -> tuple[Flaw, ...]:
    """`box` is the face's levelled box, and `colours` are its `skin_colours`."""
    grey = cv2.cvtColor(box, cv2.COLOR_RGB2GRAY)
    dark = (grey[INNER] >= MIN_HIGHLIGHT).mean() < 0.05
    small = face.size < limits.min_size
    found = {
        Flaw.TOO_SMALL: small,
        Flaw.BLURRED: not small and _blurred(grey, limits),
        Flaw.TOO_DARK: dark,
        Flaw.LOW_CONTRAST: not dark and _spread(grey[INNER]) < MIN_CONTRAST,
        Flaw.BLOCKY: not dark and not small and _blocky(photo, face),
        Flaw.TURNED_AWAY: turn(face) > limits.max_turn,
        Flaw.COVERED: is_covered(grey, face) or is_masked(colours),
        Flaw.UNCLEAR: face.confidence < limits.min_confidence,
    }
    return tuple(flaw for flaw, present in found.items() if present)


def _blurred(grey: np.ndarray, limits: QualityLimits) -> bool:
    detail, edge_sharpness = _sharpness(grey)
    return detail < limits.min_detail or edge_sharpness < limits.min_edge_sharpness


def _sharpness(grey: np.ndarray) -> tuple[float, float]:
    """Compares fine with coarse structure, so that neither contrast nor pixel noise counts."""
    padded = grey[PADDED].astype(np.float32)
    one, two, three, four = (
        cv2.GaussianBlur(padded, (6 * sigma + 1,) * 2, sigma)[PAD:-PAD, PAD:-PAD]
        for sigma in (1, 2, 3, 4)
    )
    detail = _spread(one - two) / (_spread(two - four) + 1e-3)
    # Camera shake softens edges in one direction only.
    edge_sharpness = (_slope_spreads(one) / (_slope_spreads(three) + 1e-3)).min()
    return detail, float(edge_sharpness)


def _slope_spreads(grey: np.ndarray) -> np.ndarray:
    down, across = grey[2:, 1:-1] - grey[:-2, 1:-1], grey[1:-1, 2:] - grey[1:-1, :-2]
    return np.array([_spread(s) for s in (across, down, across + down, across - down)])


def _spread(values: np.ndarray) -> float:
    return float(cv2.meanStdDev(values)[1][0, 0])


def _blocky(photo: Photo, face: Detection) -> bool:
    if face.size * photo.scale >= BLOCKS_VANISH_AT:
        return False
    x, y, width, height = (round(value * photo.scale) for value in vars(face.box).values())
    patch = photo.pixels[y : y + height, x : x + width]
    if min(patch.shape[:2]) < 24:
        return False
    grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY).astype(np.int16)
    down, across = np.abs(np.diff(grey, axis=0)), np.abs(np.diff(grey, axis=1))
    flat_share = ((down[:, 1:] == 0) & (across[1:] == 0)).mean()
    blockiness = (_grid_strength(down.mean(axis=1)) + _grid_strength(across.mean(axis=0))) / 2
    return bool(flat_share > MAX_FLAT_SHARE or blockiness > MAX_BLOCKINESS)


def _grid_strength(steps: np.ndarray) -> float:
    """How much larger the steps are on JPEG's 8-pixel grid than between its lines."""
    by_phase = steps[: len(steps) // 8 * 8].reshape(-1, 8).mean(axis=0)
    return float(by_phase.max() / (np.sort(by_phase)[3:5].mean() + 1e-3))


def clarity(face: Detection) -> float:
    return face.confidence / (1 + turn(face)) * min(1, face.size / AMPLE)


def is_partial(colours: np.ndarray | None, face: Detection) -> bool:
    return turn(face) > FRONTAL_WITHIN or may_be_masked(colours)


def turn(face: Detection) -> float:
    return 0 if face.landmarks is None else turn_of(face.landmarks)


def turn_of(landmarks: np.ndarray) -> float:
    """The nose's offset from the midline, in eye distances."""
    eyes = landmarks[1] - landmarks[0]
    nose = landmarks[2] - landmarks[[0, 1, 3, 4]].mean(axis=0)
    return float(abs(nose @ eyes) / (eyes @ eyes + 1e-6))
