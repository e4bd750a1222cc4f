"""Animated WebP, which FFmpeg cannot decode, and the test for whether a picture is animated."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from PIL import Image, ImageSequence

from facekeep.vision.decoding import DECODER_FAILURES

UNTIMED_SECONDS = 0.1  # as browsers show a frame that has no duration


def is_animated(path: Path) -> bool:
    failures = (*DECODER_FAILURES, Image.DecompressionBombError)
    with suppress(*failures), Image.open(path, formats=["GIF", "WEBP"]) as image:
        return bool(getattr(image, "is_animated", False))
    return False


def is_webp(file: BinaryIO) -> bool:
    file.seek(0)
    head = file.read(12)
    return head[:4] + head[8:] == b"RIFFWEBP"


def size(file: BinaryIO) -> tuple[int, int]:
    """From the header of an animation. Pillow would first make room for the picture."""
    file.seek(12)
    head = file.read(18)
    if head[:4] != b"VP8X":
        raise ValueError("not an animation")
    return 1 + int.from_bytes(head[12:15], "little"), 1 + int.from_bytes(head[15:], "little")


def times(file: BinaryIO) -> Iterator[float]:
    """When each frame begins. Pillow tells that only after it has decoded the frame."""
    place, at = 12, 0.0
    while file.seek(place) and len(head := file.read(23)) == 23:
        kind, length = struct.unpack_from("<4sI", head)
        if kind == b"ANMF":
            yield at
            at += int.from_bytes(head[20:], "little") / 1000 or UNTIMED_SECONDS
        place += 8 + length + length % 2


def frames(file: BinaryIO) -> Iterator[tuple[float, av.VideoFrame]]:
    starts = list(times(file))
    file.seek(0)
    with Image.open(file, formats=["WEBP"]) as image:
        for at, picture in zip(starts, ImageSequence.Iterator(image), strict=False):
            yield at, av.VideoFrame.from_ndarray(np.asarray(picture.convert("RGB")), "rgb24")
