"""YuNet on whole photos: a coarse pass proposes faces, and a close look at each confirms it.

The close look shows every face upright and at one size. Its landmarks and score therefore do not
depend on how the photo was held or how large the face is, and ears and hands fail it.
"""

import math
from itertools import product

import cv2
import numpy as np

from facekeep.vision import light
from facekeep.vision.decoding import Photo
from facekeep.vision.detectors.boxes import distinct, suppress_overlaps, unturned
from facekeep.vision.detectors.yunet_network import YuNet
from facekeep.vision.detectors.yunet_views import WORTH_TURNING, CloseLook, Guess
from facekeep.vision.faces import Detection, box_within, smallest_face

SMALLEST, MOST_ACROSS = 24, 128  # for upright faces; turned ones are looked for more cheaply
# Pixels: a photo is shrunk until the smallest face wanted has this size. At 16, YuNet still finds
# LFW's faces, but few grey ones on a plain background.
SCANNED_FACE = 20
COMPANION = 0.6  # beside a sure upright face, turned ones are looked for from this of its size
PORTRAIT = 0.35  # of the long side: beside a sure upright face so large, they are not looked for
LARGEST_SCANNED = 240  # pixels: a larger face is left to a pass on a copy a quarter of the size
PROPOSE_AT = 0.3  # low, since a head that is tilted by 35° often scores under 0.6
PROPOSE_TURNED_AT = 0.5  # or a busy background would cost most of an empty frame's time
MAX_PROPOSALS = 600  # bounds the time that a photo full of face-like texture can take
# YuNet's scores stop near 0.94. Callers' limits, and `unclear`, are set for a probability.
SCORES, CONFIDENCES = (0, 0.85, 0.88, 0.9, 0.95), (0, 0.85, 0.95, 0.99, 1)
ACCEPT_AT, SURE = 0.85, 0.91
# A masked face scores less from close by than from afar. An ear or a hand scores little from afar.
PLAIN_FROM_AFAR, ACCEPT_PLAIN_AT = 0.8, 0.72
SECOND_OPINION = 0.8  # a proposal that may overrule how a face was first taken to lie


class YuNetDetector:
    def __init__(self, network: YuNet) -> None:
        self._network = network

    def detect(self, photo: Photo) -> list[Detection]:
        look = CloseLook(self._network, photo)
        smallest = smallest_face(photo, SMALLEST, MOST_ACROSS)
        faces = _confirmed(look, self._propose(photo, smallest, [0]), [])
        if not photo.level and (smallest_turned := _smallest_turned(photo, faces)):
            faces = _confirmed(look, self._propose(photo, smallest_turned, [1, 2, 3]), faces)
        faces = faces or _confirmed(look, _filling(photo), [])
        found = [_detection(photo, face) for face in faces]
        shown = [face for face in found if face.box.width and face.box.height]
        return sorted(distinct(shown), key=lambda face: -face.size)

    def _propose(self, photo: Photo, smallest: float, ways: list[int]) -> list[Guess]:
        """Faces that are upright once the photo is turned anticlockwise by so many quarters."""
        guesses = []
        for level, turns in product(_pyramid(photo, smallest), ways):
            hits = self._network.scan(
                np.rot90(level, turns), PROPOSE_TURNED_AT if turns else PROPOSE_AT
            )
            scale = max(level.shape[:2]) / max(photo.width, photo.height)
            boxes = np.hstack([hits.centres - hits.sizes / 2, hits.centres + hits.sizes / 2])
            for at in suppress_overlaps(boxes, hits.scores, 0.3)[:MAX_PROPOSALS]:
                points = np.vstack([hits.centres[at], hits.landmarks[at]])
                centre, *landmarks = unturned(points, level, turns) / scale
                seen = Guess(centre, hits.sizes[at] / scale, np.array(landmarks), hits.scores[at])
                guesses.append(seen.levelled(turns * math.pi / 2))
        least = 0.7 * smallest  # the coarse pass's sizes are rough
        return sorted((g for g in guesses if g.size >= least), key=lambda guess: -guess.score)


def _smallest_turned(photo: Photo, found: list[Guess]) -> float | None:
    """From what size to look for sideways and inverted faces, given the upright pass's."""
    largest_sure = max((face.size for face in found if face.score >= SURE), default=0)
    if not all(map(_upright, found)):
        largest_sure = 0
    if largest_sure >= PORTRAIT * max(photo.width, photo.height):
        return None
    return max(smallest_face(photo), COMPANION * largest_sure)


def _confirmed(look: CloseLook, guesses: list[Guess], known: list[Guess]) -> list[Guess]:
    faces = list(known)
    for guess in guesses:
        same = [face for face in faces if guess.coincides_with(face)]
        otherwise = all(math.cos(guess.roll - face.roll) < math.sqrt(0.5) for face in same)
        if not same or (otherwise and guess.score >= SECOND_OPINION and same[0].score < SURE):
            face = look.confirm(guess)
            faces += [face] if face and _accepted(face, guess) else []
    return faces


def _accepted(face: Guess, guess: Guess) -> bool:
    plain = guess.score >= PLAIN_FROM_AFAR and _upright(guess) and _upright(face)
    return face.score >= (ACCEPT_PLAIN_AT if plain else ACCEPT_AT)


def _upright(face: Guess) -> bool:
    return math.cos(face.roll) >= math.sqrt(0.5)


def _pyramid(photo: Photo, smallest: float) -> list[np.ndarray]:
    scale, levels, pixels = min(photo.scale, SCANNED_FACE / smallest), [], photo.pixels
    while min(size := (round(photo.width * scale), round(photo.height * scale))) >= 8:
        pixels = _shrunk(pixels, size)
        levels.append(light.warmed(light.brightened_throughout(pixels)))
        if min(size) <= LARGEST_SCANNED:
            break
        scale /= 4
    return levels


def _shrunk(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Averaging is quick only by whole factors, and under a factor of two it is not needed."""
    if (factor := min(pixels.shape[1] // size[0], pixels.shape[0] // size[1])) > 1:
        pixels = cv2.resize(
            pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA
        )
    return cv2.resize(pixels, size)


def _filling(photo: Photo) -> list[Guess]:
    """A face that fills the photo may need a border before YuNet sees it."""
    short, long = sorted((photo.width, photo.height))
    if short < 20 or long > 2 * short:
        return []
    shape = np.array([photo.width, photo.height], float)
    return [Guess(shape / 2, shape * 1.1, np.zeros((5, 2)), score=WORTH_TURNING)]


def _detection(photo: Photo, face: Guess) -> Detection:
    sideways = abs(math.sin(face.roll)) > math.sqrt(0.5)
    half = (face.shape[::-1] if sideways else face.shape) / 2
    box = box_within(photo.width, photo.height, np.r_[face.centre - half, face.centre + half])
    (x, y), (width, height) = face.centre.tolist(), face.shape.tolist()
    confidence = float(np.interp(face.score, SCORES, CONFIDENCES))
    roll = math.remainder(face.roll, math.tau)
    return Detection(x, y, width, height, confidence, box, roll, face.landmarks)
