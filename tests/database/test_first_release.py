"""A database as the first release wrote it opens whole, whatever migrations have come since."""

from pathlib import Path

import pytest

from facekeep.database import purge_requests
from facekeep.database.engine import Database
from facekeep.vision.crops import to_jpeg
from tests.support.client import ok
from tests.support.oracle import assert_exact
from tests.support.photos import orl

DUMP = Path(__file__).with_name("schema-0001.sql").read_text("utf-8")
ENROLLED = [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (4, 1)]
IDENTIFY_KEY = "fk_Fhw12clRh8_1MndkVfaoahs9hP89kZ5uYpO8F1Bcs7g"
MANAGE_KEY = "fk_axRRNvHx6IBtdbLaq7PR_Y-3Hliu8ixLTyv2Ex7-xaw"


@pytest.fixture(scope="module")
def pictures(pipeline_of):
    made = {f"photo_5_{photo}": orl(5, photo) for photo in (1, 2)}
    for person, photo in ENROLLED:
        crop = pipeline_of("facenet").observe_for_enrolment(orl(person, photo), None).crop
        made[f"crop_{person}_{photo}"] = to_jpeg(crop.pixels)
        made[f"warp_{person}_{photo}"] = pipeline_of("rsc").embed_crop(crop).tobytes()
    return made


@pytest.fixture
def upgraded(new_database, new_api, pictures):
    url = new_database(empty=True)
    database = Database(url)
    with database.transaction() as connection:
        connection.exec_driver_sql(DUMP, pictures)
    database.migrate()
    database.close()
    return new_api(url=url)


def test_galleries_people_faces_and_metadata_are_all_there(upgraded, pictures):
    galleries = upgraded.read("/galleries")["items"]
    assert [(g["name"], g["people"], g["faces"], g["stranger_rate"]) for g in galleries] == [
        ("default", 4, 6, 0.01),
        ("door", 1, 1, 0.005),
    ]
    assert upgraded.names() == ["s2", "s3", "s4", "Zoë"]
    assert upgraded.read("/people/Zoë")["metadata"] == {"badge": 7, "team": "é"}
    first, *_ = faces = upgraded.read("/faces")["items"]
    assert [face["person"] for face in faces] == ["Zoë", "Zoë", "s2", "s2", "s3", "s4"]
    assert first == {
        "id": "ba1d2a5b-12e0-47d1-9087-cf080a081fc3",
        "person": "Zoë",
        "display_name": None,
        "reference": None,
        "box": {"x": 1, "y": 12, "width": 77, "height": 98},
        "threshold": 0.3282667398452759,
        "rival_face_id": "ef48ac27-f289-4f23-9f58-77d41e87a92e",
        "rival_person": "s2",
        "rival_display_name": None,
        "model": "facenet-5402e3691e08",
        "flaws": [],
        "created_at": "2026-12-31T13:16:30.566090Z",
    }
    assert upgraded.get(f"/faces/{first['id']}/crop").content == pictures["crop_1_1"]
    [ready] = upgraded.read("/faces", gallery="door", include="embedding")["items"]
    assert ready["embedding"] == pytest.approx([512**-0.5] * 512)
    assert len(upgraded.read("/audit")["items"]) == 12
    assert assert_exact(upgraded.service.database) == 7


def test_what_it_had_deleted_is_still_to_be_purged(upgraded):
    with upgraded.service.database.connect() as connection:
        assert [one.kind for one in purge_requests.waiting(connection)] == ["everything"]


def test_its_keys_still_open_it_and_its_people_are_named(upgraded):
    assert upgraded.identify(orl(2, 3), backend="rsc")[0]["candidates"][0]["person"] == "s2"
    upgraded.http.headers["X-API-Key"] = IDENTIFY_KEY
    assert [upgraded.who(orl(person, 3)) for person in (1, 2, 9)] == ["Zoë", "s2", None]
    upgraded.http.headers["X-API-Key"] = MANAGE_KEY
    assert upgraded.read("/me")["galleries"] == ["default", "door"]
    again = ok(upgraded.send("/faces", orl(3), person="s3"), 200)
    assert again["id"] == "3b7a8774-5a04-4e39-92ce-dd6621a5ff03"


def test_a_name_with_a_sharp_s_is_still_found_and_keeps_its_files(new_database, new_api, pictures):
    url = new_database(empty=True)
    database = Database(url)
    with database.transaction() as connection:
        connection.exec_driver_sql(DUMP, pictures)
        for table in ("people", "job_files"):
            connection.exec_driver_sql(
                f"UPDATE {table} SET name = 'Weiß', name_key = 'weiss' WHERE name = 's4'"
            )
    database.migrate()
    database.close()
    api = new_api(url=url)
    assert api.names(search="weiss") == ["Weiß"]
    ok(api.delete("/people/weiß"), 204)
    [job] = api.read("/jobs")["items"]
    assert api.read(f"/jobs/{job['id']}/skipped")["items"] == []


def test_its_unfinished_import_carries_on(upgraded):
    def progress(job):
        return [job[field] for field in ("state", "total", "processed", "added", "skipped")]

    [job] = upgraded.read("/jobs")["items"]
    assert progress(job) == ["running", 4, 2, 1, 1]
    assert progress(upgraded.finish(job)) == ["done", 4, 4, 3, 1]
    [skipped] = upgraded.read(f"/jobs/{job['id']}/skipped")["items"]
    assert (skipped["path"], skipped["code"]) == ("s4/notes.txt", "bad_image")
    assert upgraded.who(orl(5, 3)) == "s5"
    assert assert_exact(upgraded.service.database) == 9
