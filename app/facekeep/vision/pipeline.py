"""Runs one model: a photo's bytes in, observations out."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from facekeep.errors import Advice, TooManyFacesError
from facekeep.matching.arrays import unit
from facekeep.vision import crops, decoding, digests
from facekeep.vision.covering import skin_colours
from facekeep.vision.crops import Crop
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection, select
from facekeep.vision.light import brightened
from facekeep.vision.liveness import Judge
from facekeep.vision.model import EmbeddingModel, Model
from facekeep.vision.observations import Analysis, Choice, FaceToEnrol, Observation
from facekeep.vision.preparation import Preparation
from facekeep.vision.quality import Flaw, clarity, find_flaws, is_partial
from facekeep.vision.runtime import Runtime

MAX_FACES = 200
ENOUGH = 72  # pixels: a face that has fewer in a reduced photo is cut from a finer one


class Pipeline:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self.model, self.runtime = model, runtime

    def prepare(self) -> None:
        """Starts to fetch and convert its weights in the background, and loads none."""
        for preparation in self._preparations:
            preparation.start()

    def fault(self, seconds: float | None = None) -> str | None:
        """Why its weights cannot be had, or "". None if that is open after so many seconds."""
        faults = [preparation.fault(seconds) for preparation in self._preparations]
        return next(filter(None, faults), None if None in faults else "")

    @property
    def _preparations(self) -> list[Preparation]:
        return [self.runtime.preparation(p) for p in (self.model.detector, self.model.embedder)]

    def load(self) -> None:
        """Now, rather than at first use."""
        self.runtime.get(self.model.detector)
        self.runtime.get(self.model.embedder)

    def analyse(self, data: bytes, choice: Choice, *, embed: bool = True) -> Analysis:
        started = time.perf_counter()
        photo, faces = self._find(data, lambda photo: self._chosen(photo, choice))
        found = time.perf_counter()
        if embed:
            observations = self._observed(photo, faces, choice.judge)
        else:
            observations = [self._assess(photo, face, choice.judge) for face in faces]
        seconds = found - started, time.perf_counter() - found
        makers = self.model.id, self.model.detector.name
        return Analysis(photo.width, photo.height, observations, *makers, *seconds)

    def observe(
        self, data: bytes, selector: str | None = None, judge: Judge | None = None
    ) -> list[Observation]:
        """Every face, largest first; or just the one that `selector` picks."""
        return self.analyse(data, Choice(selector, judge=judge)).observations

    def observe_with_pixels(
        self, source: bytes | Photo, wanted: Callable[[Photo, Detection], bool]
    ) -> tuple[Photo, list[Observation]]:
        """Every face of a file or a frame that is `wanted`."""
        if isinstance(source, Photo):
            photo, faces = source, self._chosen(source, Choice())
        else:
            photo, faces = self._find(source, lambda photo: self._chosen(photo, Choice()))
        faces = [face for face in faces if wanted(photo, face)]
        return photo, self._observed(photo, faces)

    def snapshot(self, data: bytes, face: Detection) -> bytes:
        """Of a face that has been found in this file before."""
        return crops.snapshot(self._find(data, lambda _: [face])[0], face)

    def surroundings(self, data: bytes, face: Detection, every: list[Detection]) -> bytes:
        """Likewise."""
        return crops.surroundings(self._find(data, lambda _: [face])[0], face, every)

    def embed_face(self, photo: Photo, face: Detection) -> np.ndarray:
        """One that another model's detector has found."""
        return self._embed(self.model.alignment.cut(photo, face))

    def observe_one(
        self, data: bytes, selector: str | None, judge: Judge | None = None
    ) -> Observation:
        photo, [face] = self._find(data, lambda photo: [self._only(photo, selector)])
        return self._observed(photo, [face], judge)[0]

    def observe_for_enrolment(
        self, data: bytes, selector: str | None, judge: Judge | None = None
    ) -> FaceToEnrol:
        photo, [face] = self._find(data, lambda photo: [self._only(photo, selector)])
        [observation] = self._observed(photo, [face], judge)
        crop = crops.crop_of(photo, face)
        if max(photo.width, photo.height) > digests.SIDE:
            photo = self._decode(data, digests.SIDE)
        return FaceToEnrol(observation, crop, *digests.of(photo, face))

    def embed_crop(self, crop: Crop) -> np.ndarray:
        """Even if the detector cannot find the crop's face again."""
        aligned = self.model.alignment.cut_stored(crop)
        if aligned is None:
            face = crops.own_face(crop, self._detect(crop.photo))
            aligned = self.model.alignment.cut(crop.photo, face)
        return self._embed(aligned)

    def _find(
        self, data: bytes, choose: Callable[[Photo], list[Detection]]
    ) -> tuple[Photo, list[Detection]]:
        """Only a very large photo with a small face in it is decoded a second time."""
        faces = choose(photo := self._decode(data, decoding.WORKING_SIDE))
        smallest = min((face.size for face in faces), default=math.inf)
        if photo.scale == 1 or smallest * photo.scale >= ENOUGH:
            return photo, faces
        side = 2 * max(photo.width, photo.height) * ENOUGH / smallest  # halving gives half at least
        return (photo := self._decode(data, side)), choose(photo)

    def _decode(self, data: bytes, side: float) -> Photo:
        with self.runtime.stage("decode"):
            return decoding.decode(data, side)

    def _detect(self, photo: Photo) -> list[Detection]:
        detector = self.runtime.get(self.model.detector)
        with self.runtime.stage("detect"):
            return detector.detect(photo)

    def _only(self, photo: Photo, selector: str | None) -> Detection:
        return select(self._detect(photo), photo, selector, self.model.quality.credible)

    def _chosen(self, photo: Photo, choice: Choice) -> list[Detection]:
        faces = [crops.filling(photo)] if choice.whole else self._detect(photo)
        if choice.selector and faces:
            faces = [select(faces, photo, choice.selector, self.model.quality.credible)]
        if len(faces) > MAX_FACES:
            raise TooManyFacesError(
                f"The photo shows {len(faces)} faces, over the limit of {MAX_FACES}.",
                Advice.FEWER_FACES,
            )
        return [face for face in faces if face.confidence >= choice.min_confidence][: choice.limit]

    def _assess(self, photo: Photo, face: Detection, judge: Judge | None = None) -> Observation:
        liveness = judge(photo, face) if judge else None
        with self.runtime.stage("quality"):
            box = crops.levelled_box(photo, face)
            colours = skin_colours(box, face)
            flaws = find_flaws(photo, box, colours, face, self.model.quality)
            return Observation(
                face,
                flaws,
                partial=is_partial(colours, face),
                liveness=liveness,
                clarity=clarity(face),
            )

    def _observed(
        self, photo: Photo, faces: list[Detection], judge: Judge | None = None
    ) -> list[Observation]:
        def observe(batch: list[Detection]) -> list[Observation]:
            return self._embedded(photo, [self._assess(photo, face, judge) for face in batch])

        if not faces:
            return []
        size = self.runtime.get(self.model.embedder).at_once
        batches = [faces[at : at + size] for at in range(0, len(faces), size)]
        return [one for batch in self.runtime.each(observe, batches) for one in batch]

    def _embedded(self, photo: Photo, observations: list[Observation]) -> list[Observation]:
        views = [self.model.alignment.cut(photo, one.face) for one in observations]
        if not isinstance(model := self.model, EmbeddingModel):
            pairs = zip(observations, self._outputs(views), strict=True)
            return [replace(one, embedding=output) for one, output in pairs]
        # Where little of the face shows, a second, mirrored view is worth its time.
        hidden = [
            at for at, one in enumerate(observations) if one.partial or Flaw.COVERED in one.flaws
        ]
        outputs = self._outputs([*views, *(views[at][:, ::-1].copy() for at in hidden)])
        mirrored = dict(zip(hidden, outputs[len(views) :], strict=True))
        embedded = []
        for at, one in enumerate(observations):
            embedding, good = unit(outputs[at]), model.good_length
            if at in mirrored:
                embedding = unit(embedding + unit(mirrored[at]))
            quality = min(1, float(np.linalg.norm(outputs[at])) / good) if good else 1
            embedded.append(
                replace(one, embedding=embedding, quality=quality, clarity=one.clarity * quality)
            )
        return embedded

    def _embed(self, aligned: np.ndarray) -> np.ndarray:
        [output] = self._outputs([aligned])
        return unit(output) if isinstance(self.model, EmbeddingModel) else output

    def _outputs(self, views: Sequence[np.ndarray]) -> np.ndarray:
        embedder = self.runtime.get(self.model.embedder)
        with self.runtime.stage(embedder.stage):
            return embedder.embed([brightened(view) for view in views])
