import re
from uuid import uuid4

import pytest

from tests.support.client import ok, problem
from tests.support.oracle import dump
from tests.support.photos import orl

OPEN = {"GET /health", "GET /health/live", "GET /pictures/{token}.jpg"}
IDENTIFY = {"POST /identify", "POST /verify", "POST /detect", "POST /preview", "GET /me"}
IDENTIFY |= {"POST /track", "POST /track/live", "POST /group", "POST /group/parts"}
ADMIN = {
    *("POST /keys", "GET /keys", "DELETE /keys/{id}", "GET /audit", "GET /metrics"),
    *("POST /galleries", "DELETE /galleries/{name}", "GET /export", "POST /restore"),
    *("POST /check", "POST /reembeddings"),
    *("POST /webhooks", "GET /webhooks", "POST /webhooks/{id}/test", "DELETE /webhooks/{id}"),
    *("POST /notifiers", "GET /notifiers", "POST /notifiers/{id}/test", "DELETE /notifiers/{id}"),
    *("PATCH /webhooks/{id}", "PATCH /notifiers/{id}", "GET /deliveries", "GET /deliveries/{id}"),
    *("POST /deliveries/{id}/resend", "POST /cameras", "POST /cameras/test"),
    *("PATCH /cameras/{name}", "DELETE /cameras/{name}"),
}
NO_GALLERY = {"POST /preview", "GET /me", "GET /galleries"}
FIELDS = {
    "POST /faces": {"person": "x", "image": "AAAA"},
    "POST /identify": {"image": "AAAA"},
    "POST /verify": {"person": "x", "image": "AAAA"},
    "POST /detect": {"image": "AAAA"},
    "POST /track": {"image": ["AAAA"]},
    "POST /group": {"image": ["AAAA"]},
    "POST /group/parts": {"image": ["AAAA"]},
    "POST /track/live": {"image": ["AAAA"], "at": [0]},
    "PATCH /sightings/{id}": {"person": None},
    "POST /visitors/name": {"person": "x", "sighting_ids": [str(uuid4())]},
    "POST /visitors/stranger": {"sighting_ids": [str(uuid4())]},
    "POST /visitors/forget": {"sighting_ids": [str(uuid4())]},
    "POST /attendance": {"person": "x"},
    "POST /alignment": {"image": "AAAA"},
    "POST /imports": {"archive": "AAAA"},
    "POST /imports/{id}/files": {"archive": "AAAA"},
    "POST /people": {"name": ""},
    "POST /merges": {"person": "x", "into": "y"},
    "POST /erasures": {"people": ["x"]},
    "POST /splits": {"person": "x", "face_ids": [str(uuid4())]},
    "POST /dismissals": {"finding": "x"},
    "POST /strangers": {"image": "AAAA"},
    "PATCH /strangers/{id}": {"person": "x"},
    "PATCH /faces/{id}": {"person": "x"},
}


def routes(api):
    paths = api.read("/openapi.json")["paths"]
    return [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]


def call(api, route, key, gallery="mine"):
    method, path = route.split()
    url = re.sub(r"\{name\}", gallery, path.replace("{id}", str(uuid4())))
    body = {"json": FIELDS.get(route, {})} if method in ("POST", "PATCH") else {}
    query = {} if path.startswith("/galleries") else {"gallery": gallery}
    return api.request(method, url, params=query, headers={"X-API-Key": key}, **body).status_code


def test_every_route_with_every_kind_of_key(api):
    keys = {role: api.new_key(role, "mine")["key"] for role in ("identify", "manage")}
    revoked = api.new_key("admin")
    ok(api.delete(f"/keys/{revoked['id']}"), 204)
    keys |= {
        "admin": api.new_key("admin")["key"],
        "none": "",
        "wrong": "x",
        "revoked": revoked["key"],
    }
    assert set(routes(api)) > OPEN | IDENTIFY | ADMIN
    for route in routes(api):
        allowed = {"admin", "manage"} if route not in ADMIN else {"admin"}
        allowed |= {"identify"} if route in IDENTIFY else set(keys) if route in OPEN else set()
        for kind, key in keys.items():
            status = call(api, route, key)
            if kind not in allowed:
                assert status == (403 if kind in ("identify", "manage") else 401), (route, kind)
                continue
            assert status not in (401, 403, 500), (route, kind)
            if kind != "admin" and route not in OPEN | NO_GALLERY:
                assert call(api, route, key, gallery="theirs") == 403, (route, kind)


def test_an_identify_key_learns_no_name_that_it_did_not_match(api):
    api.enrol_orl([1, 2, 3], gallery="door")
    api.http.headers["X-API-Key"] = api.new_key("identify", "door")["key"]
    assert [c["person"] for c in api.identify(orl(1, 3))[0]["candidates"]] == ["s1"]
    [stranger] = api.identify(orl(9))
    assert not any(stranger[field] for field in ("candidates", "similarity", "score", "confidence"))
    problem(api.send("/identify", orl(9), policy="fixed", threshold=-1), 403, "forbidden")
    enrolled, absent = (ok(api.send("/verify", orl(9), person=name)) for name in ("s1", "nobody"))
    assert enrolled == absent


def test_a_key_does_not_open_a_later_gallery_of_the_same_name(api):
    api.enrol("s1", orl(1), gallery="acme")
    only, both = (api.new_key("manage", *names)["key"] for names in (["acme"], ["acme", "other"]))
    ok(api.delete("/galleries/acme"), 204)
    assert [call(api, "GET /people", key, "acme") for key in (only, both)] == [401, 403]
    assert call(api, "GET /people", both, "other") == 200


def test_keys_are_stored_hashed_and_the_audit_trail_says_who_did_what(api):
    key = api.new_key("manage", "default")
    headers = {"X-API-Key": key["key"]}
    face = ok(
        api.post("/faces", files={"image": orl(1)}, data={"person": "s1"}, headers=headers), 201
    )
    person = ok(api.patch("/people/s1", json={"name": "Ada"}, headers=headers))
    api.get("/export")
    ok(api.delete("/people/Ada", headers=headers), 204)
    events = [(e["actor"], e["action"], e["subject"]) for e in api.read("/audit")["items"]]
    assert events == [
        ("admin", "key.created", key["id"]),
        (key["id"], "face.enrolled", face["id"]),
        (key["id"], "person.renamed", str(person["id"])),
        ("admin", "gallery.exported", api.read("/galleries/default")["id"]),
        (key["id"], "person.erased", str(person["id"])),
    ]
    assert key["key"] not in str(dump(api.service.database)) + api.get("/keys").text


@pytest.mark.parametrize(("role", "galleries"), [("admin", ["a"]), ("manage", []), ("root", ["a"])])
def test_a_key_s_reach_must_fit_its_role(api, role, galleries):
    problem(api.post("/keys", json={"role": role, "galleries": galleries}), 422, "invalid_input")
