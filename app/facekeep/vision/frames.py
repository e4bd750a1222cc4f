"""Observes the faces in one of many frames or photos."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from facekeep.vision import crops
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection
from facekeep.vision.liveness import Judge
from facekeep.vision.observations import Observation
from facekeep.vision.pipeline import Pipeline


@dataclass(frozen=True)
class FrameAnalyser:
    pipeline: Pipeline  # whose embeddings tell faces apart
    warper: Pipeline | None = None
    crops: bool = False
    pictures: bool = False
    judge: Judge | None = None  # of liveness
    wanted: Callable[[Photo, Detection], bool] = lambda photo, face: True

    def observe(self, source: bytes | Photo, image: int, at: float) -> list[Observation]:
        photo, observations = self.pipeline.observe_with_pixels(source, self.wanted)
        faces = [one.face for one in observations]
        return [
            replace(
                one,
                image=image,
                at=at,
                liveness=self.judge(photo, one.face) if self.judge else None,
                warp=self.warper.embed_face(photo, one.face) if self.warper else None,
                crop=crops.snapshot(photo, one.face) if self.crops else None,
                picture=crops.surroundings(photo, one.face, faces) if self.pictures else None,
            )
            for one in observations
        ]
