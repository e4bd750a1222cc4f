import base64
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from facekeep.gallery import galleries
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact, embeddings
from tests.support.photos import centre, opened, orl, orl_tree, saved, scene, zipped


def test_a_threshold_is_null_until_someone_else_is_enrolled(api):
    first, second = api.enrol_orl([1], photos=(1, 2))
    assert first["threshold"] is second["threshold"] is None
    other = api.enrol("s2", orl(2))
    assert other["rival_person"] == "s1"
    assert api.read(f"/faces/{other['rival_face_id']}")["threshold"] == other["threshold"]
    ok(api.delete(f"/faces/{other['id']}"), 204)
    assert api.read(f"/faces/{first['id']}")["threshold"] is None
    problem(api.get(f"/faces/{other['id']}"), 404, "not_found")
    assert api.names() == ["s1"]


def test_faces_come_in_pages_with_embeddings_only_on_request(api):
    ids = [face["id"] for face in api.enrol_orl([1, 2], photos=(1, 2, 3))]
    first = api.read("/faces", limit=4)
    last = api.read("/faces", limit=4, cursor=first["next_cursor"], include="embedding")
    assert [face["id"] for face in first["items"] + last["items"]] == ids
    assert last["next_cursor"] is None
    assert "embedding" not in first["items"][0]
    assert np.linalg.norm(last["items"][0]["embedding"]) == pytest.approx(1)
    assert len(api.read("/faces", person=" S2")["items"]) == 3
    problem(api.get("/faces?cursor=nonsense"), 422, "invalid_input")


def test_the_stored_crop_is_bounded_and_has_no_metadata(api):
    exif = Image.Exif()
    exif[0x010E] = "a private note"
    face = api.enrol("s1", saved(scene((900, 900), (orl(1), 300, 300, 2)), "JPEG", exif=exif))
    crop = api.get(f"/faces/{face['id']}/crop").content
    assert opened(crop).size == (256, 256)
    assert b"private" not in crop
    assert api.who(crop) == "s1"


def test_a_retry_makes_no_second_face(api):
    face = api.enrol("s1", orl(1))
    again = ok(api.send("/faces", saved(opened(orl(1))), person="S1"), 200)
    assert again["id"] == face["id"]
    assert assert_exact(api.service.database) == 1


def test_several_comparable_faces_need_a_choice(api):
    pair = saved(scene((500, 300), (orl(1), 20, 60, 1.5), (orl(2), 200, 80, 1.2)))
    boxes = problem(api.send("/faces", pair, person="x"), 422, "several_faces")["boxes"]
    assert len(boxes) == 2
    point = "{:.0f},{:.0f}".format(*centre(boxes[1]))
    assert api.enrol("s2", pair, face=point)["box"] == boxes[1]
    assert api.enrol("s1", pair, face="largest")["box"] == boxes[0]
    assert api.who(pair, face="center") == "s2"
    problem(api.send("/faces", pair, person="x", face="490,5"), 422, "no_face")


def test_a_small_face_in_the_background_does_not_block_a_portrait(api):
    api.enrol("s1", saved(scene((500, 400), (orl(1), 40, 60, 2), (orl(2), 350, 20, 0.8))))
    assert api.who(orl(1, 3)) == "s1"


@pytest.mark.parametrize(
    ("flaw", "degrade"),
    [
        ("too_small", lambda image: saved(image.resize((40, 49)))),
        ("blurred", lambda image: saved(image.filter(ImageFilter.GaussianBlur(3)))),
        ("too_dark", lambda image: saved(ImageEnhance.Brightness(image).enhance(0.2))),
        ("blocky", lambda image: saved(image, "JPEG", quality=5)),
    ],
)
def test_a_poor_face_is_refused_unless_forced_and_never_names_another(api, flaw, degrade):
    photo = degrade(opened(orl(1)))
    assert flaw in problem(api.send("/faces", photo, person="s1"), 422, "poor_quality")["flaws"]
    assert api.enrol("s1", photo, force=True)["warnings"] == ["poor_quality"]
    [face] = api.identify(photo)
    assert (face["person"], face["reason"]) == (None, "poor_quality")


def test_someone_else_s_face_is_refused_with_their_name_unless_forced(api):
    api.enrol_orl([1, 2, 3])
    refusal = problem(api.send("/faces", orl(2, 2), person="new"), 409, "look_alike")
    assert refusal["person"] == "s2"
    assert "new" not in api.names()
    assert api.enrol("new", orl(2, 2), force=True)["warnings"] == ["look_alike"]


def test_one_face_sent_under_several_names_at_once_is_enrolled_once(api, new_api):
    replicas = [api, new_api()] * 2
    with ThreadPoolExecutor(4) as pool:
        sent = pool.map(lambda n: replicas[n].send("/faces", orl(1), person=f"p{n}"), range(4))
    assert sorted(response.status_code for response in sent) == [201, 409, 409, 409]


def test_a_namesake_is_refused_unless_forced(api):
    assert [face["warnings"] for face in api.enrol_orl([1], photos=(1, 2))] == [[], []]
    assert (
        "namesakes"
        in problem(api.send("/faces", orl(10), person="s1"), 409, "unlike_person")["detail"]
    )
    assert api.enrol("s1", orl(10), force=True)["warnings"] == ["unlike_person"]


@pytest.mark.parametrize("prefix", ["", "data:image/png;base64,"])
def test_json_with_base64_works_as_a_form_does(api, prefix):
    body = {"person": "s1", "image": prefix + base64.encodebytes(orl(1)).decode()}
    ok(api.post("/faces", json=body), 201)
    body = {"image": prefix + base64.urlsafe_b64encode(orl(1, 2)).decode().rstrip("=")}
    assert ok(api.post("/identify", json=body))["faces"] == api.identify(orl(1, 2))


def test_ready_embeddings_are_checked_and_then_work_like_photos(api):
    [vector], model = embeddings(np.random.default_rng(0), 1), api.read("/me")["model"]
    assert api.enrol_embedding("Ada", vector * 3)["box"] is None
    [face] = ok(api.post("/identify", json={"embedding": vector.tolist(), "model": model}))["faces"]
    assert (face["person"], face["similarity"]) == ("Ada", pytest.approx(1))
    for values in ([1.0] * 64, [0.0] * 128, ["NaN"] * 128, [1e300] * 128):
        problem(
            api.post("/identify", json={"embedding": values, "model": model}), 422, "invalid_input"
        )
    foreign = {"person": "x", "embedding": vector.tolist(), "model": "another"}
    problem(api.post("/faces", json=foreign), 409, "model_mismatch")


def test_a_misspelt_gallery_field_changes_nothing(api):
    api.enrol("s1", orl(1))
    problem(api.send("/faces", orl(2), person="s2", galery="work"), 422, "invalid_input")
    problem(api.delete("/people/s1?galery=work"), 422, "invalid_input")
    problem(api.request("DELETE", "/people/s1", json={"gallery": "work"}), 422, "invalid_input")
    assert api.names() == ["s1"]
    problem(api.post("/check", json={"gallery": "work"}), 422, "invalid_input")


def test_a_refusal_tells_of_all_that_force_would_override(api):
    api.enrol_orl([1, 2])
    small = saved(scene((200, 200), (orl(1, 3), 80, 70, 0.36)))
    refusal = problem(api.send("/faces", small, person="s2"), 422, "poor_quality")
    assert (refusal["flaws"], refusal["look_alike"]) == (["too_small"], "s1")
    assert "looks like s1" in refusal["detail"]
    refusal = problem(api.send("/faces", orl(1, 3), person="s2"), 409, "look_alike")
    assert refusal["unlike_person"]
    own = problem(api.send("/faces", small, person="s1"), 422, "poor_quality")
    assert (own["look_alike"], own["unlike_person"]) == (None, False)


def test_existing_gallery_makes_a_person_but_no_gallery(api):
    gone = {"gallery": "gone", "existing": "gallery"}
    answers = [
        api.send("/faces", orl(1), person="Ada", **gone),
        api.send("/strangers", orl(1), **gone),
        api.post("/people", json={"name": "Ada"} | gone),
        api.post("/imports", files={"archive": zipped(orl_tree([1], [1]))}, data=gone),
    ]
    assert [answer.status_code for answer in answers] == [404] * 4
    ok(api.post("/galleries", json={"name": "gone"}), 201)
    assert api.enrol("Ada", orl(1), **gone)["person"] == "Ada"


def test_no_new_gallery_differs_from_another_only_in_capitals(api):
    api.enrol("Ada", orl(1), gallery="Office")
    problem(api.post("/galleries", json={"name": "office"}), 409, "conflict")
    problem(api.post("/galleries", json={"name": "Default"}), 409, "conflict")
    refusal = problem(api.send("/faces", orl(2), person="Bo", gallery="OFFICE"), 409, "conflict")
    assert "Office" in refusal["detail"]
    assert [gallery["name"] for gallery in api.read("/galleries")["items"]] == ["Office"]


def test_galleries_that_already_differ_only_in_capitals_still_work(api, database):
    api.enrol("Ada", orl(1), gallery="Office")
    with database.transaction() as connection:
        galleries.lock(connection, "office", create=True)
    api.enrol("Bo", orl(2), gallery="office")
    archive = api.get("/export").content
    for name in ("Office", "office"):
        ok(api.delete(f"/galleries/{name}"), 204)
    ok(api.post("/restore", files={"archive": archive}))
    assert [api.names(gallery=name) for name in ("Office", "office")] == [["Ada"], ["Bo"]]
