import io
import struct

import cv2
import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from facekeep.errors import BadImageError
from facekeep.vision.decoding import decode
from tests.support.photos import orl, saved, scene

pytestmark = pytest.mark.usefixtures("runtime")


@pytest.fixture(scope="module")
def portrait():
    return scene((340, 240), (orl(1), 60, 30, 1.4))


def tiff(*pages):
    """Each page is an image and its tags."""
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for image, tags in pages:
            image.save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
    return file.getvalue()


def with_sub_image(*pages):
    """The second page hangs below the first, as in TIFF/EP and most RAW files."""
    (first, tags), second = pages
    data = bytearray(tiff((first, tags | {330: 0x5A5A5A5A}), second))
    [start] = struct.unpack_from("<I", data, 4)
    link = start + 2 + 12 * struct.unpack_from("<H", data, start)[0]
    below, data[link : link + 4] = data[link : link + 4], bytes(4)
    return bytes(data).replace(b"ZZZZ", below, 1)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_is_read_without_its_end_marker_but_not_without_any_of_its_data(portrait, options):
    whole = saved(portrait, "JPEG", quality=90, **options)
    for missing in (1, 2):
        assert (decode(whole[:-missing]).pixels == decode(whole).pixels).all()
    between_scans = [at for at in range(len(whole)) if whole[at : at + 2] == b"\xff\xc4"][4:]
    for end in (-6, -40, -400, len(whole) // 2, *between_scans):
        with pytest.raises(BadImageError, match="truncated"):
            decode(whole[:end])


@pytest.mark.parametrize("layout", [tiff, with_sub_image])
def test_a_tiff_s_main_image_is_read_instead_of_its_preview(portrait, layout):
    data = layout((portrait.resize((48, 34)), {254: 1}), (portrait, {}))
    assert (decode(data).pixels == np.asarray(portrait)).all()


def test_an_unmarked_preview_is_known_by_its_shape_and_a_first_page_is_not_one(portrait):
    assert decode(tiff((portrait.resize((48, 34)), {}), (portrait, {}))).width == 340
    assert decode(tiff((portrait, {}), (portrait.resize((900, 1200)), {}))).width == 340


def test_a_raw_file_is_refused_by_name(portrait):
    preview, plain = portrait.resize((160, 120)), saved(portrait, "TIFF")
    nikon = with_sub_image(
        (preview, {254: 1, 271: "NIKON CORPORATION"}), (portrait.convert("L"), {})
    )
    grey, mosaic = (struct.pack("<HHIH", 262, 3, 1, kind) for kind in (1, 32803))
    files = {
        "DNG": tiff((preview, {254: 1, 50706: b"\1\4\0\0"})),
        "NEF": nikon.replace(grey, mosaic),
        "CR2": plain[:8] + b"CR\2\0" + plain[12:],
        "CR3": b"\0\0\0\x18ftypcrx \0\0\0\1crx isom",
        "RAF": b"FUJIFILMCCD-RAW 0201" + saved(preview, "JPEG"),
    }
    for kind, data in files.items():
        with pytest.raises(BadImageError, match=rf"RAW file \({kind}\)"):
            decode(data)
    assert decode(tiff((portrait, {271: "NIKON CORPORATION"}))).width == 340


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_16_bit_colour_is_read_however_many_of_the_bits_it_uses(portrait, suffix, bits):
    values = np.asarray(portrait)[..., ::-1] * ((2**bits - 1) / 255)
    data = cv2.imencode(suffix, values.round().astype(np.uint16))[1].tobytes()
    assert abs(decode(data).pixels - np.asarray(portrait, int)).max() <= 1


def test_a_12_bit_tiff_is_turned_upright_once(portrait):
    values = (np.asarray(portrait)[..., ::-1] * (4095 / 255)).round().astype(np.uint16)
    data = cv2.imencode(".tif", values)[1].tobytes()
    planar, turned = (struct.pack("<HHIH", *tag) for tag in ((284, 3, 1, 1), (274, 3, 1, 6)))
    photo = decode(data.replace(planar, turned))
    assert (photo.width, photo.height) == (240, 340)
    assert abs(photo.pixels - np.rot90(np.asarray(portrait, int), -1)).max() <= 1


def test_an_image_that_is_merely_dark_stays_as_it_is():
    assert decode(saved(Image.new("RGB", (9, 9), (9, 5, 3)))).pixels[0, 0].tolist() == [9, 5, 3]
