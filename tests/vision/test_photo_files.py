from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageOps

from facekeep.errors import BadImageError, TooLargeError
from facekeep.vision.decoding import decode
from tests.support.photos import centre, opened, orl, saved, scene


def sixteen_bit(image, scale=257):
    return Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * scale)


def cut_out(image):
    """Transparent outside the portrait, with other colours hidden there."""
    pixels = np.array(image.convert("RGBA"))
    pixels[:, 260:] = (255, 0, 255, 0)
    return Image.fromarray(pixels)


FILES = {
    "jpeg": lambda image: saved(image, "JPEG", quality=90),
    "progressive": lambda image: saved(image, "JPEG", progressive=True),
    "cmyk": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "mpo": lambda image: saved(image, "MPO", save_all=True, append_images=[image.rotate(180)]),
    "trailing bytes": lambda image: saved(image, "JPEG") + b"a motion photo's video" * 99,
    "damaged exif": lambda image: saved(image, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7fjunk"),
    "alpha": lambda image: saved(cut_out(image)),
    "grey with alpha": lambda image: saved(cut_out(image).convert("LA")),
    "palette": lambda image: saved(image.quantize()),
    "16-bit": lambda image: saved(sixteen_bit(image)),
    "12 of 16 bits": lambda image: saved(sixteen_bit(image, 16), "TIFF"),
    "pgm": lambda image: saved(image.convert("L"), "PPM"),
    "16-bit pgm": lambda image: saved(sixteen_bit(image), "PPM"),
    **{
        f: lambda image, f=f: saved(image, f)
        for f in ("WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
    },
}
UNDO_ORIENTATION = {6: 8, 8: 6}


@pytest.fixture(scope="module", params=["sface", "facenet"])
def vision(request, pipeline_of):
    """One for each detector."""
    return pipeline_of(request.param)


@pytest.fixture(scope="module")
def portrait():
    return scene((340, 240), (orl(1), 60, 30, 1.4))


@pytest.fixture(scope="module")
def reference(vision, portrait):
    [seen] = vision.observe(saved(portrait))
    return seen.embedding, centre(vars(seen.face.box))


def assert_same_face(vision, data, embedding, place, within=5):
    [seen] = vision.observe(data)
    assert not seen.flaws
    assert seen.embedding @ embedding > 0.9
    assert abs(centre(vars(seen.face.box)) - place).max() < within


@pytest.mark.parametrize("kind", FILES)
def test_any_kind_of_file_shows_the_same_face(vision, portrait, reference, kind):
    assert_same_face(vision, FILES[kind](portrait), *reference)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(vision, portrait, reference, orientation, format):
    stored, exif = portrait.copy(), Image.Exif()
    stored.getexif()[0x0112] = UNDO_ORIENTATION.get(orientation, orientation)
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(stored)))
    exif[0x0112] = orientation
    data = saved(stored, format, exif=exif.tobytes())
    assert (decode(data).width, decode(data).height) == portrait.size
    assert_same_face(vision, data, *reference)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_photo_without_a_tag_shows_the_same_person(vision, degrees):
    for person in range(1, 16):
        upright = scene((340, 240), (orl(person), 60, 30, 1.4))
        [seen] = vision.observe(saved(upright))
        marker = Image.new("1", upright.size)
        marker.putpixel(centre(vars(seen.face.box)).astype(int).tolist(), 1)
        place = marker.rotate(degrees, expand=True).getbbox()[:2]
        turned = saved(upright.rotate(degrees, expand=True))
        assert_same_face(vision, turned, seen.embedding, place)


def test_a_face_that_fills_the_frame_is_found(vision):
    for person in range(1, 16):
        [seen] = vision.observe(orl(person))
        x, y, width, height = vars(seen.face.box).values()
        tight = opened(orl(person)).crop((x, y, x + width, y + height))
        [close] = vision.observe(saved(tight.resize((tight.width * 3, tight.height * 3))))
        assert close.embedding @ seen.embedding > 0.6


def test_boxes_in_a_48_megapixel_photo_are_in_its_own_pixels(vision, reference):
    photo = saved(scene((8064, 6048), (orl(1), 6000, 900, 7)), "JPEG")
    place = (reference[1] - [60, 30]) * 5 + [6000, 900]
    assert_same_face(vision, photo, reference[0], place, within=40)


def test_everyone_in_a_group_of_50_is_found(api):
    api.enrol_orl([7, 33])
    placed = [
        (orl(n % 40 + 1, n // 40 + 2), 80 + n % 10 * 390, 300 + n // 10 * 500, 1.6)
        for n in range(50)
    ]
    faces = api.identify(saved(scene((4032, 3024), *placed), "JPEG", quality=90))
    assert len(faces) == 50
    assert sorted(face["person"] for face in faces if face["person"]) == ["s33", "s7"]


@pytest.mark.parametrize("backend", ["sface", "facenet", "rsc"])
@pytest.mark.parametrize("size", [(1, 1), (800, 10), (10, 800), (19, 19), (12, 12), (30000, 2)])
def test_a_sliver_has_no_face(pipeline_of, backend, size):
    assert pipeline_of(backend).observe(saved(Image.effect_noise(size, 60))) == []


def test_the_bytes_decide_the_format_whatever_the_name(api):
    files = {"image": ('顔 "фото".txt', orl(1), "text/plain")}
    assert len(api.post("/detect", files=files).json()["faces"]) == 1


@pytest.mark.parametrize("kind", FILES)
def test_a_cut_or_corrupted_file_is_explained_or_decodes(runtime, portrait, kind):
    data, random = FILES[kind](portrait), np.random.default_rng(0)
    with pytest.raises(BadImageError, match=r"truncated|damaged"):
        decode(data[: len(data) // 4])
    for _ in range(20):
        corrupt = np.frombuffer(data, np.uint8).copy()
        corrupt[random.integers(min(400, len(data)), size=3)] = random.integers(256, size=3)
        with suppress(BadImageError, TooLargeError):
            assert decode(corrupt.tobytes()).pixels.shape[2] == 3


def test_every_sample_file_decodes(runtime, shared):
    files = list((shared / "formats").glob("*/*.*"))
    assert len(files) > 150
    for file in files:
        assert decode(file.read_bytes()).pixels.dtype == np.uint8, file
