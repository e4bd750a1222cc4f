"""What a program that is built on the API relies on."""

import re

import pytest
from pydantic import ValidationError

from tests.support.client import ok, problem
from tests.support.photos import orl

PAGE = "https://app.example.com"


def test_every_documented_error_code_is_in_the_enumeration(api):
    document = api.read("/openapi.json")
    schemas = document["components"]["schemas"]
    assert schemas["Problem"]["properties"]["code"]["$ref"].endswith("/ErrorCode")
    documented = set(re.findall(r"- `(\w+)`: ", str([*map(_errors, document["paths"].values())])))
    unrouted = problem(api.put("/faces"), 405, "method_not_allowed")["code"]
    assert set(schemas["ErrorCode"]["enum"]) == documented | {unrouted, "internal_error"}


def _errors(methods):
    return [r for one in methods.values() for code, r in one["responses"].items() if code >= "400"]


def test_only_named_origins_may_call_from_a_page(api, new_api, settings_for):
    def allowed(service, origin):
        asking = {
            "Access-Control-Request-Method": "PATCH",
            "Access-Control-Request-Headers": "x-api-key",
        }
        answers = (
            service.options("/faces", headers={"Origin": origin} | asking),
            service.get("/me", headers={"Origin": origin}),
            service.get("/me", headers={"Origin": origin, "X-API-Key": "wrong"}),
        )
        return {answer.headers.get("Access-Control-Allow-Origin") for answer in answers}

    open_api = new_api(cors_origins="https://App.example.com:443/, http://localhost:3000")
    assert allowed(open_api, PAGE) == {PAGE}
    assert allowed(open_api, f"{PAGE}.evil.test") == allowed(api, PAGE) == {None}
    for wrong in ("*", "app.example.com", f"{PAGE}/path", "null"):
        with pytest.raises(ValidationError, match="must name each origin"):
            settings_for(cors_origins=wrong)


def test_a_face_is_found_by_its_reference_which_is_never_dropped_without_a_word(api):
    def found(reference):
        return [face["id"] for face in api.read("/faces", reference=reference)["items"]]

    face, other = api.enrol("Ann", orl(1)), api.enrol("Ann", orl(1, 2), reference="b%")
    again = [ok(api.send("/faces", orl(1), person="Ann", reference=r)) for r in ("a", "a", "c")]
    assert [(one["reference"], one["warnings"]) for one in again] == [
        *[("a", [])] * 2,
        ("a", ["other_reference"]),
    ]
    assert [found(r) for r in ("a", "b%", "%", "c", "")] == [
        [face["id"]],
        [other["id"]],
        [],
        [],
        [],
    ]
    assert ok(api.patch(f"/faces/{face['id']}", json={"reference": "c"}))["person"] == "Ann"
    ok(api.patch(f"/faces/{other['id']}", json={"reference": None}))
    assert [found(r) for r in ("a", "b%", "c")] == [[], [], [face["id"]]]
    problem(api.get("/faces", params={"reference": "\0"}), 422, "invalid_input")
