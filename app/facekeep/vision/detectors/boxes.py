"""Geometry of many boxes at once. A row is (left, top, right, bottom) in pixels."""

import cv2
import numpy as np

from facekeep.vision.faces import Detection

MAX_BOXES = 20_000  # suppression takes quadratic time


def squared(boxes: np.ndarray) -> np.ndarray:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    halves = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True) / 2
    return np.hstack([centres - halves, centres + halves])


def shifted(boxes: np.ndarray, offsets: np.ndarray, padding: int = 1) -> np.ndarray:
    """Moves each edge by its offset, given as a share of the box's size."""
    return boxes + offsets * np.tile(boxes[:, 2:] - boxes[:, :2] + padding, 2)


def suppress_overlaps(boxes: np.ndarray, scores: np.ndarray, limit: float) -> np.ndarray:
    """Indices of the best boxes whose intersection over union stays within `limit`."""
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(np.float64)
    kept = cv2.dnn.NMSBoxes(rectangles, scores, 0, limit, top_k=MAX_BOXES)
    return np.asarray(kept, dtype=np.intp)


def suppress_nested(boxes: np.ndarray, scores: np.ndarray, limit: float) -> np.ndarray:
    """As `suppress_overlaps`, but overlap is a share of the smaller box."""
    areas = (boxes[:, 2:] - boxes[:, :2] + 1).prod(axis=1)
    kept, left = [], np.argsort(-scores)
    while len(left):
        best, left = left[0], left[1:]
        kept.append(best)
        low = np.maximum(boxes[best, :2], boxes[left, :2])
        high = np.minimum(boxes[best, 2:], boxes[left, 2:])
        shared = np.maximum(high - low + 1, 0).prod(axis=1)
        left = left[shared <= limit * np.minimum(areas[best], areas[left])]
    return np.array(kept, dtype=np.intp)


def distinct(faces: list[Detection]) -> list[Detection]:
    """Of those that several passes have found in one place, the most confident."""
    if len(faces) < 2:
        return faces
    boxes = np.array([[f.box.x, f.box.y, f.box.width, f.box.height] for f in faces])
    boxes[:, 2:] += boxes[:, :2]
    confidences = np.array([face.confidence for face in faces])
    return [faces[index] for index in suppress_nested(boxes, confidences, 0.4)]


def unturned(points: np.ndarray, image: np.ndarray, turns: int) -> np.ndarray:
    """Maps (..., 2) x, y points of `np.rot90(image, turns)` back into `image`."""
    if not turns:
        return points
    centre = np.array(image.shape[1::-1]) / 2
    quarter = np.array([[0, 1], [-1, 0]])
    centred = points - (centre[::-1] if turns % 2 else centre)
    return centred @ np.linalg.matrix_power(quarter, turns) + centre
