import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import text

from facekeep.maintenance import restore as restoring
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact, dump
from tests.support.photos import orl


@pytest.fixture
def target(new_api, new_database):
    return new_api(url=new_database())


def restore(api, archive):
    return api.post("/restore", files={"archive": archive})


def test_a_restored_archive_gives_the_same_people_faces_keys_and_answers(api, target):
    faces = api.enrol_orl(range(1, 12), photos=(1, 2))
    api.enrol_embedding("线\u2028b", np.ones(128), gallery="other")
    ok(api.patch("/people/s1", json={"metadata": {"note": "é"}}))
    ok(api.patch("/galleries/default", json={"stranger_rate": 0.02}))
    key = api.new_key("identify", "default")
    api.identify(orl(1), backend="facenet")
    assert len(ok(restore(target, api.get("/export").content))["items"]) == 2

    def everything(service):
        return [
            *(service.read("/people", gallery=gallery) for gallery in ("default", "other")),
            service.read("/faces", include="embedding"),
            service.read("/faces", backend="facenet"),
            service.get(f"/faces/{faces[0]['id']}/crop").content,
            service.get("/me", headers={"X-API-Key": key["key"]}).json(),
        ]

    assert everything(target) == everything(api)
    for backend in ("sface", "facenet", "rsc"):
        for person in (1, 5, 20):
            [before], [after] = (s.identify(orl(person, 3), backend=backend) for s in (api, target))
            assert after["person"] == before["person"]
            for field in ("score", "threshold"):
                assert after[field] == pytest.approx(before[field], rel=1e-3)
    assert faces[0]["id"] in [event["subject"] for event in target.read("/audit")["items"]]
    target.enrol("newcomer", orl(30))
    assert assert_exact(target.service.database) == 24


def test_a_damaged_newer_or_clashing_archive_restores_nothing(api, target):
    api.enrol_orl([1, 2])
    archive, before = api.get("/export").content, dump(target.service.database)
    lines = gzip.decompress(archive).splitlines(keepends=True)
    without_end, without_person = (
        gzip.compress(b"".join(s)) for s in (lines[:-1], lines[:2] + lines[3:])
    )
    endless = gzip.compress(re.sub(rb'"x":\d+', b'"x": Infinity', b"".join(lines)))
    for damaged in (archive[:-300], archive[:-4], without_end, without_person, endless, orl(1)):
        problem(restore(target, damaged), 422, "invalid_input")
    newer = gzip.compress(re.sub(rb'"version":\d+', b'"version": 999', b"".join(lines)))
    assert "Upgrade" in problem(restore(target, newer), 422, "invalid_input")["detail"]
    assert dump(target.service.database) == before
    problem(restore(api, archive), 409, "conflict")


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("edit", ["NaN", "too low", "wrong rival", "a person removed"])
def test_thresholds_are_right_whatever_an_archive_says(api, target, monkeypatch, edit, large):
    monkeypatch.setattr(restoring, "CHECKED_AT_ONCE_UP_TO", 2 if large else 100)
    api.enrol_orl([1, 2, 3], photos=(1, 2))
    lines = [json.loads(line) for line in gzip.decompress(api.get("/export").content).splitlines()]
    first = next(line for line in lines if line["type"] == "face")
    [stored] = first["embeddings"].values()
    changes = {
        "NaN": {"threshold": float("nan")},
        "too low": {"threshold": -0.5},
        "wrong rival": {"rival_id": first["id"]},
    }
    stored |= changes.get(edit, {})
    if edit not in changes:
        lines = [
            line
            for line in lines
            if first["person_id"] != line.get("person_id", line.get("id"))
            or line["type"] == "event"
        ]
    ok(restore(target, gzip.compress("\n".join(map(json.dumps, lines)).encode())))
    assert target.who(orl(3, 3)) == "s3"
    assert assert_exact(target.service.database) == (6 if edit in changes else 4)


def test_check_does_not_pass_a_threshold_that_is_not_a_number(api, database):
    api.enrol_orl([1, 2])
    with database.connect() as connection:
        connection.execute(text("UPDATE embeddings SET threshold = 'NaN'"))
    assert ok(api.post("/check?repair=true"))["wrong"] == 2
    assert_exact(database)


def test_a_gallery_is_rolled_back_whole_or_not_at_all_and_keeps_its_keys(api, new_api):
    api.enrol_orl([1, 2], gallery="door")
    archive, kiosk = api.get("/export?gallery=door").content, new_api()
    kiosk.http.headers["X-API-Key"] = api.new_key("identify", "door")["key"]
    api.enrol_orl([3], gallery="door")
    ok(api.delete("/people/s1?gallery=door"), 204)
    problem(
        api.post("/restore?replace=true", files={"archive": archive[:-9]}), 422, "invalid_input"
    )
    assert [kiosk.who(orl(person, 3)) for person in (1, 3)] == [None, "s3"]
    ok(api.post("/restore?replace=true", files={"archive": archive}))
    assert [kiosk.who(orl(person, 3)) for person in (1, 3)] == ["s1", None]


def test_a_fault_of_our_own_is_not_blamed_on_the_archive(api, target):
    api.enrol_orl([1])
    with target.service.database.connect() as connection:
        connection.execute(text("ALTER TABLE crops DROP landmarks"))
    problem(restore(target, api.get("/export").content), 500, "internal_error")


def test_a_restore_does_not_bring_back_a_revoked_key(api):
    key = api.new_key("admin")
    archive = api.get("/export").content
    ok(api.delete(f"/keys/{key['id']}"), 204)
    ok(restore(api, archive))
    assert api.read("/keys")["items"] == []
    assert [event["action"] for event in api.read("/audit")["items"]] == [
        "key.created",
        "key.revoked",
    ]


def test_an_archive_of_version_1_always_opens(target):
    """The file holds made-up vectors, and must never be regenerated."""
    ok(restore(target, (Path(__file__).parent / "archive-v1.jsonl.gz").read_bytes()))
    assert target.read("/people/Zoë")["metadata"] == {"badge": 7}
    [gallery] = target.read("/galleries")["items"]
    assert gallery["backend"] == "facenet"
    assert {face["model"] for face in target.read("/faces")["items"]} == {gallery["model"]}
    assert assert_exact(target.service.database) == 3


def test_an_archive_of_version_2_still_restores(api):
    ok(restore(api, Path(__file__).with_name("archive-v2.jsonl.gz").read_bytes()))
    gallery = api.read("/galleries/default")
    settings = ("stranger_rate", "share_metadata", "keep_sightings_days", "faces")
    assert [gallery[name] for name in settings] == [0.005, True, 0, 2]
    assert (api.names(), len(api.read("/keys")["items"])) == (["1007", "Zoë"], 1)
