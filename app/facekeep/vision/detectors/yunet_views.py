"""The close look at a proposed face, which finds its roll and places its landmarks."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facekeep.vision.crops import resample, rotation
from facekeep.vision.decoding import Photo
from facekeep.vision.detectors.yunet_network import YuNet
from facekeep.vision.light import brightened

VIEW_SIDE = 96
VIEW_FACE = 68  # pixels: of sizes from 56 to 108, SFace did best on LFW with landmarks from this
DISTANT_FACE = 48
GREY = 128  # beyond the photo. Against black, a face that fills it scores less.
NOTICE_AT = 0.4
DOUBTFUL = 0.89
CERTAIN = 0.905  # 99% of upright faces score more, and 99% of inverted ones less
AGREEING = 0.1  # cells that score within this of the best are averaged
LEVEL, SAME_SIZE = math.radians(8), 1.3  # a face further from its view than this is seen again
MAX_LOOKS = 3
WORTH_TURNING = 0.7  # what scores less, both from afar and at first sight, is dropped
PROMINENT, WORTH_TURNING_PROMINENT = 0.25, 0.5  # of the long side: there is room for few such
OTHER_WAYS = [eighth * math.tau / 8 for eighth in range(1, 8)]
INVERTED = [math.pi - 0.4, math.pi, math.pi + 0.4]  # seen the wrong way up, a tilt is misjudged
NOT_SIDEWAYS = 0.87  # a face that scores this is upright or inverted, 99 times in 100
WORTH_SETTLING = 0.03  # what a turned view's score may still gain by being levelled
# YuNet's landmarks show only a seventh of a tilt in the eye line, and half of it in the line from
# eyes to mouth, which a turned head also bends. Fitted to dlib's eye line on half of LFW at tilts
# up to 25°, these weights leave an error of 4°.
PER_EYE_SLOPE, PER_AXIS_SLOPE, PER_NOSE_OFFSET = 3.27, 1.05, -0.555


@dataclass(frozen=True, eq=False)
class Guess:
    """In pixels of the upright original photo."""

    centre: np.ndarray  # (2,)
    shape: np.ndarray  # (2,): width and height, along the face's own axes
    landmarks: np.ndarray  # (5, 2)
    score: float
    roll: float = 0  # radians, clockwise

    @cached_property
    def size(self) -> float:
        return math.sqrt(self.shape[0] * self.shape[1])

    @cached_property
    def _place(self) -> complex:
        return complex(*self.centre)

    def coinciding(self, others: Sequence["Guess"]) -> list["Guess"]:
        near = (other for other in others if abs(self._place - other._place) < other.size / 3)
        return [other for other in near if 0.5 < self.size / other.size < 2]

    def levelled(self, view_roll: float) -> "Guess":
        """With the roll that its landmarks imply, given that of the view in which it was seen."""
        points = self.landmarks @ [1, 1j] * cmath.rect(1 / self.size, -view_roll)
        left_eye, right_eye, nose, left_corner, right_corner = points.tolist()
        eyes, mouth = (left_eye + right_eye) / 2, (left_corner + right_corner) / 2
        tilt = (
            PER_EYE_SLOPE * cmath.phase(right_eye - left_eye)
            + PER_AXIS_SLOPE * cmath.phase((mouth - eyes) / 1j)
            + PER_NOSE_OFFSET * (nose - (eyes + mouth) / 2).real
        )
        return replace(self, roll=view_roll + max(-0.6, min(tilt, 0.6)))


@dataclass(frozen=True)
class CloseLook:
    network: YuNet
    photo: Photo
    made: dict[Guess, Guess | None] = field(default_factory=dict)

    def confirm(self, guess: Guess) -> Guess | None:
        if guess not in self.made:
            self.made[guess] = self._confirm(guess)
        return self.made[guess]

    def _confirm(self, guess: Guess) -> Guess | None:
        face = self._settled(guess)
        if face and face.score >= CERTAIN:
            return face
        prominent = guess.size >= PROMINENT * max(self.photo.width, self.photo.height)
        least = WORTH_TURNING_PROMINENT if prominent else WORTH_TURNING
        if max(guess.score, face.score if face else 0) < least:
            return None
        face = self._best_way_up(face, guess)
        if not face or face.score >= DOUBTFUL:
            return face
        if face.size > 0.6 * max(self.photo.width, self.photo.height):
            return face  # there is nothing more to see
        # The best of many views flatters a hand or an ear. A face also passes from further off.
        distant = self._look(face, [face.roll], DISTANT_FACE)
        return distant and replace(face, score=min(face.score, distant.score))

    def _best_way_up(self, face: Guess | None, guess: Guess) -> Guess | None:
        ways = INVERTED if face and face.score >= NOT_SIDEWAYS else OTHER_WAYS
        guess = face or guess
        turned = self._look(guess, [guess.roll + way for way in ways])
        if not turned or (face and turned.score < face.score - WORTH_SETTLING):
            return face
        found = filter(None, (face, self._settled(turned)))
        return max(found, key=lambda one: one.score, default=None)

    def _settled(self, guess: Guess) -> Guess | None:
        """Looks until the face is level in its view, and of the size that the view is made for."""
        for _ in range(MAX_LOOKS):
            if not (face := self._look(guess, [guess.roll])):
                return None
            sized = 1 / SAME_SIZE < face.size / guess.size < SAME_SIZE
            if sized and abs(face.roll - guess.roll) <= LEVEL:
                break
            guess = face
        return face

    def _look(self, guess: Guess, rolls: Sequence[float], size: int = VIEW_FACE) -> Guess | None:
        """The best face in views of the guess that are level for these rolls."""
        pixel, middle = guess.size / size, (VIEW_SIDE - 1) / 2
        views = [
            resample(
                self.photo,
                guess.centre,
                rotation(roll) * pixel * VIEW_SIDE,
                VIEW_SIDE,
                GREY,
                rough=True,
            )
            for roll in rolls
        ]
        hits = self.network.run([brightened(view) for view in views], NOTICE_AT)
        central = abs(hits.centres - middle).max(axis=1) < size / 2
        scores = hits.scores * (central & (hits.sizes.prod(axis=1) > (size / 2) ** 2))
        if not scores.any():
            return None
        best = scores.argmax()
        roll = rolls[hits.pictures[best]]
        agreeing = (hits.pictures == hits.pictures[best]) & (scores > scores[best] - AGREEING)
        shares, to_photo = agreeing / agreeing.sum(), rotation(roll).T * pixel
        landmarks = (shares @ hits.landmarks.reshape(-1, 10)).reshape(5, 2)
        return Guess(
            (shares @ hits.centres - middle) @ to_photo + guess.centre,
            shares @ hits.sizes * pixel,
            (landmarks - middle) @ to_photo + guess.centre,
            float(scores[best]),
        ).levelled(roll)
