"""Webcam frames of live people and of their prints, from NUAA."""

import io

from PIL import Image

from tests.support.photos import saved


def frames(shared, kind, person=1):
    return [path.read_bytes() for path in sorted((shared / f"nuaa/{kind}/{person:04}").iterdir())]


def opened(data):
    return Image.open(io.BytesIO(data))


def shrunk(data, factor):
    """The same frame, from further away."""
    frame, scene = opened(data), Image.new("RGB", opened(data).size, "grey")
    scene.paste(frame.reduce(factor), (200, 150))
    return saved(scene, "JPEG", quality=95)
