"""What a request tells the lookout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from facekeep.gallery.galleries import Gallery
from facekeep.gallery.unknown_faces import UnknownFace
from facekeep.matching.decision import Verdict
from facekeep.matching.visits import Glimpse


@dataclass(frozen=True, eq=False)
class Seen:
    glimpse: Glimpse
    verdict: Verdict
    face: Callable[[], UnknownFace] | None = None  # it is cut out only if it will be kept


@dataclass(frozen=True, eq=False)
class Report:
    """Of one request."""

    gallery: Gallery
    key: str
    camera: str | None
    seen: Sequence[Seen]
    at: datetime
    held_bytes: int = 0  # by its `face`s

    @property
    def source(self) -> str:
        return f"camera {self.camera}" if self.camera else f"key {self.key}"
