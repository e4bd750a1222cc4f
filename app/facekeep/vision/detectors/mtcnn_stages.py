"""MTCNN (Zhang, Zhang, Li and Qiao, 2016): three networks that propose, refine and place faces."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facekeep.vision.detectors.boxes import shifted, squared, suppress_nested, suppress_overlaps
from facekeep.vision.runtime import Session

CELL, STRIDE = 12, 2  # P-Net's window and step, in pixels
PYRAMID_STEP, STRIP_ROWS = 0.709, 80
PROPOSE_AT, REFINE_AT, ACCEPT_AT = 0.6, 0.7, 0.7
# These bound the time and memory that a photo full of face-like texture can take.
MAX_PROPOSALS, MAX_REFINED, BATCH = 6000, 2000, 16


@dataclass(frozen=True)
class Hits:
    boxes: np.ndarray  # (n, 4) left, top, right, bottom
    confidences: np.ndarray  # (n,)
    landmarks: np.ndarray  # (n, 5, 2) x, y of the eyes, nose and mouth corners, left one first


NO_HITS = Hits(np.empty((0, 4)), np.empty(0), np.empty((0, 5, 2)))


class Sampler:
    """Area-averaged patches of one image, from its summed-area table, scaled for the networks."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.height, self.width = pixels.shape[:2]
        # A fourth channel makes a row 16 bytes, which NumPy gathers much faster than 12.
        self._sums = cv2.integral(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)).reshape(-1, 4)

    def patches(self, windows: np.ndarray, side: int) -> np.ndarray:
        """(n, 4) integer windows → (n, 3, side, side) float32."""
        columns = _cells(windows[:, 0], windows[:, 2], side)
        return self._means(*columns, *_cells(windows[:, 1], windows[:, 3], side))

    def strips(self, scale: float) -> Iterator[tuple[int, np.ndarray]]:
        """The scaled image as (first row, (1, 3, rows, columns)) strips that fit a CPU's cache."""
        origin = np.zeros(1, np.intp)
        left, right = _cells(origin, origin + self.width, int(self.width * scale + 1))
        top, bottom = _cells(origin, origin + self.height, int(self.height * scale + 1))
        for row in range(0, top.size - CELL + STRIDE, STRIP_ROWS):
            rows = np.s_[:, row : row + STRIP_ROWS + CELL - STRIDE]
            yield row, self._means(left, right, top[rows], bottom[rows])

    def _means(
        self, left: np.ndarray, right: np.ndarray, top: np.ndarray, bottom: np.ndarray
    ) -> np.ndarray:
        left, right, top, bottom = left[:, None], right[:, None], top[..., None], bottom[..., None]
        above, below = top * (self.width + 1), bottom * (self.width + 1)
        sums = self._sums.take(below + right, axis=0)
        sums -= self._sums.take(below + left, axis=0)
        sums -= self._sums.take(above + right, axis=0)
        sums += self._sums.take(above + left, axis=0)
        areas = (bottom - top).astype(np.float32) * (right - left).astype(np.float32)
        means = sums.transpose(0, 3, 1, 2)[:, :3].astype(np.float32, order="C")
        means /= 128 * areas[:, None]
        means -= 127.5 / 128
        return means

    def windows(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The boxes that touch the image, and their parts within it. Boxes count from 1."""
        windows = boxes.astype(np.intp) - [1, 1, 0, 0]
        windows = windows.clip(0, [self.width, self.height] * 2)
        inside = (windows[:, 2:] > windows[:, :2]).all(axis=1)
        return boxes[inside], windows[inside]


def _cells(start: np.ndarray, stop: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    edges = (stop - start)[:, None] * np.arange(count + 1)
    return start[:, None] + edges[:, :-1] // count, start[:, None] - (-edges[:, 1:] // count)


class Mtcnn:
    def __init__(self, pnet: Session, rnet: Session, onet: Session) -> None:
        self._pnet, self._rnet, self._onet = pnet, rnet, onet

    def detect(self, pixels: np.ndarray, smallest_face: float) -> Hits:
        """Upright faces in a (height, width, 3) uint8 RGB image."""
        image = Sampler(pixels)
        return self._place(image, self._refine(image, self._propose(image, smallest_face)))

    def score_turns(self, patch: np.ndarray) -> np.ndarray:
        """(3,): O-Net's confidence in a square patch, turned sideways and upside down."""
        small = Sampler(patch).patches(np.array([[0, 0, len(patch), len(patch)]]), 48)
        turned = np.concatenate([np.rot90(small, turns, (2, 3)) for turns in (1, 2, 3)])
        return self._onet.run(None, {"pixels": turned})[2][:, 1]

    def _propose(self, image: Sampler, smallest_face: float) -> np.ndarray:
        found = [np.empty((0, 9), np.float32)]
        scale = CELL / smallest_face
        while min(image.width, image.height) * scale >= CELL:
            level = np.vstack([self._scan(*strip, scale) for strip in image.strips(scale)])
            found.append(level[suppress_overlaps(level[:, :4], level[:, 4], 0.5)])
            scale *= PYRAMID_STEP
        proposals = np.vstack(found)
        kept = suppress_overlaps(proposals[:, :4], proposals[:, 4], 0.7)[:MAX_PROPOSALS]
        return squared(shifted(proposals[kept, :4], proposals[kept, 5:], padding=0))

    def _scan(self, first_row: int, strip: np.ndarray, scale: float) -> np.ndarray:
        """(n, 9): each proposal's box, score and four offsets."""
        offsets, scores = self._pnet.run(None, {"pixels": strip})
        rows, columns = np.nonzero(scores[0, 1] >= PROPOSE_AT)
        if not len(rows):
            return np.empty((0, 9))
        corners = np.column_stack([columns * STRIDE, rows * STRIDE + first_row])
        # In float32, so that edges round as in facenet-pytorch.
        boxes = np.floor(
            np.hstack([corners + 1, corners + CELL]).astype(np.float32) / np.float32(scale)
        )
        return np.column_stack([boxes, scores[0, 1, rows, columns], offsets[0, :, rows, columns]])

    def _refine(self, image: Sampler, boxes: np.ndarray) -> np.ndarray:
        boxes, windows = image.windows(boxes)
        if not len(boxes):
            return boxes
        offsets, scores = _run(self._rnet, image, windows, 24)
        kept = np.flatnonzero(scores[:, 1] > REFINE_AT)
        kept = kept[suppress_overlaps(boxes[kept], scores[kept, 1], 0.7)[:MAX_REFINED]]
        return squared(shifted(boxes[kept], offsets[kept]))

    def _place(self, image: Sampler, boxes: np.ndarray) -> Hits:
        boxes, windows = image.windows(boxes)
        if not len(boxes):
            return NO_HITS
        offsets, points, scores = _run(self._onet, image, windows, 48)
        sizes = boxes[:, None, 2:] - boxes[:, None, :2] + 1
        landmarks = points.reshape(-1, 2, 5).transpose(0, 2, 1) * sizes + boxes[:, None, :2] - 1
        boxes = shifted(boxes, offsets)
        kept = np.flatnonzero(scores[:, 1] > ACCEPT_AT)
        kept = kept[suppress_nested(boxes[kept], scores[kept, 1], 0.7)]
        return Hits(boxes[kept], scores[kept, 1], landmarks[kept])


def _run(network: Session, image: Sampler, windows: np.ndarray, side: int) -> list[np.ndarray]:
    batches = [
        network.run(None, {"pixels": image.patches(windows[at : at + BATCH], side)})
        for at in range(0, len(windows), BATCH)
    ]
    return [np.concatenate(output) for output in zip(*batches, strict=True)]
