"""The parts of a camera's picture that count."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Area:
    """In shares of the upright picture's width and height, from its top left corner."""

    x: float
    y: float
    width: float
    height: float

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + self.height


@dataclass(frozen=True)
class Areas:
    watched: tuple[Area, ...] = ()  # none means the whole picture
    ignored: tuple[Area, ...] = ()

    def holds(self, x: float, y: float) -> bool:
        watched = not self.watched or any(area.holds(x, y) for area in self.watched)
        return watched and not any(area.holds(x, y) for area in self.ignored)

    def mask(self, rows: int, columns: int) -> np.ndarray:
        """(rows, columns) bool: the cells that touch what counts."""
        mask = np.full((rows, columns), not self.watched)
        for areas, value in ((self.watched, True), (self.ignored, False)):
            start, end = (math.floor, math.ceil) if value else (math.ceil, math.floor)
            for area in areas:
                top, bottom = start(area.y * rows), end((area.y + area.height) * rows)
                left, right = start(area.x * columns), end((area.x + area.width) * columns)
                mask[top:bottom, left:right] = value
        return mask
