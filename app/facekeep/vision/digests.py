"""Tells a face that is sent again, without keeping its photo."""

import hashlib
from itertools import product

import numpy as np

from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection

SIDE = 2560  # the photo is hashed as `decode` gives it at this size, in every release
CELL = 16  # pixels
# In face sizes. Detectors agree on a face's centre well within this, and no two faces lie so close.
REACH = 0.2


def of(photo: Photo, face: Detection) -> tuple[bytes, list[bytes]]:
    """A hash of the pixels and the cell of the face's centre; and the same for the cells nearby."""
    pixels = hashlib.sha256(np.ascontiguousarray(photo.pixels).data)

    def at(x: float, y: float) -> bytes:
        digest = pixels.copy()
        digest.update(f"{x:.0f},{y:.0f}".encode())
        return digest.digest()

    def nearby(centre: float) -> range:
        reach = REACH * face.size
        return range(round((centre - reach) / CELL), round((centre + reach) / CELL) + 1)

    cells = product(nearby(face.x), nearby(face.y))
    return at(face.x / CELL, face.y / CELL), [at(x, y) for x, y in cells]
