import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import text

from facekeep.jobs import files, imports, queue
from facekeep.jobs.worker import work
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
    monkeypatch.setattr(files, "BATCH_FILES", 5)
    job = api.start_import(zipped(orl_tree(range(1, 11), (1, 2))))
    with api.service.database.connect() as connection:
        taken = queue.claim(connection, [api.service.backend().model_id])
    with ThreadPoolExecutor(2) as pool:  # as after a lease that ran out too early
        list(pool.map(lambda replica: imports.step(replica.service, taken), [api, new_api()]))
    with api.service.database.connect() as connection:
        queue.hold(connection, taken, timedelta(0))
    job = api.finish(job)
    assert (job["state"], job["added"], job["processed"]) == ("done", 20, 20)
    assert assert_exact(api.service.database) == 20


def test_each_batch_is_usable_at_once_and_a_removed_job_stops(api, monkeypatch):
    monkeypatch.setattr(files, "BATCH_FILES", 4)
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
    monkeypatch.setattr(files, "BATCH_FILES", 2)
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


def test_a_folder_can_be_sent_file_by_file(api):
    tree = {'Staff/O"Neil/1.pgm': orl(1), "Staff/Zoë/1.pgm": orl(2), "Staff/Zoë/Thumbs.db": b""}
    parts = [("file", ("blob", content)) for content in tree.values()]
    job = api.finish(ok(api.post("/imports", files=parts, data={"path": list(tree)}), 202))
    assert (job["total"], job["added"], api.names()) == (2, 2, ['O"Neil', "Zoë"])
    problem(api.post("/imports", files=parts, data={"path": list(tree)[:2]}), 422, "invalid_input")
