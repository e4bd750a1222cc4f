"""The two ways in which a caller shows a face."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Upload:
    data: bytes  # a photo's file
    selector: str | None = None  # picks one of its faces


@dataclass(frozen=True)
class ReadyEmbedding:
    values: Sequence[float]
    model: str  # the id of what made it
