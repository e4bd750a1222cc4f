import gzip
from pathlib import Path

import numpy as np
import pytest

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
    without_end, without_face = (
        gzip.compress(b"".join(s)) for s in (lines[:-1], lines[:4] + lines[5:])
    )
    for damaged in (archive[:-300], archive[:-4], without_end, without_face, orl(1)):
        problem(restore(target, damaged), 422, "invalid_input")
    newer = gzip.compress(b"".join(lines).replace(b'"version": 2', b'"version": 3'))
    assert "Upgrade" in problem(restore(target, newer), 422, "invalid_input")["detail"]
    assert dump(target.service.database) == before
    problem(restore(api, archive), 409, "conflict")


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
