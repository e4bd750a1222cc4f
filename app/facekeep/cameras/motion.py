"""Whether a picture has changed enough for a face to have come into it."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from facekeep.cameras.areas import Areas

THUMBNAIL = 160  # pixels across, at which a sensor's noise has averaged out
LEVELS = 12  # of grey, by which a cell must change
CELLS = 6  # a face of 24 pixels in 720p covers nine


class Motion:
    def __init__(self, areas: Areas) -> None:
        self._before: np.ndarray | None = None
        self._mask, self._reformatter = cache(areas.mask), VideoReformatter()

    def since_last(self, frame: av.VideoFrame, quarter_turns: int) -> bool:
        """Since it last said yes, so that a slow change adds up."""
        height = max(1, THUMBNAIL * frame.height // frame.width)
        grey = self._reformatter.reformat(
            frame, THUMBNAIL, height, "gray", interpolation="AREA", threads=1
        )
        now, before = np.rot90(grey.to_ndarray(), quarter_turns).astype(np.int16), self._before
        if before is not None and before.shape == now.shape:
            mask = self._mask(*now.shape)
            if (abs(now - before)[mask] > LEVELS).sum() < min(CELLS, 1 + mask.sum() // 2):
                return False
        self._before = now
        return True
