"""Real faces, and files made from them."""

import io
import zipfile

import numpy as np
import pillow_heif
from PIL import Image

from tests.support import assets

pillow_heif.register_heif_opener()  # for writing; the service's own decoder then takes over reading


def orl(person, photo=1):
    return (assets.orl() / f"s{person}" / f"{photo}.pgm").read_bytes()


def opened(data, draft=None):
    image = Image.open(io.BytesIO(data))
    image.draft(None, draft)
    return image.convert("RGB")


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def scene(size, *placed):
    """A plain picture with each (photo, left, top, scale) pasted in."""
    canvas = Image.new("RGB", size, (60, 70, 80))
    for data, left, top, scale in placed:
        face = opened(data)
        size = round(face.width * scale), round(face.height * scale)
        canvas.paste(face.resize(size, Image.Resampling.LANCZOS), (left, top))
    return canvas


def centre(box):
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return file.getvalue()


def orl_tree(people, photos):
    return {f"s{p}/{photo}.pgm": orl(p, photo) for p in people for photo in photos}


def write_tree(root, files):
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


def lfw_people(shared, at_least=1):
    folders = (sorted(folder.iterdir()) for folder in sorted((shared / "lfw").iterdir()))
    return {photos[0].parent.name: photos for photos in folders if len(photos) >= at_least}


def overlap(a, b):
    """Intersection over union of two (left, top, right, bottom) boxes."""
    shared = np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None).prod()
    return shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared)
