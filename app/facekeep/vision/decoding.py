"""The one place where a file becomes pixels."""

import io
import math
import struct
from dataclasses import dataclass

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from facekeep.errors import BadImageError, TooLargeError

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")
MAX_BYTES = 64 * 2**20
MAX_JPEG_PIXELS = 210_000_000  # a baseline JPEG decodes straight to a fraction of its size
MAX_PIXELS = 65_000_000  # all others are held whole for a moment
WORKING_SIDE = 2560
DECODER_FAILURES = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray  # (rows, columns, 3) uint8 RGB, upright, no side over WORKING_SIDE
    width: int  # of the upright original
    height: int

    @property
    def scale(self) -> float:
        """Working pixels per original pixel."""
        return max(self.pixels.shape[:2]) / max(self.width, self.height)


def set_up_decoders() -> None:
    """Call once in a process, before `decode`."""
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = None  # `decode` applies its own limits, which phones stay within


def check_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise TooLargeError(f"The photo is over {MAX_BYTES // 2**20} MiB. Send a smaller copy.")


def decode(data: bytes) -> Photo:
    if not data:
        raise BadImageError("The file is empty. Send a photo.")
    check_size(len(data))
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            return _upright(image)
    except UnidentifiedImageError as error:
        raise BadImageError(
            "The file is not an image, or its header is damaged. "
            "Send a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PGM."
        ) from error
    except DECODER_FAILURES as error:
        raise BadImageError("The image is truncated or damaged. Send it again, whole.") from error


def _upright(image: Image.Image) -> Photo:
    width, height = image.size
    streams = image.format in ("JPEG", "MPO") and not image.info.get("progressive")
    limit = MAX_JPEG_PIXELS if streams else MAX_PIXELS
    if width * height > limit:
        raise TooLargeError(
            f"The photo has {width}×{height} pixels, over the limit of {limit // 10**6} "
            "megapixels for its format. Send a smaller copy."
        )
    shrink = 2 ** max(0, math.ceil(math.log2(max(width, height) / WORKING_SIDE)))
    image.draft(None, (max(1, width // shrink), max(1, height // shrink)))
    image.load()  # TIFF turns itself upright here, and drops its tag
    orientation = _orientation(image)
    if orientation in (5, 6, 7, 8):
        width, height = height, width
    image = _eight_bit(image)
    if (factor := math.ceil(max(image.size) / WORKING_SIDE)) > 1:
        image = image.reduce(factor)
    image = _opaque_rgb(image)
    if orientation != 1:
        # Through a bare copy, so that the tag alone is read and damaged metadata cannot fail.
        image = Image.fromarray(np.asarray(image))
        image.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(image, in_place=True)
    return Photo(np.asarray(image), width, height)


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except DECODER_FAILURES:
        return 1  # the detector finds sideways faces by itself


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow would clip these. Sensors often fill only 10 or 12 of the 16 bits.
        values = np.nan_to_num(np.asarray(image), posinf=0).clip(0)
        full = 2 ** max(1, math.ceil(float(values.max()))).bit_length() - 1
        return Image.fromarray((values * np.float32(255 / full) + 0.5).astype(np.uint8))
    if image.mode in ("RGB", "RGBA", "L", "LA", "CMYK"):
        return image
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def _opaque_rgb(image: Image.Image) -> Image.Image:
    if image.mode in ("RGBA", "LA"):
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
