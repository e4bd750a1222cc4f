import pytest

from tests.support.client import ok, problem
from tests.support.oracle import assert_exact, dump
from tests.support.photos import orl

LOOK_ALIKE, ENROLLED = 21, 5  # the most alike pair in ORL


def add(api, photo, status=201):
    return ok(api.send("/strangers", photo), status)


def names(api, person, photos=range(1, 11), **fields):
    return [api.who(orl(person, photo), **fields) for photo in photos]


@pytest.fixture
def fooled(api):
    """A gallery so lax that the look-alike gets the name."""
    api.enrol("Ada", orl(ENROLLED, 5))
    ok(api.patch("/galleries/default", json={"stranger_rate": 0.2}))
    assert names(api, LOOK_ALIKE).count("Ada") >= 5
    return api


def test_one_correction_stops_a_look_alike_and_spares_the_real_person(fooled, new_api):
    api, replica = fooled, new_api()
    assert ok(replica.send("/verify", orl(LOOK_ALIKE, 2), person="Ada"))["match"]
    stranger = add(api, orl(LOOK_ALIKE, 9))
    assert names(replica, LOOK_ALIKE) == [None] * 10
    assert names(replica, ENROLLED) == ["Ada"] * 10
    for policy in ("calibrated", "paper", "fixed"):
        [face] = replica.identify(orl(LOOK_ALIKE, 2), policy=policy)
        assert face["reason"] == "known_stranger"
        assert [candidate["person"] for candidate in face["candidates"]] == ["Ada"]
    assert not ok(replica.send("/verify", orl(LOOK_ALIKE, 2), person="Ada"))["match"]
    [face] = api.read("/faces")["items"]
    assert (face["rival_face_id"], face["threshold"]) == (stranger["id"], stranger["threshold"])
    assert assert_exact(api.service.database) == 2


def test_a_known_stranger_is_no_person_and_is_erased_without_a_trace(fooled):
    api = fooled
    stranger = add(api, orl(LOOK_ALIKE))
    assert add(api, orl(LOOK_ALIKE), status=200) == stranger
    assert stranger.pop("warnings") == []
    assert api.read("/strangers")["items"] == [stranger]
    report = api.read("/galleries/default")
    assert [report[count] for count in ("people", "faces", "strangers")] == [1, 1, 1]
    assert (api.names(), api.read("/review")["items"]) == (["Ada"], [])
    assert api.read("/api/v1/recognition/subjects")["subjects"] == ["Ada"]
    assert api.get(f"/faces/{stranger['id']}/crop").status_code == 200
    problem(api.delete(f"/faces/{stranger['id']}"), 404, "not_found")
    problem(api.delete(f"/strangers/{stranger['rival_face_id']}"), 404, "not_found")
    ok(api.delete(f"/strangers/{stranger['id']}"), 204)
    assert [t for t, rows in dump(api.service.database).items() if stranger["id"] in rows] == [
        "events"
    ]
    assert "Ada" in names(api, LOOK_ALIKE)
    assert assert_exact(api.service.database) == 1


def test_known_strangers_go_into_archives_and_to_other_backends(api, new_api, new_database):
    api.enrol_orl(range(1, 12), photos=(1, 2))
    add(api, orl(20))
    target = new_api(url=new_database())
    ok(target.post("/restore", files={"archive": api.get("/export").content}))
    assert target.read("/strangers") == api.read("/strangers")
    for backend in ("sface", "facenet", "rsc"):
        [face] = target.identify(orl(20), backend=backend)
        assert (face["reason"], len(face["candidates"])) == ("known_stranger", 3)
        assert target.who(orl(1), backend=backend) == "s1"
    assert assert_exact(target.service.database) == 23


def test_a_stranger_who_is_enrolled_later_is_pointed_out_and_can_be_named(api):
    stranger = add(api, orl(1))
    assert api.identify(orl(1, 2))[0]["reason"] == "empty_gallery"
    assert api.enrol("Ada", orl(1, 2))["warnings"] == ["known_stranger"]
    [finding] = api.read("/review")["items"]
    assert (finding["kind"], finding["other_face_id"]) == ("known_stranger", stranger["id"])
    ok(api.patch(f"/strangers/{stranger['id']}", json={"person": "Ada"}))
    assert api.read("/strangers")["items"] == api.read("/review")["items"] == []
    assert api.who(orl(1)) == "Ada"
    assert assert_exact(api.service.database) == 2


def test_compreface_s_routes_heed_known_strangers_and_do_not_erase_them(api):
    face = api.enrol("Ada", orl(1))
    assert add(api, orl(1, 3))["warnings"] == ["look_alike"]
    base, files = "/api/v1/recognition", {"file": ("photo", orl(1, 3))}
    [seen] = ok(api.post(f"{base}/recognize?face_plugins=calculator", files=files))["result"]
    body = {"embeddings": [seen["embedding"]]}
    [answer] = ok(api.post(f"{base}/embeddings/faces/{face['id']}/verify", json=body))["result"]
    assert answer["similarity"] < 0.4
    assert ok(api.delete(f"{base}/subjects")) == {"deleted": 1}
    assert len(api.read("/strangers")["items"]) == assert_exact(api.service.database) == 1


def test_an_identify_key_cannot_tell_a_known_stranger_from_another(fooled):
    add(fooled, orl(LOOK_ALIKE))
    fooled.http.headers["X-API-Key"] = fooled.new_key("identify", "default")["key"]
    known, other = (fooled.identify(orl(p, 2))[0] | {"box": None} for p in (LOOK_ALIKE, 10))
    assert known == other
