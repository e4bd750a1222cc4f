"""The one place where a file becomes pixels."""

import io
import math
import struct
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from facekeep.errors import Advice, BadImageError, TooLargeError
from facekeep.vision import formats
from facekeep.vision.changes import Change
from facekeep.vision.inputs import check_size

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")
JPEGS = ("JPEG", "MPO")
MAX_JPEG_PIXELS = 210_000_000  # a baseline JPEG decodes straight to a fraction of its size
MAX_PIXELS = 65_000_000  # all others are held whole for a moment
WORKING_SIDE = 5120  # halving a larger photo leaves the smallest face looked for 20 pixels or more
MAX_WORKING_PIXELS = 52_000_000
PREVIEW_SIDE = 2560
STRIP_ROWS = 256
DARK_AS_8_BITS = 64  # a 16-bit file that stays under this holds 14 bits or fewer
DECODER_FAILURES = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError),
    *(OverflowError, struct.error, cv2.error),
)
# By EXIF orientation. Pillow's `exif_transpose` also rewrites the metadata, and fails if damaged.
TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray  # (rows, columns, 3) uint8 RGB, upright, and perhaps reduced
    width: int  # of the upright original
    height: int
    level: bool = False  # sideways and inverted faces need not be looked for
    change: Change | None = None  # in a clip: how it differs from the frame before

    @property
    def scale(self) -> float:
        """Working pixels per original pixel."""
        return max(self.pixels.shape[:2]) / max(self.width, self.height)

    @cached_property
    def halved(self) -> "Photo":
        """Of the working pixels, as a photo of its own."""
        rows, columns = (side // 2 for side in self.pixels.shape[:2])
        even = self.pixels[: 2 * rows, : 2 * columns]
        return Photo(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA), columns, rows)

    def within(self, side: int) -> "Photo":
        if (factor := math.ceil(max(self.pixels.shape[:2]) / side)) == 1:
            return self
        reduced = np.asarray(Image.fromarray(self.pixels).reduce(factor))
        return replace(self, pixels=reduced)


def set_up_decoders() -> None:
    """Call once in a process, before `decode`."""
    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = None  # `decode` applies its own limits, which phones stay within


def decode(data: bytes, side: float = WORKING_SIDE) -> Photo:
    """Reduced by a whole factor, until no side is over `side`."""
    if not data:
        raise BadImageError("The file is empty. Send a photo.")
    check_size(len(data))
    try:
        data = formats.main_image(data)
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            try:
                return _upright(image, data, side)
            except OSError:
                if image.format not in JPEGS:
                    raise
            whole = formats.with_end_marker(data, progressive="progressive" in image.info)
        with Image.open(io.BytesIO(whole), formats=["JPEG"]) as image:
            return _upright(image, whole, side)
    except UnidentifiedImageError as error:
        if formats.is_clip(data):
            raise BadImageError("The file is a clip, not a photo.", Advice.SEND_AS_CLIP) from error
        raise BadImageError(
            "The file is not an image, or its header is damaged. "
            "Send a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PGM."
        ) from error
    except DECODER_FAILURES as error:
        raise BadImageError("The image is truncated or damaged. Send it again, whole.") from error


def _upright(image: Image.Image, data: bytes, side: float) -> Photo:
    width, height = image.size
    streams = image.format in JPEGS and not image.info.get("progressive")
    limit = MAX_JPEG_PIXELS if streams else MAX_PIXELS
    if width * height > limit:
        raise TooLargeError(
            f"The photo has {width}×{height} pixels, over the limit of {limit // 10**6} "
            "megapixels for its format. Send a smaller copy."
        )
    side = min(side, max(width, height) * math.sqrt(MAX_WORKING_PIXELS / (width * height)))
    shrink = 2 ** max(0, math.ceil(math.log2(max(width, height) / side)))
    image.draft(None, (max(1, width // shrink), max(1, height // shrink)))
    deep = formats.is_deep_colour(image)
    image.load()  # TIFF turns itself upright here, and drops its tag
    orientation = _orientation(image)
    if orientation in (5, 6, 7, 8):
        width, height = height, width
    if deep and np.max(image.getextrema()[:3]) < DARK_AS_8_BITS:
        image = _stretched(formats.deep_colour(data))
    image = _eight_bit(image)
    if (factor := math.ceil(max(image.size) / side)) > 1:
        image = image.reduce(factor)
    image = _opaque_rgb(image)
    if orientation in TO_UPRIGHT:
        image = image.transpose(TO_UPRIGHT[orientation])
    return Photo(_as_array(image), width, height)


def _as_array(image: Image.Image) -> np.ndarray:
    """In strips, since Pillow's own way holds two more copies of the whole."""
    if image.height <= 4 * STRIP_ROWS:
        return np.asarray(image)
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + STRIP_ROWS, image.height)))
        pixels[top : top + STRIP_ROWS] = np.asarray(strip)
    return pixels


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except DECODER_FAILURES:
        return 1  # the detector finds sideways faces by itself


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        return _stretched(np.nan_to_num(np.asarray(image), posinf=0).clip(0))  # Pillow would clip
    if image.mode in ("RGB", "RGBA", "L", "LA", "CMYK"):
        return image
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def _stretched(values: np.ndarray) -> Image.Image:
    """Sensors often fill only 10 or 12 of the 16 bits."""
    full = 2 ** max(1, math.ceil(float(values.max()))).bit_length() - 1
    return Image.fromarray((values * np.float32(255 / full) + 0.5).astype(np.uint8))


def _opaque_rgb(image: Image.Image) -> Image.Image:
    if image.mode in ("RGBA", "LA"):
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
