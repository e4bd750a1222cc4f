import gzip
import json
from urllib.parse import quote

import pytest

from tests.support.cameras import PASSWORD
from tests.support.client import ok, problem
from tests.support.photos import orl

SOURCE = f"rtsp://cam:{PASSWORD}@127.0.0.1:9/live?token={PASSWORD}"
AREA = {"x": 0.5, "y": 0.0, "width": 0.5, "height": 1.0}


def add(api, name="door", **more):
    return api.post("/cameras", json={"name": name, "source": SOURCE} | more)


def test_only_an_admin_changes_cameras_and_a_manager_sees_only_their_gallerys(api):
    ok(api.post("/galleries", json={"name": "other"}), 201)
    answers = [add(api, "Tür/<b> 1%"), add(api, gallery="other")]
    path = "/cameras/" + quote("tür/<b> 1%", safe="")
    manager, asker = (
        {"X-API-Key": api.new_key(r, "default")["key"]} for r in ("manage", "identify")
    )
    answers += [api.get("/cameras"), api.get(path, headers=manager), api.get("/audit")]
    assert [one["name"] for one in ok(api.get("/cameras", headers=manager))["items"]] == [
        "Tür/<b> 1%"
    ]
    assert len(ok(answers[2])["items"]) == 2
    assert ok(answers[3])["source"] == "rtsp://127.0.0.1:9/…"
    for refused in (
        api.post("/cameras", json={"name": "a", "source": SOURCE}, headers=manager),
        api.post("/cameras/test", json={"source": SOURCE}, headers=manager),
        api.patch(path, json={"enabled": False}, headers=manager),
        api.delete(path, headers=manager),
        api.get("/cameras/door/picture?gallery=other", headers=manager),
        api.get(f"{path}/picture", headers=asker),
    ):
        problem(refused, 403, "forbidden")
    problem(add(api, "DOOR", gallery="other"), 409, "conflict")
    ok(api.delete(path), 204)
    problem(api.get(path), 404, "not_found")
    assert PASSWORD not in "".join(answer.text for answer in answers)


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": " "},
        {"source": f"ftp://cam:{PASSWORD}@host"},
        {"source": SOURCE * 100},
        {"rotation": 45},
        {"aspect_ratio": "wide"},
        {"min_face": -1},
        {"fingerprint": "abc"},
        {"ignore_areas": [AREA | {"width": 50}]},
    ],
)
def test_a_wrong_setting_is_refused_and_changes_nothing(api, wrong):
    before = ok(add(api), 201)
    for answer in (add(api, **{"name": "new"} | wrong), api.patch("/cameras/door", json=wrong)):
        assert PASSWORD not in str(problem(answer, 422, "invalid_input"))
    assert api.read("/cameras")["items"] == [before]


def test_cameras_are_in_an_export_of_all_galleries_and_come_back_switched_off(
    api, new_api, new_database
):
    api.enrol("s1", orl(1))
    camera = ok(add(api, watch_areas=[AREA], rotation=90, fingerprint="ab" * 32), 201)
    everything, one = api.get("/export").content, api.get("/export?gallery=default").content
    assert PASSWORD.encode() not in gzip.decompress(one)
    target = new_api(url=new_database())
    ok(target.post("/restore", files={"archive": everything}))
    assert target.read("/cameras")["items"] == [camera | {"enabled": False, "status": "off"}]
    assert SOURCE.encode() in gzip.decompress(target.get("/export").content)

    ok(api.post("/restore", files={"archive": one}, data={"replace": True}))
    assert api.read("/cameras")["items"] == [camera]
    ok(api.delete("/galleries/default"), 204)
    assert api.read("/cameras")["items"] == []


def test_the_command_adds_changes_and_removes_a_camera(facekeep):
    facekeep("cameras", "add", "door", "--ignore", "0.5,0,0.5,1", FACEKEEP_SOURCE=SOURCE)
    facekeep("cameras", "set", "door", "--off", "--rename", "gate", "--aspect-ratio", "16:9")
    [camera] = json.loads(facekeep("cameras", "list", "--json"))
    assert (camera["name"], camera["status"], camera["ignore_areas"]) == ("gate", "off", [AREA])
    assert "gate   default   rtsp://127.0.0.1:9/…   off" in facekeep("cameras", "list")
    assert "--rotation must be" in facekeep("cameras", "set", "gate", "--rotation", 5, status=1)
    facekeep("cameras", "remove", "gate", "--yes")
    assert json.loads(facekeep("cameras", "list", "--json")) == []
