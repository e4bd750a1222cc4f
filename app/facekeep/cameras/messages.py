"""What passes between the service and a camera's decoder. Only the decoder loads FFmpeg."""

from dataclasses import dataclass

import numpy as np

from facekeep.cameras.areas import Areas
from facekeep.cameras.faults import Fault
from facekeep.cameras.sources import Source
from facekeep.video.frames import Shape

LOGIN_RETRY_SECONDS = 15 * 60  # cameras lock an account after about five failures in half an hour


@dataclass(frozen=True)
class Orders:
    source: Source
    shape: Shape
    areas: Areas


@dataclass(frozen=True)
class Pulse:
    """Pictures are arriving."""

    frame_rate: float | None
    dropped_at: float  # when it last left out frames for want of time


@dataclass(frozen=True)
class Lost:
    fault: Fault
    retry_seconds: float


@dataclass(frozen=True)
class Frame:
    at: float  # monotonic seconds
    pixels: np.ndarray  # (rows, columns, 3) uint8 RGB, upright
    moved: bool
