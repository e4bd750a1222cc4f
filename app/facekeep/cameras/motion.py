"""Whether a picture has changed enough for a face to have come into it."""

import av
import cv2
import numpy as np

THUMBNAIL = 160  # pixels across, at which a sensor's noise has averaged out
LEVELS = 12  # of grey, by which a cell must change
CELLS = 6  # a face of 24 pixels in 720p covers nine


class Motion:
    def __init__(self) -> None:
        self._before: np.ndarray | None = None

    def since_last(self, frame: av.VideoFrame) -> bool:
        """Since it last said yes, so that a slow change adds up."""
        height = max(1, THUMBNAIL * frame.height // frame.width)
        now = frame.to_ndarray(format="gray", width=THUMBNAIL, height=height, interpolation="AREA")
        before = self._before
        same_size = before is not None and before.shape == now.shape
        if same_size and (cv2.absdiff(now, before) > LEVELS).sum() < CELLS:
            return False
        self._before = now
        return True
