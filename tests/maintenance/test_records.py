"""What is kept about a person beside their faces."""

import io
import json
import zipfile

import pytest
from sqlalchemy import text

from tests.support.client import ok, problem
from tests.support.oracle import assert_exact, dump
from tests.support.photos import orl
from tests.support.processes import eventually


def add(api, name, **fields):
    return ok(api.post("/people", json={"name": name} | fields), 201)


@pytest.mark.parametrize("backend", ["sface", "rsc"])
def test_a_kiosk_gets_the_display_name_and_metadata_only_if_the_gallery_allows(
    api, new_api, backend
):
    add(api, "1001", display_name="Ann Lee", metadata={"room": 7})
    problem(api.post("/people", json={"name": "1001"}), 409, "conflict")
    assert api.enrol("1001", orl(1))["display_name"] == "Ann Lee"
    api.enrol_orl(range(2, 12))
    kiosk = new_api()
    kiosk.http.headers["X-API-Key"] = api.new_key("identify", "default")["key"]

    def told(client, person=1):
        [face] = client.identify(orl(person), backend=backend)
        claim = ok(client.send("/verify", orl(person), person="1001"))
        assert (claim["display_name"], claim["metadata"]) == (
            face["display_name"],
            face["metadata"],
        )
        return face["display_name"], face["metadata"]

    assert (told(api), told(kiosk)) == (("Ann Lee", {"room": 7}), ("Ann Lee", None))
    ok(api.patch("/galleries/default", json={"share_metadata": True}))
    ok(api.patch("/people/1001", json={"display_name": "Ann Ek"}))
    assert (told(kiosk), told(kiosk, 30)) == (("Ann Ek", {"room": 7}), (None, None))


def test_one_field_of_the_metadata_changes_without_the_others(api):
    face = api.enrol("Ann", orl(1), metadata='{"a": 1, "b": 2}', reference="hr/17.jpg")
    assert api.read(f"/faces/{face['id']}")["reference"] == "hr/17.jpg"
    api.enrol("Ann", orl(1, 2), metadata='{"c": 3}')
    changed = ok(api.patch("/people/Ann", json={"merge_metadata": {"a": None, "b": True}}))
    assert changed["metadata"] == {"b": True, "c": 3}
    assert ok(api.patch("/people/Ann", json={"metadata": {"d": 4}}))["metadata"] == {"d": 4}
    for bad in ("[1]", "{", json.dumps({"x": "y" * 20_000})):
        problem(api.send("/faces", orl(1, 3), person="Ann", metadata=bad), 422, "invalid_input")
    assert api.read("/people/Ann")["faces"] == 2


def test_search_and_order_ignore_accents_but_names_do_not(api):
    for name in ("Zed", "Émilie", "Eva", "Ed", "José", "Jose", "Weiß", "Weiss", "Łukasz"):
        add(api, name)
    add(api, "1001", display_name="Éric")
    assert api.names()[:4] == ["Ed", "Émilie", "1001", "Eva"]
    found = {
        search: set(api.names(search=search)) for search in ("jose", "WEISS", "eric", "100", "luk")
    }
    assert list(found.values()) == [
        {"José", "Jose"},
        {"Weiß", "Weiss"},
        {"1001"},
        {"1001"},
        {"Łukasz"},
    ]


def test_a_dossier_holds_all_about_one_person_and_nothing_of_others(api):
    face = api.enrol("An", orl(1), reference="hr/17.jpg", metadata='{"Room": "Süd"}')
    api.enrol("Somebody Else", orl(2))
    ok(api.patch("/people/An", json={"name": "a/Ann", "display_name": "Ann Lee"}))
    packed = zipfile.ZipFile(io.BytesIO(api.get("/dossiers/a%2FAnn").content))
    assert packed.read("faces/1.jpg") == api.get(f"/faces/{face['id']}/crop").content
    about, data = packed.read("about.txt").decode(), packed.read("data.json").decode()
    for fact in ("Ann Lee", "Room: Süd", "Earlier names: an", "face enrolled", "person renamed"):
        assert fact in about
    [held] = json.loads(data)["faces"]
    assert (held["reference"], len(held["embeddings"][face["model"]])) == ("hr/17.jpg", 128)
    assert "Somebody" not in about + data
    assert api.read("/audit")["items"][-1]["action"] == "person.exported"
    problem(api.get("/dossiers/nobody"), 404, "not_found")


def test_a_person_is_erased_when_their_time_is_up(api, database):
    api.enrol_orl([1, 2, 3])
    problem(api.patch("/people/s1", json={"expires_at": "2020-01-01"}), 422, "invalid_input")
    for name in ("s1", "s2"):
        ok(
            api.patch(
                f"/people/{name}",
                json={"expires_at": "2099-01-01", "display_name": f"Guest {name}"},
            )
        )
    assert ok(api.patch("/people/s2", json={"expires_at": None}))["display_name"] == "Guest s2"
    with database.connect() as connection:
        connection.execute(text("UPDATE people SET expires_at = expires_at - interval '90 years'"))
    with api.in_background():
        eventually(lambda: len(api.names()) == 2)
    assert "guest s1" not in "".join(dump(database).values()).lower()
    assert assert_exact(database) == 2


def test_all_of_a_record_survives_an_archive(api, new_api, new_database):
    api.enrol("1001", orl(1), display_name="Éva", reference="r")
    ok(api.patch("/people/1001", json={"expires_at": "2099-01-01T12:00:00+02:00"}))
    ok(api.patch("/galleries/default", json={"share_metadata": True}))
    target = new_api(url=new_database())
    ok(target.post("/restore", files={"archive": api.get("/export").content}))
    assert target.read("/people", search="eva") == api.read("/people")
    assert target.read("/faces") == api.read("/faces")
    assert target.read("/galleries/default")["share_metadata"]
