"""Erased means gone: from imports under way, from stale clients' reach, and from the files."""

from datetime import timedelta

import pytest
from sqlalchemy import text

from facekeep.access.callers import OPERATOR
from facekeep.database.opening import open_database
from facekeep.gallery.scope import Scope
from facekeep.imports import files, submission
from facekeep.imports.sources.entries import Entry
from facekeep.maintenance import purge
from facekeep.settings import Settings
from tests.support.client import ok, problem
from tests.support.oracle import dump
from tests.support.photos import orl, zipped
from tests.support.processes import eventually, run


@pytest.mark.parametrize("change", ["erase", "rename"])
def test_files_that_are_still_on_their_way_follow_an_erasure_or_a_rename(api, monkeypatch, change):
    monkeypatch.setattr(files, "BATCH_FILES", 1)
    api.enrol("Emma", orl(1))
    scope = Scope(api.service.database, OPERATOR, "default")
    entries = [Entry(f"{n}/1.pgm", n, lambda p=p: orl(p, 2)) for n, p in (("Bo", 2), ("Emma", 1))]
    job = submission.start(api.service, scope, 2, {"face": None, "force": False})
    feeding = submission.feed(scope, job, entries)
    next(feeding)
    if change == "erase":
        ok(api.delete("/people/Emma"), 204)
    else:
        ok(api.patch("/people/Emma", json={"name": "Em"}))
    list(feeding)
    done = api.finish({"id": job.id, "gallery": "default"})
    assert (done["state"], done["processed"]) == ("done", done["total"])
    assert api.names() == (["Bo"] if change == "erase" else ["Bo", "Em"])
    assert "barred" not in dump(api.service.database)["jobs"]


def test_an_erasure_reaches_an_upload_that_is_held_and_spares_longer_names(api):
    api.enrol("Ann", orl(1))

    def part(path, person):
        return {"files": {"file": ("blob", orl(person, 2))}, "data": {"path": path}}

    job = ok(api.post("/imports?hold=true&total=3", **part("Ann/1.pgm", 1)), 202)
    ok(api.post(f"/imports/{job['id']}/files", **part("Ann Lee/1.pgm", 2)))
    ok(api.delete("/people/Ann"), 204)
    ok(api.post(f"/imports/{job['id']}/files", **part("Ann/2.pgm", 1)))
    api.finish(ok(api.post(f"/imports/{job['id']}/start", json={}), 202))
    assert api.names() == ["Ann Lee"]


def test_no_spelling_of_an_erased_name_stays_among_the_skipped_files(api):
    api.enrol("Emma Watson", orl(1))
    tree = {
        "Watson, Emma/1.jpg": orl(1, 2),
        "Watson, Emma/2.jpg": b"",
        "Bo/with EmmaWatson.jpg": b"",
    }
    job = api.finish(api.start_import(zipped(tree | {"Bo/1.pgm": orl(2)}), layout="folders"))
    assert job["skipped"] == 3
    ok(api.delete("/people/Emma Watson"), 204)
    assert "watson" not in "".join(dump(api.service.database).values()).lower()
    assert api.names() == ["Bo"]


def test_a_stale_client_can_ask_that_nothing_be_made_again(api):
    face = api.enrol("s2", orl(2))
    for request in (
        api.send("/faces", orl(2, 2), person="gone", existing=True),
        api.send("/faces", orl(1), person="s2", gallery="gone", existing=True),
        api.patch(f"/faces/{face['id']}", json={"person": "gone", "existing": True}),
        api.post("/splits", json={"face_ids": [face["id"]], "person": "gone", "existing": True}),
        api.patch("/galleries/gone", json={"stranger_rate": 0.02, "existing": True}),
        api.patch("/galleries/gone", json={"backend": "rsc", "existing": True}),
    ):
        problem(request, 404, "not_found")
    assert (api.names(), len(api.read("/galleries")["items"])) == (["s2"], 1)
    api.enrol("S2", orl(2, 2), existing=True)


@pytest.mark.parametrize("way", ["asked", "unasked", "by the erasing command"])
def test_after_a_purge_the_data_folder_holds_neither_name_nor_crop(start_server, tmp_path, way):
    server, data = start_server(backends="sface"), tmp_path / "data"
    api = server.api
    api.enrol("Stays", orl(2))
    face = api.enrol("Quillon Zarvex", orl(1), metadata='{"badge": "xq77zz"}')
    traces = [
        b"Zarvex",
        b"zarvex",
        b"xq77zz",
        api.get(f"/faces/{face['id']}/crop").content[900:940],
    ]

    def left():
        contents = [file.read_bytes() for file in data.rglob("*") if file.is_file()]
        return [trace for trace in traces if any(trace in content for content in contents)]

    with open_database(Settings(data_dir=data)) as database:
        with database.connect() as connection:
            connection.execute(text("ANALYZE"))
            connection.execute(text("CHECKPOINT"))
        assert left() == traces
        if way == "by the erasing command":
            run(server.environment, "people", "erase", "Quillon Zarvex", "--yes", check=True)
        else:
            ok(api.delete("/people/Quillon Zarvex"), 204)
            purge.purge_if_due(database, purge.PATIENCE)
            assert left() == traces
        if way == "asked":
            run(server.environment, "purge", check=True)
        for _ in range(2 * (way == "unasked")):
            purge.purge_if_due(database, timedelta(0))
    assert left() == []
    assert [event["action"] for event in api.read("/audit")["items"]].count(purge.PURGED) == 1
    assert api.who(orl(2, 3)) == "Stays"


def crops_kept(api):
    return {one["camera"]: one["has_crop"] for one in api.read("/sightings")["items"]}


@pytest.mark.parametrize("way", ["person", "everyone", "expiry", "stranger", "moved", "command"])
def test_an_erasure_takes_the_faces_that_were_kept_of_them_as_unknown(api, database, facekeep, way):
    settings = {"keep_sightings_days": 1, "keep_unknown_faces": True}
    ok(api.patch("/galleries/default", json=settings))
    api.enrol("Stays", orl(3))
    api.identify(orl(1, 3), camera="them")
    api.identify(orl(5), camera="other")
    assert crops_kept(api) == {"them": True, "other": True}
    if way == "stranger":
        ok(api.delete(f"/strangers/{ok(api.send('/strangers', orl(1)), 201)['id']}"), 204)
    else:
        api.enrol("Ann", orl(1))
    if way == "moved":
        api.finish(ok(api.post("/reembeddings?backend=facenet"), 202))
    if way in ("person", "moved"):
        ok(api.delete("/people/Ann"), 204)
    elif way == "everyone":
        ok(api.delete("/api/v1/recognition/subjects"))
    elif way == "command":
        facekeep("people", "erase", "Ann", "--yes")
    elif way == "expiry":
        with database.connect() as connection:
            connection.execute(text("UPDATE people SET expires_at = now() WHERE name = 'Ann'"))
        assert "Ann" not in facekeep("people")
    assert crops_kept(api) == {"them": False, "other": True}


@pytest.mark.parametrize("way", ["forgotten", "expired"])
def test_a_purge_of_sightings_rewrites_only_the_log(start_server, tmp_path, way):
    api, data = start_server(backends="sface").api, tmp_path / "data"
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1}))
    api.enrol("Stays", orl(2))
    api.identify(orl(2, 3), camera="xq77zz")
    [sighting] = api.read("/sightings")["items"]

    def query(sql):
        with database.connect() as connection:
            return connection.execute(text(sql)).all()

    files = "SELECT relname, relfilenode FROM pg_class WHERE relname IN ('crops', 'sightings')"
    with open_database(Settings(data_dir=data)) as database:
        query("UPDATE visits SET until = until - interval '1 hour' RETURNING id")
        before = set(query(files))
        if way == "forgotten":
            ok(api.delete(f"/sightings/{sighting['id']}"), 204)
        else:
            query("UPDATE sightings SET at = at - interval '2 days' RETURNING id")
        eventually(lambda: not query("SELECT id FROM sightings UNION SELECT id FROM visits"))
        purge.purge_if_due(database, timedelta(0))
        assert [table for table, _ in before & set(query(files))] == ["crops"]
    assert not any(b"xq77zz" in file.read_bytes() for file in data.rglob("*") if file.is_file())
