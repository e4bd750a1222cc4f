"""YuNet on whole photos: a coarse pass proposes faces, and a close look at each confirms it.

The close look shows every face upright and at one size. Its landmarks and score therefore do not
depend on how the photo was held or how large the face is, and ears and hands fail it.
"""

import math
from functools import cache, partial

import numpy as np

from facekeep.vision.decoding import Photo
from facekeep.vision.detectors.boxes import distinct
from facekeep.vision.detectors.yunet_network import YuNet
from facekeep.vision.detectors.yunet_scans import Scans
from facekeep.vision.detectors.yunet_views import WORTH_TURNING, CloseLook, Guess
from facekeep.vision.faces import Detection, box_within, smallest_face
from facekeep.vision.runtime import Runtime

SMALLEST, MOST_ACROSS = 24, 128  # for upright faces; turned ones are looked for more cheaply
TURNED = [1, 2, 3]  # quarters
COMPANION = 0.6  # beside a sure upright face, turned ones are looked for from this of its size
PORTRAIT = 0.35  # of the long side: beside a sure upright face so large, they are not looked for
# YuNet's scores stop near 0.94. Callers' limits, and `unclear`, are set for a probability.
SCORES, CONFIDENCES = (0, 0.85, 0.88, 0.9, 0.95), (0, 0.85, 0.95, 0.99, 1)
ACCEPT_AT, SURE = 0.85, 0.91
# A masked face scores less from close by than from afar. An ear or a hand scores little from afar.
PLAIN_FROM_AFAR, ACCEPT_PLAIN_AT = 0.8, 0.72
SECOND_OPINION = 0.8  # a proposal that may overrule how a face was first taken to lie


class YuNetDetector:
    def __init__(self, network: YuNet, runtime: Runtime) -> None:
        self._network, self._runtime = network, runtime

    def detect(self, photo: Photo) -> list[Detection]:
        look, scans = CloseLook(self._network, photo), cache(partial(Scans, self._network, photo))
        upright = scans(smallest_face(photo, SMALLEST, MOST_ACROSS))
        if not photo.level and self._runtime.idle and _may_be_empty(upright):
            # The turned passes will most likely be needed too, so they get the other core now.
            passes = [(upright.smallest, [0]), (smallest_face(photo), TURNED)]
            self._runtime.each(
                lambda one: self._confirmed(look, scans(one[0]).proposals(*one[1]), []), passes
            )
        faces = self._confirmed(look, upright.proposals(0), [])
        if not photo.level and (smallest_turned := _smallest_turned(photo, faces)):
            faces = self._confirmed(look, scans(smallest_turned).proposals(*TURNED), faces)
        faces = faces or self._confirmed(look, _filling(photo), [])
        found = [_detection(photo, face) for face in faces]
        shown = [face for face in found if face.box.width and face.box.height]
        return sorted(distinct(shown), key=lambda face: -face.size)

    def _confirmed(self, look: CloseLook, guesses: list[Guess], known: list[Guess]) -> list[Guess]:
        # Guesses that nothing else lies near will need their look anyway, and get it side by side.
        alone = [
            one for at, one in enumerate(guesses) if not one.coinciding([*known, *guesses[:at]])
        ]
        self._runtime.each(look.confirm, [guess for guess in alone if guess not in look.made])
        faces = list(known)
        for guess in guesses:
            same = guess.coinciding(faces)
            otherwise = all(math.cos(guess.roll - face.roll) < math.sqrt(0.5) for face in same)
            if not same or (otherwise and guess.score >= SECOND_OPINION and same[0].score < SURE):
                face = look.confirm(guess)
                faces += [face] if face and _accepted(face, guess) else []
        return faces


def _may_be_empty(scans: Scans) -> bool:
    """Whether it is a scene in which the quick passes for large faces see none."""
    coarse = range(1, len(scans.levels))
    return bool(coarse) and all(
        one.score < ACCEPT_AT for level in coarse for one in scans.on(level, 0)
    )


def _smallest_turned(photo: Photo, found: list[Guess]) -> float | None:
    """From what size to look for sideways and inverted faces, given the upright pass's."""
    largest_sure = max((face.size for face in found if face.score >= SURE), default=0)
    if not all(map(_upright, found)):
        largest_sure = 0
    if largest_sure >= PORTRAIT * max(photo.width, photo.height):
        return None
    return max(smallest_face(photo), COMPANION * largest_sure)


def _accepted(face: Guess, guess: Guess) -> bool:
    plain = guess.score >= PLAIN_FROM_AFAR and _upright(guess) and _upright(face)
    return face.score >= (ACCEPT_PLAIN_AT if plain else ACCEPT_AT)


def _upright(face: Guess) -> bool:
    return math.cos(face.roll) >= math.sqrt(0.5)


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
