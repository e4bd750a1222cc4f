"""Clips made from real faces."""

import io
import time

import av
import numpy as np

from tests.support.photos import orl, scene

SIZE = (480, 240)


def shot(*placed, size=SIZE):
    """A frame with each (ORL person, left) in it, later ones in front."""
    return scene(size, *((orl(person, 3), round(left), 40, 1.3) for person, left in placed))


def filmed(frames, format="mp4", codec="libx264", rate=8, rotation=0, gop=None):
    """With a `rotation`, it is stored as a phone would: turned, with a tag that turns it back."""
    file = io.BytesIO()
    with av.open(file, "w", format=format) as container:
        options = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, rate=rate, options=options)
        stream.pix_fmt, stream.bit_rate = "yuvj420p" if codec == "mjpeg" else "yuv420p", 2_000_000
        if gop:
            stream.options |= {"g": str(gop), "sc_threshold": "0"}
        if rotation:
            stream.set_display_rotation(rotation)
        for number, picture in enumerate(frames):
            pixels = np.ascontiguousarray(np.rot90(np.asarray(picture), -rotation // 90))
            if not number:
                stream.height, stream.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def frame_at(path, seconds):
    with av.open(str(path)) as container:
        return next(f for f in container.decode(video=0) if f.time >= seconds).to_image()


def pacing(*placed, size=SIZE):
    """A function that gives a `shot` in which everyone sways, and so is no picture on the wall."""
    frames = [
        shot(*((who, left + step) for who, left in placed), size=size) for step in (0, 20, 40)
    ]
    return lambda: frames[int(time.monotonic() * 2) % 3]
