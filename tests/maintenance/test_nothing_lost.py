"""A change to one thing leaves everything else that is recorded as it was."""

import gzip
import json
from datetime import datetime

import pytest
from sqlalchemy import make_url, text

from tests.support.client import ok, problem
from tests.support.photos import orl, orl_tree, zipped

LATER, LATEST = "2090-01-01T00:00:00Z", "2095-01-01T00:00:00Z"


def seen(api):
    return [one["person"] for one in api.read("/sightings")["items"]]


def sight(api, person=1):
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 30}))
    api.identify(orl(person, 3))
    assert seen(api)


RECORDS = {
    "sighting": sight,
    "expiry": lambda api: ok(api.patch("/people/Ann", json={"expires_at": LATER})),
    "former name": lambda api: [
        ok(api.patch(f"/people/{old}", json={"name": new}))
        for old, new in (("Ann", "A"), ("A", "Ann"))
    ],
    "skipped file": lambda api: api.finish(api.start_import(zipped({"Ann/1.jpg": b""}))),
}


@pytest.mark.parametrize("record", RECORDS)
def test_a_person_outlasts_their_only_face_if_anything_else_is_recorded(api, record):
    face = api.enrol("Ann", orl(1))
    RECORDS[record](api)
    before = api.read("/people/Ann")
    ok(api.delete(f"/faces/{face['id']}"), 204)
    faceless = {
        "faces": 0,
        "cover_face_id": None,
        "enrolment": before["enrolment"] | {"level": "none"},
    }
    assert api.read("/people/Ann") == before | faceless


def test_comprefaces_untraining_erases_only_faces(api):
    api.enrol("Ann", orl(1), metadata='{"badge": 7}')
    api.enrol("Ann", orl(1, 2))
    sight(api)
    assert ok(api.delete("/api/v1/recognition/faces?subject=Ann")) == {"deleted": 2}
    ann = api.read("/people/Ann")
    assert (ann["faces"], ann["metadata"], seen(api)) == (0, {"badge": 7}, ["Ann"])
    assert api.who(orl(1, 3)) is None


def test_a_moved_face_does_not_take_sightings_that_an_earlier_face_earned(api):
    own = api.enrol("Ann", orl(1))
    sight(api)
    ok(api.delete(f"/faces/{own['id']}"), 204)
    wrong = api.enrol("Ann", orl(2))
    ok(api.patch(f"/faces/{wrong['id']}", json={"person": "Bo"}))
    assert (api.names(), seen(api)) == (["Ann", "Bo"], ["Ann"])


@pytest.mark.parametrize("expiries", [(LATER, None), (None, LATER), (LATER, LATEST)])
def test_a_merge_changes_no_expiry_unless_the_caller_chooses_it(api, expiries):
    for name, expiry in zip("ab", expiries, strict=True):
        ok(api.post("/people", json={"name": name, "expires_at": expiry}), 201)
    merge = {"person": "a", "into": "b"}
    refusal = problem(api.post("/merges", json=merge), 409, "expiry_conflict")
    assert "2090-01-01" in refusal["detail"]
    ok(api.put("/api/v1/recognition/subjects/a", json={"subject": "b"}), 400)
    assert tuple(one["expires_at"] for one in api.read("/people")["items"]) == expiries
    merged = ok(api.post("/merges", json=merge | {"expires_at": expiries[0]}))
    assert (merged["expires_at"], api.names()) == (expiries[0], ["b"])


@pytest.mark.parametrize("force", [False, True])
def test_importing_again_undoes_no_correction(api, force):
    packed = zipped({"Ann/1.pgm": orl(1), "Bo/1.pgm": orl(2), "Cy/1.pgm": orl(3)})
    api.finish(api.start_import(packed, force=force))
    faces = {face["person"]: face["id"] for face in api.read("/faces")["items"]}
    api.enrol("Di", orl(4))
    ok(api.patch(f"/faces/{faces['Ann']}", json={"person": "Di"}))
    ok(api.delete(f"/faces/{faces['Bo']}"), 204)
    ok(api.send("/strangers", orl(2)), 201)
    job = api.finish(api.start_import(packed, force=force))
    assert (job["added"], job["unchanged"], api.names()) == (0, 1, ["Cy", "Di"])
    skipped = api.read(f"/jobs/{job['id']}/skipped")["items"]
    assert [(one["code"], one["look_alike"]) for one in skipped] == [
        ("look_alike", "Di"),
        ("known_stranger", None),
    ]


ROSTER = "name,photo,room\nAnn Lee,1.jpg,1\nBo Ek,gone.jpg,2\nCy Li,bad.jpg,3\nDi Wu,,4\nEd Po\n"


@pytest.mark.parametrize("held", [False, True])
def test_a_row_without_a_usable_photo_makes_a_person_who_needs_one(api, held):
    packed = zipped({"t.csv": ROSTER + "```\n", "1.jpg": orl(1), "bad.jpg": b"no photo"})
    preview = ok(api.post("/imports?dry_run=true", files={"archive": packed}))
    assert [one["files"] for one in preview["people"]] == [1, 0, 1, 0, 0]
    assert "nothing that looks like a name" in preview["skipped"][-1]["reason"]
    job = api.start_import(packed, hold=held)
    job = api.finish(ok(api.post(f"/imports/{job['id']}/start", json={}), 202) if held else job)
    everyone = [(p["name"], p["faces"], p["metadata"]) for p in api.read("/people")["items"]]
    assert everyone == [
        ("Ann Lee", 1, {"room": "1"}),
        ("Bo Ek", 0, {"room": "2"}),
        ("Cy Li", 0, {"room": "3"}),
        ("Di Wu", 0, {"room": "4"}),
        ("Ed Po", 0, {}),
    ]
    assert job["people_without_faces"] == ["Bo Ek", "Cy Li", "Di Wu", "Ed Po"]
    assert (job["people_made"], job["skipped"], job["processed"]) == (5, 5, job["total"])


def test_a_move_to_a_backend_that_would_name_nobody_is_refused(api):
    api.finish(api.start_import(zipped(orl_tree(range(1, 10), [1])), force=True))
    ok(api.post("/people", json={"name": "no face"}), 201)
    sight(api)
    change = {"backend": "rsc", "keep_sightings_days": 0}
    refusal = problem(api.patch("/galleries/default", json=change), 409, "conflict")
    assert "until 10 people have a face, and gallery default has 9" in refusal["detail"]
    assert (api.who(orl(1, 3)), seen(api)) == ("s1", ["s1"])
    api.enrol("s10", orl(10))
    api.finish(ok(api.post("/reembeddings?backend=rsc"), 202))
    assert api.read("/galleries/default")["fault"] is None
    ok(api.delete("/people/s10"), 204)
    assert "names nobody" in api.read("/galleries/default")["fault"]


def test_times_are_in_utc_whatever_the_zone_of_the_server(
    new_api, database_url, database, facekeep
):
    with database.connect() as connection:
        name = make_url(database_url).database
        connection.execute(text(f"ALTER DATABASE {name} SET timezone = 'Asia/Tokyo'"))
    api = new_api()
    api.enrol("Ann", orl(1))
    sight(api)
    [sighting] = api.read("/sightings")["items"]
    assert sighting["at"].endswith("Z")
    assert f"{sighting['at'][:19]}+00:00" in api.get("/sightings/export").text
    [person] = json.loads(facekeep("people", "list", "--json", TZ="Asia/Tokyo"))
    assert person["created_at"].endswith("Z")
    lines = map(json.loads, gzip.decompress(api.get("/export").content).splitlines())
    [stored] = (line for line in lines if line["type"] == "sighting")
    assert datetime.fromisoformat(stored["at"]) == datetime.fromisoformat(sighting["at"])


def test_the_command_prints_what_it_can_under_an_ascii_locale(api, facekeep):
    api.enrol("Zoë 李", orl(1))
    ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "Zo\\xeb \\u674e" in facekeep("people", "list", **ascii)
    assert json.loads(facekeep("people", "list", "--json", **ascii))[0]["name"] == "Zoë 李"
