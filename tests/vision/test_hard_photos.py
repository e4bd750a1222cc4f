"""Checks that need more, and harder, photos than ORL has."""

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from tests.support.client import ok
from tests.support.photos import lfw_people, opened, saved
from tests.support.variants import first_in_ci

SPOILERS = {
    "16 px": lambda image: saved(image.resize((40, 40), Image.Resampling.LANCZOS)),
    "36 px": lambda image: saved(image.resize((85, 85), Image.Resampling.LANCZOS)),
    "16 px, enlarged": lambda image: saved(image.resize((40, 40)).resize((250, 250))),
    "pixelated": lambda image: saved(image.resize((40, 40)).resize((250, 250), 0)),
    "blurred": lambda image: saved(image.filter(ImageFilter.GaussianBlur(4))),
    "dark": lambda image: saved(ImageEnhance.Brightness(image).enhance(0.15)),
    "compressed": lambda image: saved(image, "JPEG", quality=5),
}


@pytest.fixture(scope="module")
def sample(shared):
    return [photos[0].read_bytes() for photos in list(lfw_people(shared).values())[::19]]


@pytest.mark.slow
def test_forty_people_are_named_before_and_after_a_restart(shared, start_server):
    people, server = (
        list(lfw_people(shared, 4).items())[::15][:40],
        start_server(backends="sface"),
    )
    for name, photos in people:
        for photo in photos[:3]:
            server.api.enrol(name, photo.read_bytes(), face="center", force=True)

    def named(api):
        return [api.who(photos[3].read_bytes(), face="center") == name for name, photos in people]

    before = named(server.api)
    server.stop()
    assert sum(before) >= 36
    assert named(start_server(backends="sface").api) == before


@pytest.mark.parametrize("backend", first_in_ci("sface", "facenet"))
def test_few_ordinary_faces_are_refused_for_quality(pipeline_of, sample, backend):
    vision = pipeline_of(backend)
    assert np.mean([bool(vision.observe_one(data, "center").flaws) for data in sample]) <= 0.02


@pytest.mark.parametrize("backend", first_in_ci("sface", "facenet"))
@pytest.mark.parametrize("kind", SPOILERS)
def test_junk_gets_no_name_from_a_gallery_of_the_same_junk(new_api, sample, kind, backend):
    api, degraded = new_api(backend), [SPOILERS[kind](opened(data)) for data in sample[:65]]
    for number, photo in enumerate(degraded[:15]):
        assert api.send(
            "/faces", photo, person=f"p{number}", face="center", force=True
        ).status_code in (201, 422)  # the face may not be found
    assert len(api.names()) >= 12
    faces = [face for photo in degraded[15:] for face in api.identify(photo, face="center")]
    assert sum(bool(face["person"]) for face in faces) <= 1
    assert sum(face["reason"] == "poor_quality" for face in faces) >= 42


def test_things_that_are_not_faces_get_no_name(api, shared, sample):
    for number, data in enumerate(sample[:15]):
        blurred = SPOILERS["blurred"](opened(data))
        assert api.send(
            "/faces", blurred, person=f"p{number}", face="center", force=True
        ).status_code in (201, 422)  # the face may not be found
    assert len(api.names()) >= 12
    things = [file.read_bytes() for file in (shared / "formats").glob("p*/[bf]*.*")]
    things += [
        saved(opened(data).crop((0, 195, 250, 250)).resize((500, 110))) for data in sample[20:70]
    ]
    assert len(things) > 100
    assert api.who(sample[30], face="center") is None
    api.enrol("someone", sample[30], face="center")
    assert api.who(sample[30], face="center") == "someone"
    assert [face for thing in things for face in api.identify(thing) if face["person"]] == []


def test_full_size_portraits_enrol_without_a_choice_of_face(api, shared):
    photos = shared / "photos"
    for name in ("Joe_Biden_1", "Kenneth_Ham_2", "Rex_Walheim_1"):
        api.enrol(name[:-2], (photos / f"{name}.jpg").read_bytes())
    assert api.who((photos / "Rex_Walheim_2.jpg").read_bytes()) == "Rex_Walheim"
    crew = ok(api.send("/detect", (photos / "expedition38.jpg").read_bytes()))["faces"]
    assert sum(face["confidence"] > 0.95 for face in crew) == 6
