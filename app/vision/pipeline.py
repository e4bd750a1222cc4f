"""The vision steps as one object, built once and shared by every thread."""

from dataclasses import dataclass

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from app.errors import BackendOffError, TooManyFacesError
from app.metrics import Metrics
from app.settings import Settings
from app.vision import crops, decoding, networks
from app.vision.alignment import Aligner, Alignment
from app.vision.decoding import Photo
from app.vision.detection import MtcnnDetector
from app.vision.facenet import FaceNet
from app.vision.faces import Detection, Detector, select
from app.vision.mtcnn import Mtcnn
from app.vision.quality import Flaw, find_flaws
from app.vision.viola_jones import ViolaJones
from app.vision.weights import LANDMARKS, obtain

MAX_FACES = 200


@dataclass(frozen=True)
class Sighting:
    """One face in one photo."""

    photo: Photo
    face: Detection
    levelled: np.ndarray  # FaceNet's input
    flaws: tuple[Flaw, ...]


class Vision:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        # Requests run side by side, one to a core, so libraries must not start threads too.
        cv2.setNumThreads(1)
        threadpool_limits(1)
        decoding.set_up_decoders()
        self._stages = metrics.stages
        self._detector: Detector
        self._facenet: FaceNet | None = None
        self.model: str | None = None
        if "facenet" in settings.backends:
            converted = networks.prepare(settings.facenet_weights, settings.models_dir)
            provider = settings.onnx_provider
            stages = (converted.session(name, provider) for name in ("pnet", "rnet", "onet"))
            self._detector = MtcnnDetector(Mtcnn(*stages))
            self._facenet = FaceNet(converted.session("facenet", provider))
            self.model = converted.model
        else:
            self._detector = ViolaJones()
        self._aligner: Aligner | None = None
        if "rsc" in settings.backends:
            self._aligner = Aligner(obtain(LANDMARKS, settings.models_dir))

    @property
    def aligner(self) -> Aligner:
        if self._aligner is None:
            raise BackendOffError("This service runs without rsc: see FACEKEEP_BACKENDS.")
        return self._aligner

    def look(self, data: bytes, selector: str | None = None) -> list[Sighting]:
        """Every face, largest first; or just the one that `selector` picks."""
        photo, faces = self._find(data)
        if selector and faces:
            faces = [select(faces, photo, selector)]
        if len(faces) > MAX_FACES:
            raise TooManyFacesError(
                f"The photo shows {len(faces)} faces, over the limit of {MAX_FACES}. "
                "Send it in parts, or pick one with `face`."
            )
        return [self._sight(photo, face) for face in faces]

    def look_for_one(self, data: bytes, selector: str | None) -> Sighting:
        photo, faces = self._find(data)
        return self._sight(photo, select(faces, photo, selector))

    def look_at_crop(self, jpeg: bytes) -> Sighting:
        """The face of a stored crop, even if the detector cannot find it again."""
        photo, faces = self._find(jpeg)
        expected = crops.nominal_face()
        near = (
            f for f in faces if np.hypot(f.x - expected.x, f.y - expected.y) < expected.size / 3
        )
        return self._sight(photo, next(near, expected))

    def embed(self, sighting: Sighting) -> np.ndarray:
        if self._facenet is None:
            raise BackendOffError("This service runs without facenet: see FACEKEEP_BACKENDS.")
        with self._stages.labels("embed").time():
            return self._facenet.embed(sighting.levelled)

    def align(self, crop: np.ndarray) -> Alignment:
        with self._stages.labels("align").time():
            return self.aligner.align(crop)

    def _find(self, data: bytes) -> tuple[Photo, list[Detection]]:
        with self._stages.labels("decode").time():
            photo = decoding.decode(data)
        with self._stages.labels("detect").time():
            return photo, self._detector.detect(photo)

    def _sight(self, photo: Photo, face: Detection) -> Sighting:
        with self._stages.labels("quality").time():
            levelled = crops.facenet_input(photo, face)
            return Sighting(photo, face, levelled, find_flaws(photo, face, levelled))
