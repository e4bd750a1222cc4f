import numpy as np
import pytest
from PIL import Image
from sqlalchemy import text

from facekeep.gallery import new_faces, spaces
from facekeep.gallery.edits import editing
from facekeep.gallery.new_faces import NewFace
from facekeep.recognition import refresh
from facekeep.recognition.backends import calibrator
from tests.support.client import ok, problem
from tests.support.oracle import dump, embeddings
from tests.support.photos import orl, saved, scene
from tests.support.processes import eventually


def cut_of(api):
    return api.read("/galleries/default")["calibration"]["sface"]


@pytest.mark.parametrize("policy", ["calibrated", "paper", "fixed"])
def test_an_empty_gallery_knows_nobody(api, policy):
    [face] = api.identify(orl(1), policy=policy)
    assert (face["person"], face["reason"], face["candidates"]) == (None, "empty_gallery", [])
    problem(api.send("/identify", orl(1), policy=policy, gallery="mistyped"), 404, "not_found")


@pytest.mark.parametrize("backend", ["sface", "arcface", "facenet"])
def test_a_gallery_of_one_names_that_person_and_no_stranger(new_api, backend):
    api = new_api(backend)
    api.enrol("s1", orl(1))
    [face] = api.identify(orl(1, 3))
    assert face["person"] == "s1"
    assert face["score"] > face["threshold"]
    assert face["confidence"] > 0.99
    for stranger in range(2, 16):
        [face] = api.identify(orl(stranger))
        assert (face["person"], face["reason"]) == (None, "below_threshold")
        assert face["candidates"][0]["person"] == "s1"
        assert face["confidence"] < 0.99


def test_a_photo_without_a_face_has_an_empty_answer(api):
    assert api.identify(saved(Image.new("RGB", (300, 200), "teal"))) == []


def test_every_face_is_answered_and_no_name_goes_to_two(api):
    api.enrol_orl([1, 2, 3])
    faces = [(1, 1), (1, 3), (2, 3), (9, 1)]
    photo = scene(
        (700, 200), *((orl(*face), 20 + 170 * at, 30, 1.2) for at, face in enumerate(faces))
    )
    answers = sorted(api.identify(saved(photo)), key=lambda face: face["box"]["x"])
    assert [face["person"] or face["reason"] for face in answers] == [
        *("s1", "name_taken", "s2", "below_threshold")
    ]


def test_one_person_under_two_names_locks_out_nobody_else(api):
    api.enrol_orl(range(1, 7), photos=(1, 2))
    api.enrol("s1 again", orl(1, 1), force=True)
    api.enrol("s1 again", orl(1, 2), force=True)
    assert [api.who(orl(person, 3)) for person in range(2, 7)] == [f"s{p}" for p in range(2, 7)]
    assert api.identify(orl(1, 3))[0]["reason"] == "ambiguous"
    ok(api.post("/merges", json={"person": "s1 again", "into": "s1"}))
    assert api.who(orl(1, 3)) == "s1"


def test_the_setting_moves_the_cut_on_every_replica(api, new_api):
    api.enrol_orl(range(1, 5))
    replica, before = new_api(), cut_of(api)
    assert (before["basis"], before["stale"]) == ("prior", False)
    assert before["estimated_stranger_rate"] < 0.01
    assert cut_of(replica) == before
    ok(api.patch("/galleries/default", json={"stranger_rate": 0.05}))
    assert replica.identify(orl(1, 2))[0]["threshold"] == cut_of(api)["cut"] < before["cut"]
    problem(api.patch("/galleries/default", json={"stranger_rate": 5}), 422, "invalid_input")


def test_a_stale_calibration_is_stricter_and_renews_itself(new_api):
    api, random = new_api("sface"), np.random.default_rng(0)
    model = api.read("/me")["model"]
    vectors = embeddings(random, 1010, span=64)
    faces = [NewFace(f"p{i}", b"", {model: v}) for i, v in enumerate(vectors)]
    cuts = []
    for batch in (faces[:1000], faces[1000:]):
        with editing(api.service.database, "default", "test", create=True) as edit:
            spaces.keep(edit, "sface", model)
            new_faces.add(edit, batch)
        cuts.append(cut_of(api))
    assert [(cut["basis"], cut["stale"]) for cut in cuts] == [("gallery", False), ("gallery", True)]
    assert cuts[1]["cut"] > cuts[0]["cut"]
    with new_api("sface").in_background():
        eventually(lambda: not cut_of(api)["stale"])
    with api.service.database.connect() as connection:
        assert connection.scalar(text("SELECT revision FROM calibrations")) == 1010


def test_the_end_of_a_large_import_ends_the_calibrators_rest(api, monkeypatch):
    monkeypatch.setattr(calibrator, "REST_FACTOR", 10**6)  # as after a very large gallery's run
    model, calibrated = api.read("/me")["model"], []
    vectors = embeddings(np.random.default_rng(0), 1200, span=64)
    faces = [NewFace(f"p{i}", b"", {model: v}) for i, v in enumerate(vectors)]
    for batch in (faces[:1000], faces[1000:1010], faces[1010:]):
        with editing(api.service.database, "default", "test", create=True) as edit:
            spaces.keep(edit, "sface", model)
            new_faces.add(edit, batch)
        for _ in ("while it changes", "once it has stopped"):
            refresh.recalibrate(api.service)
            with api.service.database.connect() as connection:
                calibrated.append(connection.scalar(text("SELECT revision FROM calibrations")))
    assert calibrated == [1000, 1000, 1000, 1000, 1000, 1200]


@pytest.mark.parametrize("backend", ["sface", "arcface", "facenet"])
def test_verify_compares_with_a_person_or_a_second_photo(new_api, backend):
    api = new_api(backend)
    api.enrol_orl([1, 2])
    assert ok(api.send("/verify", orl(1, 3), person="s1"))["match"]
    wrong = ok(api.send("/verify", orl(1, 3), person="s2"))
    assert (wrong["match"], wrong["reason"], wrong["stranger_rate"]) == (
        False,
        "below_threshold",
        0.01,
    )
    for other, same in ((orl(7, 2), True), (orl(8), False)):
        assert (
            ok(api.post("/verify", files={"image": orl(7), "other_image": other}))["match"] is same
        )
    problem(api.send("/verify", orl(1), person="nobody"), 404, "not_found")
    problem(api.send("/verify", orl(1)), 422, "invalid_input")


def test_detect_gives_boxes_with_landmarks_inside_them(api):
    [face] = ok(api.send("/detect", saved(scene((400, 300), (orl(1), 200, 100, 1)))))["faces"]
    offsets = np.array(face["landmarks"]) - [face["box"]["x"], face["box"]["y"]]
    assert ((offsets > 0) & (offsets < [face["box"]["width"], face["box"]["height"]])).all()
    assert 200 <= face["box"]["x"] < 230


def test_probes_leave_no_trace_in_the_database(api):
    api.enrol_orl([1, 2])
    api.identify(orl(1, 2))
    before = dump(api.service.database)
    for path, fields in (("/identify", {}), ("/detect", {}), ("/verify", {"person": "s1"})):
        ok(api.send(path, orl(3), **fields))
    assert dump(api.service.database) == before
