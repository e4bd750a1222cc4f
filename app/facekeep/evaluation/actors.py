"""People as a camera would see them: several simulated frames of each photo, observed once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import cv2
import numpy as np

from facekeep.errors import FacekeepError
from facekeep.evaluation.degradations import BACKGROUND, JPEG_QUALITY, SPAN
from facekeep.imports.sources.entries import Entry
from facekeep.names import name_key
from facekeep.vision.crops import resample, rotation, to_jpeg
from facekeep.vision.decoding import decode
from facekeep.vision.frames import FrameAnalyser
from facekeep.vision.observations import Observation
from facekeep.vision.pipeline import Pipeline

Pose = Literal["frontal", "profile", "masked", "blurred"]
FRAMES = 4  # of each photo, among which a scene draws
FACE_SIZES, TILT, NOISE, BLUR = (70, 110), 0.12, 3, 4  # pixels, radians, grey levels, pixels
MOST_PHOTOS = 4  # of one pose that are staged


@dataclass
class Actor:
    """A file's name says its pose, if it is not frontal: it holds "profile" or "mask"."""

    key: str
    pipeline: Pipeline
    photos: dict[Pose, list[Entry]]
    seed: int
    _frames: dict[tuple[str, bool], list[Observation | None]] = field(default_factory=dict)
    _observed: dict[str, Observation | None] = field(default_factory=dict)

    def enrolment(self, count: int) -> list[Observation]:
        """Those of their first photos that the service would take."""
        seen = (self._observe(entry) for entry in self.photos["frontal"][:count])
        return [one for one in seen if one and not one.flaws]

    def takes(self, pose: Pose, enrolled: int) -> list[Entry]:
        """The photos that are left to stage. Someone with only one is staged from that one."""
        frontal = self.photos["frontal"]
        left = frontal[enrolled:] if len(frontal) > 1 else frontal
        return (self.photos[pose] if pose in ("profile", "masked") else left)[:MOST_PHOTOS]

    def frames(self, entry: Entry, blurred: bool) -> list[Observation | None]:
        """None for a frame in which the detector misses the face."""
        if (entry.path, blurred) not in self._frames:
            random = np.random.default_rng([self.seed, len(self._frames)])
            shoot = partial(self._frame, entry, blurred, random)
            self._frames[entry.path, blurred] = [shoot() for _ in range(FRAMES)]
        return self._frames[entry.path, blurred]

    def _observe(self, entry: Entry) -> Observation | None:
        if entry.path not in self._observed:
            try:
                self._observed[entry.path] = self.pipeline.observe_one(entry.read(), "center")
            except FacekeepError:
                self._observed[entry.path] = None
        return self._observed[entry.path]

    def _frame(
        self, entry: Entry, blurred: bool, random: np.random.Generator
    ) -> Observation | None:
        if not (seen := self._observe(entry)):
            return None
        side, face = round(SPAN * random.uniform(*FACE_SIZES)), seen.face
        edges = rotation(random.uniform(-TILT, TILT)) * SPAN * face.size
        pixels = resample(decode(entry.read()), np.array([face.x, face.y]), edges, side, BACKGROUND)
        pixels = cv2.GaussianBlur(pixels, (0, 0), BLUR) if blurred else pixels
        noisy = (pixels + random.normal(0, NOISE, (side, side, 1))).clip(0, 255).astype(np.uint8)
        found = FrameAnalyser(self.pipeline).observe(to_jpeg(noisy, JPEG_QUALITY), 0, 0)
        central = (o for o in found if np.abs(np.subtract(o.box.centre, side / 2)).max() < side / 5)
        return next(central, None)


def actors(entries: Sequence[Entry], pipeline: Pipeline, seed: int) -> list[Actor]:
    found: dict[str, Actor] = {}
    for entry in entries:
        key, name = name_key(entry.person), entry.path.rpartition("/")[2].lower()
        if key not in found:
            found[key] = Actor(key, pipeline, {"frontal": [], "profile": [], "masked": []}, seed)
        words = re.findall("[a-z]+", name.replace(entry.person.lower(), ""))
        pose: Pose = "masked" if {"mask", "masked"} & {*words} else "frontal"
        found[key].photos["profile" if "profile" in words else pose].append(entry)
    return [replace(one, seed=seed * 2**32 + number) for number, one in enumerate(found.values())]
