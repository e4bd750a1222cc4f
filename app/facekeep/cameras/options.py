"""How a camera's picture is to be read."""

import re
from dataclasses import dataclass, replace
from typing import Self

from facekeep.cameras.areas import Area, Areas
from facekeep.cameras.certificates import Trust, checked_fingerprint
from facekeep.cameras.messages import Orders
from facekeep.cameras.sources import Source
from facekeep.errors import InvalidInputError
from facekeep.video.frames import MOST_STRETCH, Shape

MOST_AREAS, LARGEST_MIN_FACE = 20, 1000
ROTATIONS = (0, 90, 180, 270)
ROUNDING = 1e-3


@dataclass(frozen=True)
class Options:
    watch_areas: tuple[Area, ...] = ()
    ignore_areas: tuple[Area, ...] = ()
    min_face: int = 0  # pixels
    aspect_ratio: str | None = None  # such as 16:9
    rotation: int = 0
    fingerprint: str | None = None
    require_liveness: bool = False

    def checked(self) -> Self:
        areas = self.watch_areas + self.ignore_areas
        if len(areas) > MOST_AREAS or not all(map(_is_inside, areas)):
            raise InvalidInputError(
                f"A camera has up to {MOST_AREAS} areas. Each must lie inside the picture, whose "
                "width and height count as 1."
            )
        if not 0 <= self.min_face <= LARGEST_MIN_FACE:
            raise InvalidInputError(f"`min_face` must be from 0 to {LARGEST_MIN_FACE} pixels.")
        if self.rotation not in ROTATIONS:
            raise InvalidInputError("`rotation` must be 0, 90, 180 or 270.")
        _ratio(self.aspect_ratio)
        fingerprint = checked_fingerprint(self.fingerprint) if self.fingerprint else None
        return replace(self, fingerprint=fingerprint, aspect_ratio=self.aspect_ratio or None)

    @property
    def areas(self) -> Areas:
        return Areas(self.watch_areas, self.ignore_areas)

    def orders(self, address: str, trust: Trust | None = None) -> Orders:
        source = Source.parse(address, replace(trust or Trust(), fingerprint=self.fingerprint))
        return Orders(source, Shape(_ratio(self.aspect_ratio), self.rotation), self.areas)


def _is_inside(area: Area) -> bool:
    spans = (area.x, area.width), (area.y, area.height)
    return all(start >= 0 and 0 < length <= 1 + ROUNDING - start for start, length in spans)


def _ratio(text: str | None) -> float | None:
    if not text:
        return None
    if sides := re.fullmatch(r"([1-9][0-9]{0,4}):([1-9][0-9]{0,4})", text):
        ratio = int(sides[1]) / int(sides[2])
        if 1 / MOST_STRETCH <= ratio <= MOST_STRETCH:
            return ratio
    raise InvalidInputError("`aspect_ratio` must look like 16:9, and lie between 1:4 and 4:1.")
