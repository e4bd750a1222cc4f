"""How a camera is doing."""

from dataclasses import dataclass
from enum import StrEnum

from facekeep.cameras.faults import Fault


class Status(StrEnum):
    OFF = "off"
    CONNECTING = "connecting"
    ONLINE = "online"
    OVERLOADED = "overloaded"  # it works, but the machine has no time for some of its frames
    OFFLINE = "offline"


@dataclass(frozen=True)
class Health:
    status: Status = Status.CONNECTING
    last_error: Fault | None = None  # None once it works again
    frame_rate: float | None = None
    width: int | None = None
    height: int | None = None
    faces_too_small: bool = False  # most of the latest ones were

    @property
    def works(self) -> bool:
        return self.status in (Status.ONLINE, Status.OVERLOADED)
