"""The mesh warp of Fontaine, Achanta and Süsstrunk, "Face Recognition in Real-World Images"."""

import cv2
import numpy as np
import scipy

# The median of dlib's 68 landmarks over several hundred LFW faces, made symmetric.
# In hundredths of the eye distance, from the point between the eyes.
REFERENCE = np.array([
    # jaw
    (-117, 5), (-115, 35), (-112, 66), (-107, 96), (-97, 126), (-80, 152), (-57, 172),
    (-30, 190), (0, 195), (30, 190), (57, 172), (80, 152), (97, 126), (107, 96),
    (112, 66), (115, 35), (117, 5),
    # brows
    (-92, -19), (-79, -32), (-59, -37), (-39, -35), (-19, -28), (19, -28), (39, -35),
    (59, -37), (79, -32), (92, -19),
    # nose
    (0, -4), (0, 16), (0, 35), (0, 55), (-23, 70), (-12, 74), (0, 78),
    (12, 74), (23, 70),
    # eyes
    (-69, 1), (-57, -6), (-43, -6), (-30, 2), (-44, 5), (-58, 5), (30, 2),
    (43, -6), (57, -6), (69, 1), (58, 5), (44, 5),
    # lips
    (-45, 110), (-30, 101), (-13, 98), (0, 101), (13, 98), (30, 101), (45, 110),
    (31, 125), (14, 132), (0, 133), (-14, 132), (-31, 125), (-38, 110), (-13, 107),
    (0, 108), (13, 107), (38, 110), (13, 118), (0, 119), (-13, 118),
]) / 100  # fmt: skip

# The warp is twice the scale of the paper's 30×30 crop, and shows more of the face.
WARP_SHAPE = (96, 84)  # rows, columns
BETWEEN_EYES, EYE_DISTANCE, EYE_TO_CHIN = (41.5, 28.5), 36, 62
BORDER_POINTS_A_SIDE, BORDER_MARGIN = 4, 14


def affine(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Equation 1: the (3, 2) map that takes rows [x, y, 1] of `source` nearest to `target`."""
    return np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target)[0]


class Mesh:
    """One Delaunay mesh for all faces, so each pixel's place in its triangle is computed once."""

    def __init__(self) -> None:
        rows, columns = WARP_SHAPE
        landmarks = REFERENCE * [EYE_DISTANCE, EYE_TO_CHIN / REFERENCE[8, 1]] + BETWEEN_EYES
        steps = np.linspace(0, 1, BORDER_POINTS_A_SIDE + 1)
        frame = np.array([(x, y) for x in steps for y in steps if {x, y} & {0, 1}])
        border = frame * (np.array([columns, rows]) + 2 * BORDER_MARGIN) - BORDER_MARGIN
        self.points = np.vstack([landmarks, border])
        delaunay = scipy.spatial.Delaunay(self.points)
        self.triangles: np.ndarray = delaunay.simplices
        pixels = np.mgrid[:rows, :columns][::-1].reshape(2, -1).T
        inside = delaunay.find_simplex(pixels)
        to_barycentric = delaunay.transform[inside]
        two = np.einsum("pij,pj->pi", to_barycentric[:, :2], pixels - to_barycentric[:, 2])
        weights = np.column_stack([two, 1 - two.sum(axis=1)]).astype(np.float32)
        starts = np.arange(0, weights.size + 1, 3)
        entries = (weights.ravel(), self.triangles[inside].ravel(), starts)
        self._weights = scipy.sparse.csr_array(entries, shape=(len(pixels), len(self.points)))

    def on_face(self, landmarks: np.ndarray) -> np.ndarray:
        """The mesh's points on a face with these (68, 2) landmarks. The border moves with them."""
        border = np.column_stack([self.points[68:], np.ones(len(self.points) - 68)])
        return np.vstack([landmarks, border @ affine(self.points[:68], landmarks)])

    def warp(self, grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """Every triangle's affine map at once → WARP_SHAPE uint8."""
        sources = self._weights @ self.on_face(landmarks).astype(np.float32)
        return cv2.remap(
            grey,
            sources.reshape(*WARP_SHAPE, 2),
            None,
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REPLICATE,
        )
