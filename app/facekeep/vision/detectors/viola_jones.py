"""Viola and Jones's detector: the rsc backend's, which needs no neural network."""

import threading

import cv2
import numpy as np

from facekeep.vision.decoding import Photo
from facekeep.vision.detectors.boxes import suppress_nested, unturned
from facekeep.vision.faces import Detection, box_within, smallest_face, usual_shape

WINDOW = 20  # the cascade's own size, in pixels
SCANNED_FACE = 40  # photos are shrunk until their smallest face is this size
# (quarter turns, overlapping hits needed), until one finds a face
ATTEMPTS = ((0, 3), (1, 8), (3, 8), (2, 8), (0, 1))
TO_FACE_SIZE = 0.9  # its boxes are square, and roomier than MTCNN's


class ViolaJones:
    def __init__(self) -> None:
        self._local = threading.local()  # a cascade serves one thread at a time

    def boxes(self, grey: np.ndarray, smallest: int, neighbours: int) -> np.ndarray:
        """(n, 4): left, top, right, bottom."""
        if not hasattr(self._local, "cascade"):
            file = cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml"
            self._local.cascade = cv2.CascadeClassifier(file)
        found = self._local.cascade.detectMultiScale(grey, 1.1, neighbours, minSize=(smallest,) * 2)
        found = np.array(sorted(map(tuple, found)), float).reshape(-1, 4)
        return np.hstack([found[:, :2], found[:, :2] + found[:, 2:]])

    def detect(self, photo: Photo) -> list[Detection]:
        scale = min(photo.scale, SCANNED_FACE / smallest_face(photo))
        size = round(photo.width * scale), round(photo.height * scale)
        if min(size) < WINDOW:
            return []
        grey = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        border = min(size) // 8  # for faces that fill the frame
        grey = cv2.copyMakeBorder(grey, *[border] * 4, cv2.BORDER_REPLICATE)
        smallest = max(WINDOW, round(smallest_face(photo) * scale))
        for turns, neighbours in ATTEMPTS:
            boxes = self.boxes(np.ascontiguousarray(np.rot90(grey, turns)), smallest, neighbours)
            boxes = boxes[suppress_nested(boxes, boxes[:, 2] - boxes[:, 0], 0.5)]
            corners = (unturned(boxes.reshape(-1, 2, 2), grey, turns) - border) / scale
            faces = [_detection(photo, np.sort(pair, axis=0), turns) for pair in corners]
            if faces := [face for face in faces if face.box.width and face.box.height]:
                return faces
        return []


def _detection(photo: Photo, corners: np.ndarray, turns: int) -> Detection:
    (x, y), size = corners.mean(axis=0), (corners[1, 0] - corners[0, 0]) * TO_FACE_SIZE
    roll = (turns if turns < 3 else -1) * np.pi / 2
    box = box_within(photo.width, photo.height, corners.ravel())
    return Detection(x, y, *usual_shape(size), 1.0, box, roll)
