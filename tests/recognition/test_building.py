import numpy as np
import pytest
from sqlalchemy import text

from facekeep.gallery import thresholds
from facekeep.recognition import building
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact
from tests.support.photos import orl


@pytest.fixture
def api(new_api):
    return new_api("sface,arcface,facenet,rsc")


@pytest.fixture
def large(monkeypatch):
    """Makes a gallery of a dozen faces count as a large one."""
    for name, value in (("AT_ONCE_UP_TO", 3), ("EMBED_BATCH", 4), ("SETTLE_BATCH", 5)):
        monkeypatch.setattr(building, name, value)


def rows(api, table):
    with api.service.database.connect() as connection:
        return connection.scalar(text(f"SELECT count(*) FROM {table}"))


@pytest.mark.parametrize("backend", ["arcface", "facenet"])
def test_a_gallery_keeps_templates_only_for_backends_that_it_is_asked_for(api, backend):
    api.enrol_orl([1, 2, 3], photos=(1, 2))
    assert (rows(api, "embeddings"), rows(api, "warps")) == (6, 0)
    assert [api.who(orl(p, 3), backend=backend) for p in (1, 2, 9)] == ["s1", "s2", None]
    api.enrol("s4", orl(4))
    assert (rows(api, "embeddings"), rows(api, "warps")) == (14, 0)
    assert api.who(orl(4, 3), backend=backend) == "s4"
    own, other = (api.read("/faces", **query)["items"][0] for query in ({}, {"backend": backend}))
    assert (own["model"].split("-")[0], other["model"].split("-")[0]) == ("sface", backend)
    assert own["threshold"] != other["threshold"]
    assert list(api.read("/galleries/default")["calibration"]) == ["sface", backend]
    assert assert_exact(api.service.database) == 7


def test_a_face_embeds_the_same_from_its_stored_crop_as_from_its_photo(api):
    for gallery, backend in (("direct", "arcface"), ("built", "sface")):
        api.enrol_orl(range(1, 9), gallery=gallery, backend=backend)
        assert api.read(f"/galleries/{gallery}")["backend"] == backend
    query = {"backend": "arcface", "include": "embedding"}
    direct, built = (
        np.array([face["embedding"] for face in api.read("/faces", gallery=g, **query)["items"]])
        for g in ("direct", "built")
    )
    assert (direct * built).sum(axis=1).min() > 0.9


def test_a_large_gallery_answers_503_with_progress_until_it_is_ready(api, large):
    api.enrol_orl(range(1, 7), photos=(1, 2))
    progress = []
    while not (response := api.send("/identify", orl(1, 3), backend="arcface")).is_success:
        progress.append(problem(response, 503, "not_ready")["progress"])
        assert response.headers["retry-after"]
        assert api.who(orl(1, 3)) == "s1"
        assert api.step()
    assert progress[:3] == [0, 0.33, 0.67]
    assert response.json()["faces"][0]["person"] == "s1"
    [job] = api.read("/jobs")["items"]
    assert (api.finish(job)["state"], job["kind"], job["added"]) == ("done", "build", 12)
    assert assert_exact(api.service.database) == 12


@pytest.mark.parametrize("seed", range(4))
def test_thresholds_end_exact_whatever_changes_while_they_are_built(api, large, monkeypatch, seed):
    """Every search for rivals that runs outside the lock is overtaken by a change."""
    random, compute = np.random.default_rng(seed), thresholds.compute
    api.enrol_orl(range(1, 8), photos=(1, 2))
    changes = list(random.permutation(["enrol", "erase", "move"] * 2))

    def change():
        face = random.choice(api.read("/faces")["items"])["id"]
        kind, other = changes.pop(), f"s{random.integers(1, 8)}"
        if kind == "enrol":
            api.enrol(other, orl(20 + len(changes)), force=True)
        elif kind == "erase":
            ok(api.delete(f"/faces/{face}"), 204)
        else:
            ok(api.patch(f"/faces/{face}", json={"person": other}))

    def overtaken(connection, space, faces):
        settlement = compute(connection, space, faces)
        if changes and connection.get_isolation_level() == "REPEATABLE READ":
            change()
        return settlement

    monkeypatch.setattr(thresholds, "compute", overtaken)
    assert api.finish(ok(api.post("/reembeddings?backend=arcface"), 202))["state"] == "done"
    assert len(changes) <= 3
    assert api.read("/galleries/default")["backend"] == "arcface"
    assert assert_exact(api.service.database) >= 12


def test_a_face_enrolled_during_the_search_for_rivals_still_counts_as_one(api, large, monkeypatch):
    api.enrol_orl(range(1, 5))
    compute, latecomers = thresholds.compute, [orl(1, 3)]

    def overtaken(connection, space, faces):
        settlement = compute(connection, space, faces)
        if latecomers and connection.get_isolation_level() == "REPEATABLE READ":
            api.enrol("double", latecomers.pop(), force=True)
        return settlement

    monkeypatch.setattr(thresholds, "compute", overtaken)
    api.finish(ok(api.post("/reembeddings?backend=arcface"), 202))
    assert api.read("/faces", person="s1")["items"][0]["rival_person"] == "double"
    assert assert_exact(api.service.database) == 5


def test_a_replica_without_a_backend_leaves_it_to_catch_up(api, new_api):
    api.enrol_orl([1, 2])
    assert api.who(orl(1, 3), backend="arcface") == "s1"
    new_api("sface").enrol("s3", orl(3))
    assert api.who(orl(3, 3), backend="arcface") == "s3"
    assert assert_exact(api.service.database) == 3


def test_a_ready_embedding_goes_to_a_gallery_of_its_own_model(api):
    body = {"embedding": [1.0] * 512, "model": api.read("/me")["models"]["facenet"]}
    ok(api.post("/faces", json=body | {"person": "Ada", "gallery": "new"}), 201)
    answer = ok(api.post("/identify", json=body | {"gallery": "new"}))
    assert (answer["backend"], answer["faces"][0]["person"]) == ("facenet", "Ada")
    api.enrol("s1", orl(1))
    problem(api.post("/faces", json=body | {"person": "Ada"}), 409, "model_mismatch")
