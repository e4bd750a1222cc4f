"""Turns a decoded frame into the picture that a player would show, for clips and streams alike."""

import math
from fractions import Fraction

import av
import av.filter
import numpy as np
from av.video.reformatter import VideoReformatter

from facekeep.video.frames import MOST_STRETCH, Shape

PQ = 16  # the transfer characteristic of HDR10. HLG is made to look right as it is.
TONE_MAP = "scale", "out_transfer=bt709:out_primaries=bt709:intent=perceptual"
ONE_FIELD = "field", "top"  # a better deinterlacer needs the next frame, and mixes two moments


class Converter:
    """For the frames of one stream. It keeps FFmpeg's tables, which can take seconds to make."""

    def __init__(self, shape: Shape | None = None, longest_side: float = math.inf) -> None:
        self._shape, self._longest_side = shape or Shape(), longest_side
        self._reformatter, self._tagged_rotation = VideoReformatter(), 0
        self._graph: tuple[object, av.filter.Graph] | None = None  # and what it was made for

    def quarter_turns(self, frame: av.VideoFrame) -> int:
        """Anticlockwise. A decoder that has not seen the container's tag leaves it out."""
        self._tagged_rotation = frame.rotation or self._tagged_rotation
        return round((self._tagged_rotation - self._shape.rotation) / 90)

    def pixels(self, frame: av.VideoFrame, pixel_aspect: float) -> np.ndarray:
        """(rows, columns, 3) uint8 RGB: upright, with square pixels. `pixel_aspect` may be 0."""
        if self._shape.aspect_ratio:
            pixel_aspect = self._shape.aspect_ratio * frame.height / frame.width
        width = frame.width * min(MOST_STRETCH, max(1 / MOST_STRETCH, pixel_aspect or 1))
        scale = min(1, self._longest_side / max(width, frame.height))
        size = max(1, round(width * scale)), max(1, round(frame.height * scale))
        rgb = self._reformatter.reformat(self._filtered(frame), *size, "rgb24", threads=1)
        return np.ascontiguousarray(np.rot90(rgb.to_ndarray(), self.quarter_turns(frame)))

    def _filtered(self, frame: av.VideoFrame) -> av.VideoFrame:
        filters = [ONE_FIELD] * frame.interlaced_frame + [TONE_MAP] * (frame.color_trc == PQ)
        if not filters:
            return frame
        purpose = filters, frame.width, frame.height, frame.format.name
        if not self._graph or self._graph[0] != purpose:
            self._graph = purpose, _graph(frame, filters)
        graph = self._graph[1]
        graph.vpush(frame)
        return graph.vpull()


def _graph(frame: av.VideoFrame, filters: list[tuple[str, str]]) -> av.filter.Graph:
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1, 1000)
    )
    steps = [graph.add(*step) for step in (*filters, ("format", "rgb24"))]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    return graph
