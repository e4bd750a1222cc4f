"""Pictures that show a person what the service saw."""

import io
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facekeep.vision.crops import CROP_SIDE
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Box
from facekeep.vision.warp import features
from facekeep.vision.warp.mesh import Mesh
from facekeep.vision.warp.warper import Fit

GREEN, AMBER, INK = "#4ade80", "#fbbf24", "#111827"
CAPTION_HEIGHT, GAP = 28, 8


def alignment_png(crop: np.ndarray, fit: Fit, mesh: Mesh, weights: np.ndarray | None) -> bytes:
    """Five panels. `weights` are RSC's, for `features.edges`; None where nobody is enrolled."""
    marked, meshed = Image.fromarray(crop), Image.fromarray(crop)
    for point in fit.landmarks:
        ImageDraw.Draw(marked).circle(point.tolist(), 1.5, GREEN)
    for triangle in mesh.on_face(fit.landmarks)[mesh.triangles]:
        ImageDraw.Draw(meshed).polygon(triangle.ravel().tolist(), outline=GREEN)
    face = fit.warp[features.EDGE_WINDOW]
    trust = (
        np.ones(features.EDGE_SHAPE) if weights is None else weights.reshape(features.EDGE_SHAPE)
    )
    trust = cv2.resize(trust.mean(axis=0), face.shape[::-1])[..., None]
    weighed = Image.fromarray(
        (face[..., None] * trust + (1 - trust) * [255, 0, 0]).astype(np.uint8)
    )
    panels = {
        "Landmarks": marked,
        "Mesh": meshed,
        "Warped": Image.fromarray(fit.warp),
        "Final crop": Image.fromarray(face),
        "Weights: nobody enrolled" if weights is None else "Weights: red counts less": weighed,
    }
    sheet = Image.new("RGB", (5 * CROP_SIDE + 4 * GAP, CROP_SIDE + CAPTION_HEIGHT), INK)
    for at, (caption, panel) in enumerate(panels.items()):
        left, width = at * (CROP_SIDE + GAP), CROP_SIDE * panel.width // panel.height
        sheet.paste(panel.resize((width, CROP_SIDE)), (left + (CROP_SIDE - width) // 2, 0))
        middle = (left + CROP_SIDE // 2, CROP_SIDE + CAPTION_HEIGHT // 2)
        ImageDraw.Draw(sheet).text(middle, caption, "white", anchor="mm", font_size=16)
    file = io.BytesIO()
    sheet.save(file, "PNG")
    return file.getvalue()


def annotated(photo: Photo, faces: Sequence[tuple[Box, str | None]]) -> Image.Image:
    """The photo with a numbered box and a name for each face."""
    image = Image.fromarray(photo.pixels)
    draw, font = ImageDraw.Draw(image), _font(max(12, max(image.size) // 55))
    for number, (box, person) in enumerate(faces, 1):
        x, y, width, height = (value * photo.scale for value in vars(box).values())
        colour, label = (GREEN, f"{number} {person}") if person else (AMBER, f"{number} unknown")
        draw.rectangle(
            (x, y, x + width, y + height), outline=colour, width=max(2, image.width // 400)
        )
        left = max(0, min(x, image.width - draw.textlength(label, font)))
        corner = (left, min(y + height + 2, image.height - 1.4 * max(12, max(image.size) // 55)))
        draw.text(corner, label, colour, font, stroke_width=2, stroke_fill=INK)
    return image


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little beyond ASCII, so a system font comes first."""
    for name in ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
