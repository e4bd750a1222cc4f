"""The vision steps as one object, built once and shared by every thread."""

from collections.abc import Iterator
from contextlib import contextmanager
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
from app.vision.sessions import ElasticSession, Load, Session
from app.vision.viola_jones import ViolaJones
from app.vision.weights import LANDMARKS, obtain

MAX_FACES = 200
WIDEST = 4  # threads; networks this small gain little from more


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
        self._stages, self._load = metrics.stages, Load()
        self._detector: Detector
        self._facenet: FaceNet | None = None
        self.model: str | None = None
        if "facenet" in settings.backends:
            converted = networks.prepare(settings.facenet_weights, settings.models_dir)
            *stages, facenet = (self._session(converted, name, settings) for name in networks.NAMES)
            self._detector, self._facenet = MtcnnDetector(Mtcnn(*stages)), FaceNet(facenet)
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

    def look_at_whole(self, data: bytes) -> Sighting:
        """For a photo that the caller has already cut down to one face."""
        with self._stage("decode"):
            photo = decoding.decode(data)
        return self._sight(photo, crops.filling(photo))

    def embed(self, sighting: Sighting) -> np.ndarray:
        if self._facenet is None:
            raise BackendOffError("This service runs without facenet: see FACEKEEP_BACKENDS.")
        with self._stage("embed"):
            return self._facenet.embed(sighting.levelled)

    def align(self, crop: np.ndarray) -> Alignment:
        with self._stage("align"):
            return self.aligner.align(crop)

    def _find(self, data: bytes) -> tuple[Photo, list[Detection]]:
        with self._stage("decode"):
            photo = decoding.decode(data)
        with self._stage("detect"):
            return photo, self._detector.detect(photo)

    def _sight(self, photo: Photo, face: Detection) -> Sighting:
        with self._stage("quality"):
            levelled = crops.facenet_input(photo, face)
            return Sighting(photo, face, levelled, find_flaws(photo, face, levelled))

    def _session(self, converted: networks.Networks, name: str, settings: Settings) -> Session:
        narrow = converted.session(name, settings.onnx_provider)
        if settings.threads == 1:
            return narrow
        wide = converted.session(name, settings.onnx_provider, min(settings.threads, WIDEST))
        return ElasticSession(narrow, wide, self._load)

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        with self._load.working(), self._stages.labels(name).time():
            yield
