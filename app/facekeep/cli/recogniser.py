"""What the commands need of a recogniser, whether it is local or remote."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

Answer = dict[str, Any]  # as the API gives it


@dataclass(frozen=True)
class GroupingPart:
    """Some photos, on their way to being grouped."""

    part: Any
    crops: list[bytes]  # of its faces, in order


class Recogniser(Protocol):
    at_once: int  # calls that are worth having under way

    def identify(self, photo: bytes, face: str | None) -> Answer: ...

    def track(self, clip: Path) -> Answer: ...

    def analyse(self, photos: Sequence[bytes]) -> GroupingPart: ...

    def group(self, parts: Sequence[Any]) -> Answer: ...
