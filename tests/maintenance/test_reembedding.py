from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import text

from facekeep.access.callers import OPERATOR
from facekeep.enrolment import enrol
from facekeep.gallery import spaces
from facekeep.gallery.scope import Scope
from facekeep.maintenance import startup
from facekeep.recognition import refresh
from facekeep.recognition.backends.interface import MatchOptions
from facekeep.recognition.inputs import Upload
from tests.support import assets
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact
from tests.support.photos import orl, saved, scene


@pytest.fixture(scope="module")
def other_weights(weights):
    """The maker's shape, with a classifier; and its output in another order, as another model's."""
    path = assets.MODELS / "facenet-shuffled.pt"
    if not path.exists():
        import torch

        state = torch.load(assets.FACENET)
        state |= {name: value.flip(0) for name, value in state.items() if name.startswith("last_")}
        torch.save(
            state | {"logits.weight": torch.zeros(8631, 512), "logits.bias": torch.zeros(8631)},
            path,
        )
    return path


def test_other_weights_never_mix_until_one_job_switches_the_gallery(new_api, other_weights):
    api = new_api("facenet")
    ids = [face["id"] for face in api.enrol_orl(range(1, 6), photos=(1, 2))]
    newer = new_api("facenet", other_weights)
    for response in (newer.send("/identify", orl(1)), newer.send("/faces", orl(9), person="s9")):
        assert "facekeep reembed" in problem(response, 409, "model_mismatch")["detail"]
    ready = api.enrol_embedding("no crop", np.ones(512))
    problem(newer.post("/reembeddings"), 409, "conflict")
    ok(api.delete(f"/faces/{ready['id']}"), 204)
    job = ok(newer.post("/reembeddings"), 202)
    assert not api.step()
    ids.append(api.enrol("s6", orl(6))["id"])
    assert newer.finish(job)["state"] == "done"
    faces = newer.read("/faces")["items"]
    assert [(f["id"], f["model"]) for f in faces] == [
        (id, newer.read("/me")["model"]) for id in ids
    ]
    assert [newer.who(orl(person, 3)) for person in range(1, 8)] == [
        *(f"s{p}" for p in range(1, 7)),
        None,
    ]
    problem(api.send("/identify", orl(1)), 409, "model_mismatch")
    assert_exact(api.service.database)


def kept_models(api):
    with api.service.database.connect() as connection:
        held = "SELECT DISTINCT backend FROM spaces JOIN embeddings ON space_id = id"
        return set(connection.scalars(text(held)))


def test_a_gallery_stays_on_its_backend_until_one_call_moves_it(new_api, monkeypatch):
    new_api("facenet").enrol_orl(range(1, 6), photos=(1, 2))
    api = new_api()
    first = api.read("/faces")["items"][0]
    assert ok(api.send("/identify", orl(1, 3)))["backend"] == "facenet"
    assert api.read("/me")["model"] == first["model"]
    assert "--backend sface" in "".join(startup.remarks(api.service))
    manager = {"X-API-Key": api.new_key("manage", "default")["key"]}
    change = {"backend": "sface"}
    problem(api.patch("/galleries/default", json=change, headers=manager), 403, "forbidden")
    report = ok(api.patch("/galleries/default", json=change))
    assert (report["backend"], report["move"]["backend"]) == ("facenet", "sface")
    assert ok(api.patch("/galleries/default", json=change))["move"]["id"] == report["move"]["id"]
    assert api.finish(report["move"])["state"] == "done"

    report = api.read("/galleries/default")
    assert (report["backend"], report["move"], list(report["calibration"])) == (
        "sface",
        None,
        ["sface"],
    )
    answer = ok(api.send("/identify", orl(1, 3)))
    assert (answer["backend"], answer["faces"][0]["person"]) == ("sface", "s1")
    assert ok(api.send("/faces", orl(1), person="s1"), 200)["id"] == first["id"]
    assert not list(startup.remarks(api.service))
    problem(api.post("/reembeddings?backend=sface"), 409, "conflict")

    assert not refresh.discard(api.service)
    monkeypatch.setattr(spaces, "GRACE", timedelta(0))
    ok(api.delete("/people/s2"), 204)
    while refresh.discard(api.service):
        pass
    assert kept_models(api) == {"sface"}
    assert api.who(orl(1, 3), backend="facenet") == "s1"
    assert assert_exact(api.service.database) == 8


def test_choosing_the_present_backend_calls_off_a_move(api):
    api.enrol_orl([1, 2])
    job = ok(api.post("/reembeddings?backend=facenet"), 202)
    assert ok(api.patch("/galleries/default", json={"backend": "sface"}))["move"] is None
    assert api.finish(job)["state"] == "failed"
    assert api.read("/galleries/default")["backend"] == "sface"


def test_a_request_that_a_move_overtakes_never_mixes_models(new_api):
    new_api("facenet").enrol_orl([1, 2])
    api = new_api()
    service, scope = api.service, Scope(api.service.database, OPERATOR, "default")
    before, facenet = scope.find(), service.backend("facenet")
    probe = facenet.pipeline.observe_one(orl(2, 3), None).probe
    prepared = enrol.prepare(service, scope, enrol.Enrolment("s3", Upload(orl(3))))
    api.finish(ok(api.post("/reembeddings?backend=sface"), 202))
    assert facenet.match(before, [probe], MatchOptions())[0].person == "s2"
    assert enrol.admit(prepared).face.model.startswith("sface")
    assert api.who(orl(3, 3)) == "s3"
    assert assert_exact(service.database) == 3


def test_a_photo_sent_again_is_known_whichever_detector_saw_it_first(new_api):
    photos = [saved(scene((900, 700), (orl(n), 13 * n, 7 * n, 1 + n / 4))) for n in range(1, 13)]
    for gallery, (first, then) in enumerate([("facenet", "sface"), ("sface", "facenet")]):
        api = new_api(f"{first},{then}")
        ids = [
            api.enrol(f"s{n}", p, gallery=gallery, force=True)["id"] for n, p in enumerate(photos)
        ]
        api.finish(ok(api.post("/reembeddings", params={"gallery": gallery, "backend": then}), 202))
        again = [
            api.send("/faces", p, person=f"s{n}", gallery=gallery, force=True)
            for n, p in enumerate(photos)
        ]
        assert [ok(response, 200)["id"] for response in again] == ids
