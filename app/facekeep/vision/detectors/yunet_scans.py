"""YuNet's coarse passes over one photo, which propose faces. Each is made at most once."""

import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from facekeep.vision import light
from facekeep.vision.changes import Change
from facekeep.vision.decoding import Photo
from facekeep.vision.detectors.boxes import suppress_overlaps, unturned
from facekeep.vision.detectors.yunet_network import GRAIN, Hits, YuNet
from facekeep.vision.detectors.yunet_views import Guess

# Pixels: a photo is shrunk until the smallest face wanted has this size. At 16, YuNet still finds
# LFW's faces, but few grey ones on a plain background.
SCANNED_FACE = 20
LARGEST_SCANNED = 240  # pixels: a larger face is left to a pass on a copy a quarter of the size
PROPOSE_AT = 0.3  # low, since a head that is tilted by 35° often scores under 0.6
PROPOSE_TURNED_AT = 0.5  # or a busy background would cost most of an empty frame's time
MAX_PROPOSALS = 600  # bounds the time that a photo full of face-like texture can take
QUARTERS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
# Pixels around a changed part. A face that this cuts is large enough for the next coarser pass.
CONTEXT = 48
WORTH_WINDOWS = 0.8  # of the picture: if more than that is to be scanned again, all of it is


class Scans:
    """For faces from the size `smallest` on."""

    def __init__(self, network: YuNet, photo: Photo, smallest: float) -> None:
        self._network, self._photo, self.smallest = network, photo, smallest
        self.levels = _pyramid(photo, smallest)
        self._made: dict[tuple[int, int], list[Guess]] = {}

    def proposals(self, *ways: int) -> list[Guess]:
        """Faces that are upright once the photo is turned anticlockwise by so many quarters."""
        levels = range(len(self.levels))
        guesses = (one for level in levels for turns in ways for one in self.on(level, turns))
        return sorted(guesses, key=lambda guess: -guess.score)

    def on(self, level: int, turns: int) -> list[Guess]:
        if (level, turns) not in self._made:
            self._made[level, turns] = self._guesses(
                self.levels[level], self._hits(level, turns), turns
            )
        return self._made[level, turns]

    def _hits(self, level: int, turns: int) -> Hits:
        picture = self.levels[level]
        if turns:
            return self._network.scan(cv2.rotate(picture, QUARTERS[turns]), PROPOSE_TURNED_AT)
        if (change := self._photo.change) and not level and len(self.levels) > 1:
            return change.found(self._where_changed)
        return self._network.scan(picture, PROPOSE_AT)

    def _where_changed(self) -> Hits:
        """Elsewhere, the hits of the frame before still hold."""
        picture, change = self.levels[0], self._photo.change
        assert change
        if change.cells is None or not change.before:
            return self._network.scan(picture, PROPOSE_AT)
        cell = np.divide(picture.shape[1::-1], change.cells.shape[::-1])
        zones = _rectangles(change.cells) * np.tile(cell, 2)
        # On the network's own grid, so that a window gives the hits that the whole picture would.
        starts = (zones[:, :2] - CONTEXT).clip(0) // GRAIN * GRAIN
        windows = np.hstack([starts, np.minimum(zones[:, 2:] + CONTEXT, picture.shape[1::-1])])
        if (windows[:, 2:] - starts).prod(axis=1).sum() > WORTH_WINDOWS * picture[..., 0].size:
            return self._network.scan(picture, PROPOSE_AT)
        found = []
        for zone, (left, top, right, bottom) in zip(
            zones, windows.round().astype(int), strict=True
        ):
            hits = self._network.scan(picture[top:bottom, left:right], PROPOSE_AT).moved(left, top)
            found.append(hits.only(_within(hits, zone[None], picture)))
        if (old := change.before.found(partial(self._of_earlier, change.before))) is None:
            return self._network.scan(picture, PROPOSE_AT)
        return Hits.joined([*found, old.only(~_within(old, zones, picture))])

    def _of_earlier(self, change: Change) -> Hits | None:
        """For a frame whose own thread has not come so far. None if it was passed over."""
        if (pixels := change.pixels()) is None:
            return None
        photo = replace(self._photo, pixels=pixels, change=change)
        return Scans(self._network, photo, self.smallest)._where_changed()

    def _guesses(self, picture: np.ndarray, hits: Hits, turns: int) -> list[Guess]:
        scale = max(picture.shape[:2]) / max(self._photo.width, self._photo.height)
        boxes = np.hstack([hits.centres - hits.sizes / 2, hits.centres + hits.sizes / 2])
        guesses = []
        for at in suppress_overlaps(boxes, hits.scores, 0.3)[:MAX_PROPOSALS]:
            points = np.vstack([hits.centres[at], hits.landmarks[at]])
            centre, *landmarks = unturned(points, picture, turns) / scale
            seen = Guess(centre, hits.sizes[at] / scale, np.array(landmarks), hits.scores[at])
            if seen.size >= 0.7 * self.smallest:  # the coarse pass's sizes are rough
                guesses.append(seen.levelled(turns * math.pi / 2))
        return guesses


def _rectangles(cells: np.ndarray) -> np.ndarray:
    """(n, 4) left, top, right and bottom, around each patch of these cells and their neighbours."""
    grown = cv2.dilate(cells.view(np.uint8), np.ones((3, 3), np.uint8))
    patches = cv2.connectedComponentsWithStats(grown)[2][1:]
    return np.hstack([patches[:, :2], patches[:, :2] + patches[:, 2:4]])


def _within(hits: Hits, zones: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """For each hit, whether its centre lies in any zone. One at the edge reaches past it."""
    centres = hits.centres[:, None].clip(0, np.subtract(picture.shape[1::-1], 1))
    inside: np.ndarray = (zones[:, :2] <= centres) & (centres <= zones[:, 2:])
    return np.any(inside.all(axis=2), axis=1)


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
    """Averaging is quick only by whole factors, and most by two. Under two it is not needed."""
    factor = min(pixels.shape[1] // size[0], pixels.shape[0] // size[1])
    while factor > 1:
        step = factor if factor % 2 else 2
        pixels = cv2.resize(pixels, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        factor //= step
    return cv2.resize(pixels, size)
