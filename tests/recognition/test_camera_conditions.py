"""Poor probes against people who were enrolled from clean photos."""

import hashlib

import numpy as np
import pytest
from sqlalchemy import text

from facekeep.evaluation.degradations import CONDITIONS
from facekeep.vision.decoding import decode
from tests.support.client import ok, problem
from tests.support.photos import centre, opened, orl, saved, scene

# Of 12. ORL's grey, tightly cut faces are harder to find than real ones.
NAMED = {
    "40 px": 11,
    "32 px": 10,
    "24 px": 7,
    "a fifth of the light": 12,
    "mask": 7,
    "sunglasses": 7,
}
LARGE = [label for label, condition in CONDITIONS.items() if condition.faces > 1]


@pytest.fixture
def shoot(vision):
    def shot(label, people, photo=4):
        files = [orl(person, photo) for person in people]
        sources = [(decode(file), vision.observe_one(file, None).face) for file in files]
        return CONDITIONS[label].shoot(sources, np.random.default_rng(people[0]))

    return shot


def names(api, photo, **fields):
    return [face["person"] for face in api.identify(photo, **fields) if face["person"]]


@pytest.mark.parametrize("label", NAMED)
def test_a_poor_probe_is_named_and_a_poor_stranger_is_not(api, shoot, label):
    api.enrol_orl(range(1, 13), photos=(1, 2, 3))
    right = [names(api, shoot(label, [p]).jpeg) == [f"s{p}"] for p in range(1, 13)]
    assert sum(right) >= NAMED[label]
    for person in range(13, 27):
        assert api.send(
            "/faces", shoot(label, [person]).jpeg, person=f"s{person}", force=True
        ).status_code in (201, 422)  # the face may not be found
    assert len(api.names()) > 18
    assert [name for p in range(27, 41) for name in names(api, shoot(label, [p]).jpeg)] == []


@pytest.mark.parametrize(
    ("label", "flaw"),
    [
        ("32 px", "too_small"),
        ("a fifth of the light", "too_dark"),
        ("mask", "covered"),
        ("sunglasses", "covered"),
        ("mirrored sunglasses", "covered"),
    ],
)
def test_flaws_are_reported_and_keep_a_face_from_being_enrolled(api, shoot, label, flaw):
    api.enrol_orl([3], photos=(1, 2, 3))
    photo = shoot(label, [3]).jpeg
    [face] = api.identify(photo)
    assert (face["person"], flaw in face["flaws"]) == ("s3", True)
    assert ok(api.send("/verify", photo, person="s3"))["match"]
    assert flaw in problem(api.send("/faces", photo, person="s3"), 422, "poor_quality")["flaws"]
    assert api.identify(photo, policy="paper")[0]["reason"] == "poor_quality"


def test_two_poor_faces_never_verify_each_other(api, shoot):
    poor = shoot("32 px", [3]).jpeg
    api.enrol("s3", poor, force=True)
    assert ok(api.send("/verify", poor, person="s3"))["reason"] == "poor_quality"
    for other, match in ((poor, False), (orl(3, 4), True)):
        assert (
            ok(api.post("/verify", files={"image": poor, "other_image": other}))["match"] is match
        )


@pytest.mark.parametrize("label", LARGE)
def test_small_faces_in_a_large_photo_are_cut_from_enough_pixels(api, shoot, label):
    api.enrol_orl(range(1, 11), photos=(1, 2, 3))
    faces = api.identify(shoot(label, range(1, 21)).jpeg)
    assert len(faces) >= 19
    assert {face["person"] for face in faces} <= {None, *(f"s{p}" for p in range(1, 11))}
    assert sum(bool(face["person"]) for face in faces) >= 9
    assert sum(bool(face["flaws"]) for face in faces) <= 2


def test_a_large_photo_is_known_again_by_the_digest_that_it_always_had(api):
    photo = saved(scene((4032, 3024), (orl(1), 1500, 900, 8)), "JPEG")
    x, y = centre(api.enrol("s1", photo)["box"]) / 16
    halved = hashlib.sha256(opened(photo, draft=(2016, 1512)).tobytes())
    halved.update(f"{x:.0f},{y:.0f}".encode())
    with api.service.database.connect() as connection:
        connection.execute(text("UPDATE faces SET digest = :old"), {"old": halved.digest()})
    ok(api.send("/faces", photo, person="s1"), 200)


def test_verify_says_which_of_several_faces_matches_at_the_rate_for_them_all(api):
    api.enrol_orl([1, 2])
    group = saved(
        scene((700, 250), (orl(7), 20, 30, 1.6), (orl(1, 3), 250, 40, 1.2), (orl(9), 480, 30, 1.4))
    )
    found, alone = (ok(api.send("/verify", photo, person="s1")) for photo in (group, orl(1, 3)))
    assert found["match"]
    assert 250 < centre(found["box"])[0] < 360
    assert found["threshold"] > alone["threshold"] + 0.02
    assert not ok(api.send("/verify", group, person="s2"))["match"]
    assert not ok(api.send("/verify", group, person="s1", face="largest"))["match"]
    problem(api.send("/verify", saved(scene((99, 99))), person="s1"), 422, "no_face")
    api.http.headers["X-API-Key"] = api.new_key("identify", "default")["key"]
    wrong, absent = (ok(api.send("/verify", group, person=name)) for name in ("s2", "nobody"))
    assert wrong == absent


@pytest.mark.parametrize("kind", ["image/jpeg", "IMAGE/PNG; q=1", "application/octet-stream"])
def test_a_body_that_is_just_the_photo_takes_its_options_from_the_query(api, kind):
    def post(url, photo):
        return api.post(url, content=photo, headers={"Content-Type": kind})

    ok(post("/faces?person=Zo%C3%AB&gallery=door&force=true", orl(1)), 201)
    answer = ok(post("/identify?gallery=door&candidates=1", orl(1, 3)))
    assert answer["faces"] == api.identify(orl(1, 3), gallery="door")
    assert ok(post("/verify?gallery=door&person=zo%C3%AB", orl(1, 3)))["match"]
    problem(post("/identify?galery=door", orl(1)), 422, "invalid_input")
    problem(post("/identify?gallery=door&gallery=default", orl(1)), 422, "invalid_input")
    problem(post("/detect", b""), 422, "bad_image")
    problem(post("/merges", orl(1)), 415, "unsupported_media_type")
