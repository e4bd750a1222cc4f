"""Where a clip's frame differs from the one before, so that a detector need scan only there."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

BLOCK = 4  # pixels a side, over which a sensor's noise averages out
# A block counts as changed past a sixteenth of its grey level, so that a dim face does. In the dark
# that is any change at all. It never needs more than MOST_LEVELS, so that a face in haze does.
SHARE, MOST_LEVELS = 16, 4
CELL = 8  # blocks a side


@dataclass(eq=False)
class Change:
    """Frames are worked on side by side, and each builds on what was found in the one before."""

    cells: np.ndarray | None  # (rows, columns) bool, spread evenly over the frame; None for all
    before: "Change | None" = None
    pixels: Callable[[], np.ndarray | None] = lambda: None  # its frame's, while that is still held
    _found: Any = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def found(self, find: Callable[[], Any]) -> Any:
        """What `find` gave to whoever asked first. It may give None, to leave that to the next."""
        with self._lock:
            if self._found is None:
                self._found = find()
            return self._found


class Changes:
    """Of one clip. A cell is compared with how it was when it last counted, so drift adds up."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._reference = np.empty((0, 0), np.uint8)
        self._last: Change | None = None

    def next(self, pixels: np.ndarray, *, afresh: bool) -> Change:
        rows, columns = (max(1, side // BLOCK) for side in pixels.shape[:2])
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
        if afresh or self._shape != pixels.shape:
            change, self._reference = Change(None), grey
        else:
            limit = np.minimum(self._reference // SHARE, MOST_LEVELS)
            moved = (cv2.absdiff(grey, self._reference) > limit).astype(np.float32)
            grid = (-(-columns // CELL), -(-rows // CELL))
            cells = cv2.resize(moved, grid, interpolation=cv2.INTER_AREA) > 0
            blocks = cv2.resize(
                cells.view(np.uint8), (columns, rows), interpolation=cv2.INTER_NEAREST
            )
            self._reference = np.where(blocks, grey, self._reference)
            change = Change(cells, self._last)
        self._last, self._shape, change.pixels = change, pixels.shape, weakref.ref(pixels)
        return change
