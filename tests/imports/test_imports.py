import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import text

from facekeep.imports import files, handler
from facekeep.tasks import jobs
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact, dump
from tests.support.photos import opened, orl, orl_tree, saved, scene, zipped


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
        taken = jobs.claim(connection, [api.service.backend().model_id])
    with ThreadPoolExecutor(2) as pool:  # as after a lease that ran out too early
        list(pool.map(lambda replica: handler.step(replica.service, taken), [api, new_api()]))
    with api.service.database.connect() as connection:
        jobs.QUEUE.release(connection, taken.key, timedelta(0))
    job = api.finish(job)
    assert (job["state"], job["added"], job["processed"]) == ("done", 20, 20)
    assert assert_exact(api.service.database) == 20


def test_each_batch_is_usable_at_once_and_a_removed_job_stops(api, monkeypatch):
    monkeypatch.setattr(files, "BATCH_FILES", 4)
    job = api.start_import(zipped(orl_tree(range(1, 6), (1, 2))))
    assert api.step()
    assert api.read("/jobs")["items"][0]["processed"] == assert_exact(api.service.database) == 4
    assert api.who(orl(2, 3)) == "s2"
    ok(api.delete(f"/jobs/{job['id']}"), 204)
    assert not api.step()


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


def parts(tree):
    return {
        "files": [("file", ("blob", data)) for data in tree.values()],
        "data": {"path": list(tree)},
    }


def hold(api, tree, total):
    return ok(api.post(f"/imports?hold=true&total={total}", **parts(tree)), 202)


def test_an_upload_in_parts_is_one_job_that_is_incomplete_until_all_has_arrived(api):
    table = b"Number;Name;Photo\n7;Ann;1.pgm\n8;Bo;2.pgm\n9;Again;2.pgm\n10;Cy;gone.pgm\n"
    job = hold(api, {"1.pgm": orl(1), ".DS_Store": b""}, total=4)
    url, rest = f"/imports/{job['id']}", {"2.pgm": orl(2), "list.csv": table}
    assert (job["state"], job["received"], job["total"]) == ("receiving", 2, 4)
    assert not api.step()
    assert "2 of the 4" in problem(api.post(f"{url}/start", json={}), 409, "conflict")["detail"]
    for _ in range(2):
        assert ok(api.post(f"{url}/files", **parts(rest)))["received"] == 4
    problem(api.post(f"{url}/files", **parts({"more": b"x"})), 422, "invalid_input")
    options = {"person_column": "Number"}
    preview = ok(api.post(f"{url}/start", json=options | {"dry_run": True}))
    assert [(p["name"], p["display_name"]) for p in preview["people"]][:2] == [
        ("7", "Ann"),
        ("8", "Bo"),
    ]
    assert api.read("/galleries")["items"] == []
    job = api.finish(ok(api.post(f"{url}/start", json=options), 202))
    assert [job[n] for n in ("state", "total", "added", "skipped", "people_made")] == [
        "done",
        4,
        2,
        2,
        4,
    ]
    assert job["people_without_faces"] == ["10", "9"]
    assert api.identify(orl(1, 3))[0]["display_name"] == "Ann"
    problem(api.post(f"{url}/start", json=options), 409, "conflict")


@pytest.mark.parametrize("ending", ["cancelled", "abandoned"])
def test_an_upload_that_is_never_started_leaves_nothing(api, database, ending):
    job = hold(api, orl_tree([1, 2], [1]), total=9)
    if ending == "cancelled":
        ok(api.delete(f"/jobs/{job['id']}"), 204)
        assert dump(database)["galleries"] == ""
    else:
        with database.connect() as connection:
            connection.execute(text("UPDATE jobs SET updated_at = '2020-01-01'"))
        assert api.finish(job)["state"] == "failed"
    assert dump(database)["job_files"] == dump(database)["people"] == ""


def test_a_wholly_failed_import_leaves_no_gallery_but_says_why(api):
    job = api.finish(api.start_import(zipped({"Ann/1.jpg": b"x"}), gallery="new"))
    assert (job["people_made"], job["people_without_faces"]) == (0, ["Ann"])
    assert api.read("/galleries")["items"] == []
    problem(api.get("/galleries/new"), 404, "not_found")
    assert (
        ok(api.post("/galleries", json={"name": "new", "backend": "rsc"}), 201)["backend"] == "rsc"
    )


def test_a_stray_that_comes_first_is_outvoted_and_with_force_is_a_warning(api):
    tree = {"Ann/0.pgm": orl(10), "Ann/1.pgm": orl(1), "Ann/2.pgm": orl(1, 2)}
    job = api.finish(api.start_import(zipped(tree)))
    [skipped] = api.read(f"/jobs/{job['id']}/skipped")["items"]
    assert (skipped["path"], skipped["code"], api.who(orl(1, 3))) == (
        "Ann/0.pgm",
        "unlike_person",
        "Ann",
    )
    small = {"Bo/1.png": saved(opened(orl(2)).resize((40, 49)))}
    job = api.finish(api.start_import(zipped(tree | small), force=True))
    warnings = api.read(f"/jobs/{job['id']}/warnings")["items"]
    assert [warning["code"] for warning in warnings] == ["unlike_person", "poor_quality"]
    assert (job["added"], job["warnings"], job["skipped"]) == (2, 2, 0)


def test_importing_again_brings_back_no_name_that_was_renamed_or_merged(api, new_api, new_database):
    tree = orl_tree([1, 2], [1])
    api.finish(api.start_import(zipped(tree)))
    api.enrol("Bo", orl(2, 2), force=True)
    for old, new in (("s1", "An"), ("An", "Ann")):
        ok(api.patch(f"/people/{old}", json={"name": new}))
    ok(api.post("/merges", json={"person": "s2", "into": "Bo"}))
    restored = new_api(url=new_database())
    ok(restored.post("/restore", files={"archive": api.get("/export").content}))
    for service in (api, restored):
        job = service.finish(service.start_import(zipped(tree | orl_tree([1], [2]))))
        assert (job["added"], job["unchanged"], service.names()) == (1, 2, ["Ann", "Bo"])


def test_progress_moves_within_a_batch(api, monkeypatch):
    monkeypatch.setattr(handler, "REPORT_SECONDS", 0)
    job, commit, seen = api.start_import(zipped(orl_tree([1, 2], (1, 2)))), handler._commit, []

    def watched(*arguments):
        seen.append(api.read(f"/jobs/{job['id']}")["processed"])
        commit(*arguments)

    monkeypatch.setattr(handler, "_commit", watched)
    assert (api.finish(job)["processed"], seen) == (4, [3])


def test_a_skipped_row_changes_nobody_and_makes_no_second_record_of_a_face(api):
    api.finish(api.start_import(zipped({"a.pgm": orl(1), "t.csv": b"name,photo,tel\nAnn,a.pgm,1"})))
    table = b'name,photo,tel\nAnn,,2\n"Lee, Ann",b.pgm,3'
    job = api.finish(api.start_import(zipped({"b.pgm": orl(1), "t.csv": table})))
    assert (job["skipped"], api.names()) == (2, ["Ann"])
    assert api.read("/people/Ann")["metadata"] == {"tel": "1"}


def test_a_cancelled_import_keeps_its_report_and_no_photo(api, database, monkeypatch):
    monkeypatch.setattr(files, "BATCH_FILES", 2)
    job = api.start_import(zipped(orl_tree([1, 2, 3], [1, 3])))
    api.step()
    for _ in range(2):
        report = ok(api.post(f"/jobs/{job['id']}/cancel"))
        assert (report["state"], report["added"], report["skipped"]) == ("failed", 2, 4)
    assert not api.step()
    assert len(api.read(f"/jobs/{job['id']}/skipped")["items"]) == 4
    with database.connect() as connection:
        assert not connection.scalar(text("SELECT count(photo) FROM job_files"))
