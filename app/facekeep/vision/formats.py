"""The quirks of file formats that Pillow would misread in silence, or refuse without need."""

import io
import math
import re
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, TiffImagePlugin

from facekeep.errors import BadImageError

Tag = ExifTags.Base
Page = TiffImagePlugin.ImageFileDirectory_v2
END_OF_IMAGE, PROGRESSIVE_FRAME, START_OF_SCAN = b"\xff\xd9", b"\xff\xc2", b"\xff\xda"
RAW_SIGNATURES = {
    "CR2": rb"II\*\0....CR",
    "CR3": rb"....ftypcrx ",
    "ORF": rb"IIRO|IIRS|MMOR",
    "RAF": rb"FUJIFILMCCD-RAW",
    "RW2": rb"IIU\0",
}
RAW_BY_MAKER = {"NIKON": "NEF", "SONY": "ARW", "PENTAX": "PEF"}
SENSOR_DATA = (32803, 34892)  # TIFF's photometric interpretations for it
REDUCED = 1  # the bit of NewSubfileType that marks a preview
MOST_PAGES = 16


def main_image(data: bytes) -> bytes:
    """The file, with a TIFF's header pointing past any preview. It refuses RAW files by name."""
    for kind, signature in RAW_SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            raise _raw(kind)
    if not data.startswith(tuple(TiffImagePlugin.PREFIXES)):
        return data
    header = data[: 16 if 43 in data[2:4] else 8]  # BigTIFF's is longer
    pages = dict(islice(_pages(data, header), MOST_PAGES))
    if not (first := next(iter(pages.values()), None)):
        raise ValueError("no image")
    if Tag.DNGVersion in first:
        raise _raw("DNG")
    if any(page.get(Tag.PhotometricInterpretation) in SENSOR_DATA for page in pages.values()):
        maker = str(first.get(Tag.Make)).upper().partition(" ")[0]
        raise _raw(RAW_BY_MAKER.get(maker, "sensor data"))
    largest = max(pages, key=lambda offset: math.prod(_size(pages[offset])))
    if not _is_preview(first, pages[largest]):
        return data
    half = len(header) // 2
    offset = largest.to_bytes(half, "little" if data.startswith(b"II") else "big")
    return header[:half] + offset + data[len(header) :]


def is_clip(data: bytes) -> bool:
    """For an error's words alone: MP4, MOV, Matroska, AVI, FLV or MPEG-TS."""
    files = rb"....ftyp(isom|iso\d|mp4|qt  |M4V|3g)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01"
    return bool(re.match(files + rb"|(G.{187}){3}|(.{4}G.{187}){3}", data, re.S))


def _raw(kind: str) -> BadImageError:
    return BadImageError(f"The file is a camera RAW file ({kind}). Export it as JPEG or TIFF.")


def _pages(data: bytes, header: bytes) -> Iterator[tuple[int, Page]]:
    """The offset and tags of each image: those in a row, and those below another."""
    file, offsets = io.BytesIO(data), [Page(header).next]
    while offsets:
        if not (offset := offsets.pop(0)):
            continue
        file.seek(offset)
        (page := Page(header)).load(file)
        yield offset, page
        offsets += [*np.ravel(page.get(Tag.SubIFDs, ())).tolist(), page.next]


def _size(page: Page) -> tuple[int, int]:
    return int(page.get(Tag.ImageWidth, 0)), int(page.get(Tag.ImageLength, 0))


def _is_preview(page: Page, other: Page) -> bool:
    """It is marked as one, or is small and of the other's shape."""
    (width, height), (full_width, full_height) = _size(page), _size(other)
    scale = full_width / max(width, 1)
    small_copy = scale >= 2 and abs(full_height / scale - height) <= 1
    return small_copy or bool(page.get(Tag.NewSubfileType, 0) & REDUCED)


def with_end_marker(data: bytes, *, progressive: bool) -> bytes:
    """A JPEG that lacks it, if all its picture data is there. Pillow would paint the rest grey."""
    whole = data.removesuffix(b"\xff") + END_OF_IMAGE
    simplejpeg.decode_jpeg(whole, "gray", min_height=1, min_width=1, strict=True)
    if progressive and not _all_scans(data):
        raise ValueError("cut between two scans")
    return whole


def _all_scans(data: bytes) -> bool:
    """Whether a progressive JPEG has the last bit of all 64 coefficients of each component."""
    frame = data[data.rfind(PROGRESSIVE_FRAME) :]
    finished = 0
    for scan in frame.split(START_OF_SCAN)[1:]:
        components = scan[2]
        first, last, bits = scan[3 + 2 * components :][:3]
        finished += 0 if bits & 0x0F else components * (last - first + 1)
    return finished >= 64 * frame[9]


def is_deep_colour(image: Image.Image) -> bool:
    """Whether it has 16 bits a channel, of which Pillow keeps the upper 8. Ask before loading."""
    arguments = [str(tile.args) for tile in getattr(image, "tile", [])[:1]]
    deep = any(";16" in text or "65535" in text for text in arguments)
    return deep and image.mode in ("RGB", "RGBA") and image.format in ("PNG", "TIFF", "PPM")


def deep_colour(data: bytes) -> np.ndarray:
    """(rows, columns, 3) uint16 RGB."""
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
        raise ValueError("unreadable at its full depth")
    return pixels[..., ::-1]
