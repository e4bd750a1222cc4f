"""MTCNN on whole photos: any way up, and however tightly framed."""

import math
from dataclasses import replace

import cv2
import numpy as np

from facekeep.vision.decoding import Photo
from facekeep.vision.detectors.boxes import distinct, unturned
from facekeep.vision.detectors.mtcnn_stages import Mtcnn
from facekeep.vision.faces import Detection, box_within, smallest_face
from facekeep.vision.light import brightened_throughout

# MTCNN fires on about 4 in 10 sideways or inverted faces, but with less confidence than upright.
CERTAIN, SURE, TURNED = 0.9998, 0.99, 0.95
CREDIBLE = 0.9  # below this, a face much smaller than the largest is usually texture
SPECK = 0.3  # of the largest face's size
FRAMED_SIDE = 160
LONGEST_SIDE = 2560  # its sums over a larger picture would take much memory


class MtcnnDetector:
    def __init__(self, mtcnn: Mtcnn) -> None:
        self._mtcnn = mtcnn

    def detect(self, photo: Photo) -> list[Detection]:
        photo = photo.within(LONGEST_SIDE)
        photo = replace(photo, pixels=brightened_throughout(photo.pixels))
        smallest = smallest_face(photo)
        faces = self._pass(photo, photo.pixels, smallest)
        if not photo.level and self._doubtful(photo, faces):
            if not faces:  # most likely there is no face, so look more cheaply
                smallest = max(smallest, max(photo.width, photo.height) / 32)
            for turns in (1, 2, 3):
                turned = self._pass(photo, photo.pixels, smallest, turns)
                faces += [face for face in turned if face.confidence >= TURNED]
            if not any(face.confidence >= SURE for face in faces):
                faces += self._framed(photo)
            faces = distinct(faces)
        largest = max((face.size for face in faces), default=0)
        kept = [f for f in faces if f.confidence >= CREDIBLE or f.size >= SPECK * largest]
        return sorted(kept, key=lambda face: -face.size)

    def _doubtful(self, photo: Photo, faces: list[Detection]) -> bool:
        """Whether a look at the photo turned or framed might do better."""
        largest = max((face.size for face in faces), default=0)
        main = [face for face in faces if face.size >= largest / 2]
        if not any(face.confidence >= SURE for face in main):
            return True
        return any(self._better_turned(photo, face) for face in main if face.confidence < CERTAIN)

    def _better_turned(self, photo: Photo, face: Detection) -> bool:
        side = max(1, round(max(face.width, face.height) * photo.scale))
        centre = (face.x * photo.scale, face.y * photo.scale)
        scores = self._mtcnn.score_turns(cv2.getRectSubPix(photo.pixels, (side, side), centre))
        return bool(scores.max() > min(face.confidence, SURE))

    def _framed(self, photo: Photo) -> list[Detection]:
        """A face that fills the photo needs a border before MTCNN sees it."""
        short, long = sorted((photo.width, photo.height))
        if short < 20 or long > 2 * short:
            return []
        size = (FRAMED_SIDE * photo.width // long, FRAMED_SIDE * photo.height // long)
        small = cv2.resize(photo.pixels, size, interpolation=cv2.INTER_AREA)
        found = [self._pass(photo, small, short / 2, turns, FRAMED_SIDE // 3) for turns in range(4)]
        return [face for faces in found for face in faces if face.confidence >= TURNED]

    def _pass(
        self, photo: Photo, pixels: np.ndarray, smallest: float, turns: int = 0, border: int = 0
    ) -> list[Detection]:
        """Faces that are upright once `pixels` is turned anticlockwise by `turns` quarters."""
        scale = max(pixels.shape[:2]) / max(photo.width, photo.height)
        if border:
            pixels = np.pad(pixels, [(border, border)] * 2 + [(0, 0)], constant_values=128)
        view = np.ascontiguousarray(np.rot90(pixels, turns))
        hits = self._mtcnn.detect(view, smallest * scale)
        faces = []
        for box, confidence, marks in zip(
            hits.boxes, hits.confidences, hits.landmarks, strict=True
        ):
            points = unturned(np.vstack([box.reshape(2, 2), marks]), pixels, turns)
            corners, landmarks = np.split((points - border) / scale, [2])
            (x, y), (width, height) = corners.mean(axis=0), (box[2:] - box[:2]) / scale
            eyes = landmarks[1] - landmarks[0]
            shown = box_within(photo.width, photo.height, np.sort(corners, axis=0).ravel())
            roll = math.atan2(eyes[1], eyes[0])
            if shown.width and shown.height:
                faces.append(
                    Detection(x, y, width, height, float(confidence), shown, roll, landmarks)
                )
        return faces
