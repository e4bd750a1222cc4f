"""Whether a face was live before the camera, or a picture of one."""

from dataclasses import dataclass

CUT = 0.5  # the networks' own. It is touchy: at 0.7, one webcam's live faces mostly fail.


@dataclass(frozen=True)
class Liveness:
    score: float | None = None  # from 0 to 1; None where the face cannot be judged

    @property
    def live(self) -> bool | None:
        return None if self.score is None else self.score >= CUT
