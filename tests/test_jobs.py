import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import text

from app.backends import importing
from app.backends.working import work
from app.gallery import jobs
from tests.support import assets
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact
from tests.support.photos import orl, orl_tree, saved, scene, zipped


def test_an_import_reports_each_skipped_file_and_adds_nothing_twice(api):
    archive = zipped(
        {
            "Photos/Zoë/A.PGM": orl(1),
            "Photos/Zoë/copy of A.jpg": orl(1),
            "Photos/Zoë/holiday/b": orl(1, 2),
            "Photos/Zoë/.DS_Store": b"x",
            "__MACOSX/Photos/Zoë/._A.PGM": b"x",
            "Photos/Bo/1.pgm": orl(2),
            "Photos/Bo/empty.jpg": b"",
            "Photos/Bo/wall.png": saved(scene((99, 99))),
            "Photos/Zz/wrong.pgm": orl(2, 2),
            "Photos/stray.pgm": orl(3),
        }
    )
    for expected in ((3, 1, 4), (0, 4, 4)):
        job = api.finish(api.start_import(archive))
        assert (job["state"], job["processed"], job["total"]) == ("done", 8, 8)
        assert (job["added"], job["unchanged"], job["skipped"]) == expected
        skipped = api.read(f"/jobs/{job['id']}/skipped")["items"]
        assert {file["path"][7:]: (file["code"], file["look_alike"]) for file in skipped} == {
            "Bo/empty.jpg": ("bad_image", None),
            "Bo/wall.png": ("no_face", None),
            "Zz/wrong.pgm": ("look_alike", "Bo"),
            "stray.pgm": ("invalid_input", None),
        }
    assert api.names() == ["Bo", "Zoë"]
    assert assert_exact(api.service.database) == 3


def test_a_job_counts_each_file_once_even_if_two_replicas_take_it(api, new_api, monkeypatch):
    monkeypatch.setattr(jobs, "BATCH_FILES", 5)
    job = api.start_import(zipped(orl_tree(range(1, 11), (1, 2))))
    with api.service.database.connect() as connection:
        taken = jobs.claim(connection, api.service.vision.model)
    with ThreadPoolExecutor(2) as pool:  # as after a lease that ran out too early
        list(pool.map(lambda replica: importing.step(replica.service, taken), [api, new_api()]))
    with api.service.database.connect() as connection:
        jobs.hold(connection, taken, timedelta(0))
    job = api.finish(job)
    assert (job["state"], job["added"], job["processed"]) == ("done", 20, 20)
    assert assert_exact(api.service.database) == 20


def test_each_batch_is_usable_at_once_and_a_removed_job_stops(api, monkeypatch):
    monkeypatch.setattr(jobs, "BATCH_FILES", 4)
    job = api.start_import(zipped(orl_tree(range(1, 6), (1, 2))))
    assert work(api.service)
    assert api.read("/jobs")["items"][0]["processed"] == assert_exact(api.service.database) == 4
    assert api.who(orl(2, 3)) == "s2"
    ok(api.delete(f"/jobs/{job['id']}"), 204)
    assert not work(api.service)


def test_waiting_files_survive_the_deletion_of_their_person_s_last_face(api):
    face, job = api.enrol("s1", orl(1)), api.start_import(zipped(orl_tree([1], (2, 3))))
    ok(api.delete(f"/faces/{face['id']}"), 204)
    assert api.finish(job)["added"] == 2


def test_an_import_whose_sender_vanished_enrols_what_arrived_and_says_so(
    api, database, monkeypatch
):
    monkeypatch.setattr(jobs, "BATCH_FILES", 2)
    job = api.start_import(zipped(orl_tree([1, 2], (1, 2, 3))))
    with database.connect() as connection:
        connection.execute(text("UPDATE jobs SET state = 'receiving', updated_at = '2020-01-01'"))
    job = api.finish(job)
    assert (job["added"], job["state"]) == (6, "failed")


def test_a_zip_bomb_and_a_file_that_is_no_zip_are_refused(api):
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(5):
            archive.writestr(f"a/{number}.jpg", bytes(40 * 2**20))
    problem(api.post("/imports", files={"archive": bomb.getvalue()}), 413, "too_large")
    problem(api.post("/imports", files={"archive": orl(1)}), 422, "invalid_input")
    assert api.read("/galleries")["items"] == []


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


def test_other_weights_never_mix_until_one_job_switches_the_gallery(api, new_api, other_weights):
    ids = [face["id"] for face in api.enrol_orl(range(1, 6), photos=(1, 2))]
    newer = new_api("facenet", other_weights)
    for response in (newer.send("/identify", orl(1)), newer.send("/faces", orl(9), person="s9")):
        assert "facekeep reembed" in problem(response, 409, "model_mismatch")["detail"]
    ready = api.enrol_embedding("no crop", np.ones(512))
    problem(newer.post("/reembeddings"), 409, "conflict")
    ok(api.delete(f"/faces/{ready['id']}"), 204)
    job = ok(newer.post("/reembeddings"), 202)
    assert not work(api.service)
    ids.append(api.enrol("s6", orl(6))["id"])
    assert newer.finish(job)["state"] == "done"
    faces = newer.read("/faces")["items"]
    assert [(f["id"], f["model"]) for f in faces] == [
        (id, newer.service.vision.model) for id in ids
    ]
    assert [newer.who(orl(person, 3)) for person in range(1, 8)] == [
        *(f"s{p}" for p in range(1, 7)),
        None,
    ]
    problem(api.send("/identify", orl(1)), 409, "model_mismatch")
    assert_exact(api.service.database)
