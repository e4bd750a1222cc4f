"""Simulates how cameras see faces, from clean photos. No real camera is involved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from facekeep.vision.crops import resample, rotation, to_jpeg
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection

SPAN = 2.2  # of a face's size: what is pasted around it
BACKGROUND = 110
JPEG_QUALITY = 85
SENSOR_NOISE = 1.5  # grey levels
# In face sizes from between the eyes, with y pointing to the chin.
MASK = np.array(
    [
        (0, 0.08),
        (0.4, 0.17),
        (0.38, 0.45),
        (0.2, 0.68),
        (0, 0.73),
        (-0.2, 0.68),
        (-0.38, 0.45),
        (-0.4, 0.17),
    ]
)
MASK_COLOUR, BLACK, MIRROR = (150, 195, 225), (15, 15, 20), (110, 170, 220)
LENS = (0.18, 0.125)  # half its width and height

Colour = tuple[int, int, int]
Source = tuple[Photo, Detection]


@dataclass(frozen=True)
class Shot:
    jpeg: bytes
    centres: np.ndarray  # (faces, 2)


@dataclass(frozen=True)
class Condition:
    face_size: int  # pixels: the geometric mean of the box's sides
    frame: tuple[int, int] = (640, 480)
    faces: int = 1  # in one shot
    change: Callable[[np.ndarray], np.ndarray] = lambda pixels: pixels  # to the whole frame
    cover: Callable[[np.ndarray, Detection], None] | None = None  # draws on the source

    def shoot(self, sources: Sequence[Source], random: np.random.Generator) -> Shot:
        (width, height), side = self.frame, round(SPAN * self.face_size)
        frame = np.full((height, width, 3), BACKGROUND, np.uint8)
        columns, rows = width // side, height // side
        cells = random.choice(columns * rows, len(sources), replace=False)
        corners = np.column_stack([cells % columns, cells // columns]) * side
        corners += random.integers([width % side + 1, height % side + 1])
        for (photo, face), (left, top) in zip(sources, corners, strict=True):
            if self.cover:
                photo = Photo(photo.pixels.copy(), photo.width, photo.height)
                self.cover(photo.pixels, face)
            centre, edges = np.array([face.x, face.y]), np.eye(2) * SPAN * face.size
            frame[top : top + side, left : left + side] = resample(
                photo, centre, edges, side, BACKGROUND
            )
        return Shot(to_jpeg(self.change(frame), JPEG_QUALITY), corners + side / 2)


def dimmed(pixels: np.ndarray) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal(pixels.shape, np.float32) * SENSOR_NOISE
    return (pixels * np.float32(0.2) + noise).round().clip(0, 255).astype(np.uint8)


def _on_face(points: np.ndarray, face: Detection) -> np.ndarray:
    assert face.landmarks is not None
    placed = face.size * points @ rotation(face.roll).T + face.landmarks[:2].mean(axis=0)
    return placed.round().astype(np.int32)


def draw_mask(pixels: np.ndarray, face: Detection) -> None:
    cv2.fillPoly(pixels, [_on_face(MASK, face)], MASK_COLOUR, cv2.LINE_AA)


def draw_sunglasses(pixels: np.ndarray, face: Detection, lens: Colour = BLACK) -> None:
    assert face.landmarks is not None
    eyes, axes = (
        face.landmarks[:2].round().astype(int).tolist(),
        [round(face.size * a) for a in LENS],
    )
    cv2.line(pixels, *eyes, BLACK, max(1, round(0.03 * face.size)), cv2.LINE_AA)
    for eye in eyes:
        for colour, width in ((lens, cv2.FILLED), (BLACK, 1)):
            cv2.ellipse(
                pixels, eye, axes, np.degrees(face.roll), 0, 360, colour, width, cv2.LINE_AA
            )


CONDITIONS = {
    "clean": Condition(100),
    "40 px": Condition(40),
    "32 px": Condition(32),
    "24 px": Condition(24),
    "a fifth of the light": Condition(100, change=dimmed),
    "mask": Condition(100, cover=draw_mask),
    "sunglasses": Condition(100, cover=draw_sunglasses),
    "mirrored sunglasses": Condition(100, cover=partial(draw_sunglasses, lens=MIRROR)),
    "heavy blur": Condition(100, change=partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=4)),
    "105 px in 12,000×3,000": Condition(105, (12_000, 3000), faces=100),
    "70 px in 24 MP": Condition(70, (6000, 4000), faces=100),
    "50 px in 12 MP": Condition(50, (4032, 3024), faces=100),
    "50 px in 4K": Condition(50, (3840, 2160), faces=100),
}
