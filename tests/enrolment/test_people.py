import logging
import unicodedata

import numpy as np
import pytest

from tests.support.client import ok, person_path, problem
from tests.support.oracle import assert_exact, dump, embeddings
from tests.support.photos import orl, orl_tree, zipped

NAMES = [
    "李小龍",
    "عمر",
    "a/b/",
    "100%_?#&+",
    'O\'Neil "x"',
    "'; DROP TABLE faces; --",
    "a%2Fb",
    "👩‍🚀",
]


def test_names_stay_whole_in_paths_searches_and_pages(start_server, database_url):
    api = start_server(database_url=database_url, backends="sface").api  # decodes paths only once
    for name, vector in zip(NAMES, embeddings(np.random.default_rng(0), len(NAMES)), strict=True):
        assert api.enrol_embedding(name, vector)["person"] == name
    page, listed = {"next_cursor": ""}, []
    while page["next_cursor"] is not None:
        page = api.read("/people", limit=3, cursor=page["next_cursor"])
        listed += [person["name"] for person in page["items"]]
    assert sorted(listed) == sorted(NAMES)
    assert api.names(search="%_") == ["100%_?#&+"]
    for name in NAMES:
        assert api.read(person_path(name))["name"] == name
        ok(api.delete(person_path(name)), 204)
    assert api.names() == []


def test_names_that_differ_in_case_spaces_or_unicode_form_are_one_person(api):
    spellings = ["Zoë Straße", " ZOË STRAẞE ", unicodedata.normalize("NFD", "zoë straße")]
    for photo, name in enumerate(spellings, 1):
        assert api.enrol(name, orl(1, photo))["person"] == "Zoë Straße"
    assert api.read(person_path(spellings[2]))["faces"] == 3


@pytest.mark.parametrize("name", [" ", "a\0b", "x" * 201, "..", "two\nlines"])
def test_an_unusable_name_is_refused(api, name):
    problem(api.send("/faces", orl(1), person=name), 422, "invalid_input")


def test_rename_move_and_merge_keep_thresholds_exact_and_lose_no_metadata(api):
    faces = api.enrol_orl([1, 2, 3], photos=(1, 2))
    assert api.who(orl(1, 3)) == "s1"
    renamed = ok(api.patch("/people/s1", json={"name": "Ada", "metadata": {"badge": 1, "a": 1}}))
    assert (renamed["name"], renamed["faces"]) == ("Ada", 2)
    assert api.who(orl(1, 3)) == "Ada"
    problem(api.patch("/people/s2", json={"name": "ada"}), 409, "conflict")
    assert (
        ok(api.patch(f"/faces/{faces[1]['id']}", json={"person": "Bea"}))["rival_person"] == "Ada"
    )
    assert_exact(api.service.database)
    ok(api.patch("/people/Bea", json={"metadata": {"badge": 2}}))
    merged = ok(api.post("/merges", json={"person": "Ada", "into": "Bea"}))
    assert (merged["faces"], merged["metadata"]) == (2, {"badge": 2, "a": 1})
    assert api.names() == ["Bea", "s2", "s3"]
    assert assert_exact(api.service.database) == 6
    for face in faces[:2]:
        ok(api.delete(f"/faces/{face['id']}"), 204)
    assert api.read("/people/Bea")["metadata"] == merged["metadata"]


def test_galleries_are_separate(api):
    face = api.enrol("s1", orl(1), gallery="work")
    assert api.enrol("other", orl(1))["threshold"] is None
    assert api.who(orl(1, 3), gallery="work") == "s1"
    problem(api.delete(f"/faces/{face['id']}"), 404, "not_found")
    ok(api.delete("/galleries/default"), 204)
    assert [gallery["name"] for gallery in api.read("/galleries")["items"]] == ["work"]


@pytest.mark.parametrize("path", ["/people/Secret Name", "/galleries/default"])
def test_erasure_leaves_nothing_in_any_table_or_log(api, caplog, path):
    caplog.set_level(logging.INFO, "facekeep")
    api.enrol("s2", orl(2))
    files = {
        "Secret Old/1.pgm": orl(1),
        "Secret Old/notes.txt": b"x",
        "s3/1.pgm": orl(1, 2),
        "secret_name2.jpg": b"x",
    }
    assert api.finish(api.start_import(zipped(files)))["skipped"] == 3
    ok(api.patch("/people/Secret Old", json={"name": "Secret Name", "metadata": {"secret": 1}}))
    waiting = api.start_import(zipped({"Secret Name/2.pgm": orl(1, 3)} | orl_tree([4], [1])))
    [face] = api.read("/faces", person="Secret Name", include="embedding")["items"]
    crop = api.get(f"/faces/{face['id']}/crop").content
    embedding = ",".join(str(np.float32(value)) for value in face["embedding"][:1])
    traces = ["secret", crop.hex()[2000:2100], embedding, orl(1, 3).hex()[5000:5100]]

    def left():
        everything = "".join(dump(api.service.database).values()).lower()
        return [trace for trace in traces if trace in everything]

    assert left() == traces
    ok(api.delete(path), 204)
    assert left() == []
    assert [table for table, rows in dump(api.service.database).items() if face["id"] in rows] == [
        "events"
    ]
    if path.startswith("/people"):
        assert [api.finish(waiting)[field] for field in ("state", "total")] == ["done", 1]
        assert api.names() == ["s2", "s4"]
    logged = [str(vars(record)) for record in caplog.records if record.name.startswith("facekeep")]
    assert logged
    assert "secret" not in "".join(logged).lower().replace("test_erasure", "")
