"""Keys and galleries, and words that suit whoever is signed in."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.console import become, choose, dialog, press, sign_in, visit
from tests.support.photos import orl, zipped

API_ADVICE = re.compile(r"`|\b(GET|POST|PATCH|DELETE) |FACEKEEP_|--[a-z]|\bGive \w+_")


def test_erasing_a_gallery_tells_its_present_size_and_the_keys_that_stop(page, server):
    server.api.enrol("Ada", orl(1), gallery="door")
    visit(page, "Admin")
    server.api.enrol_orl([2, 3], gallery="door")
    for label, galleries in {"Bell": ["door"], "Desk": ["door", "hall"], "Gym": ["gym"]}.items():
        ok(
            server.api.post(
                "/keys", json={"label": label, "role": "identify", "galleries": galleries}
            ),
            201,
        )
    press(page.get_by_role("row", name="door"), "Erase")
    expect(dialog(page)).to_contain_text("3 people, 3 faces")
    expect(dialog(page)).to_contain_text("will stop working: Bell.")
    expect(dialog(page)).to_contain_text("only their other galleries: Desk.")
    press(dialog(page), "Erase")
    expect(page.get_by_role("row", name="Desk")).to_contain_text("hall")
    expect(page.get_by_role("row", name="Bell")).to_be_hidden()


@pytest.mark.parametrize("reload", [False, True])
def test_a_key_that_is_revoked_while_signed_in_is_told_why(page, server, reload):
    key = server.api.new_key("manage", "default")
    become(page, key["key"])
    ok(server.api.delete(f"/keys/{key['id']}"), 204)
    if reload:
        page.reload()
    else:
        page.get_by_role("link", name="People").click()
    expect(page.get_by_role("alert")).to_contain_text("your key has been revoked")


def test_revoking_ones_own_key_warns_first(page, server):
    become(page, server.api.new_key("admin")["key"])
    visit(page, "Admin")
    press(page, "Revoke")
    expect(dialog(page)).to_contain_text("You are signed in with this key")
    press(dialog(page), "Revoke")
    expect(page.get_by_role("alert")).to_contain_text("revoked")


def test_a_key_that_was_pasted_with_stray_characters_is_explained(page, server):
    press(page, "Sign out")
    for pasted, why in {"“{}”": "quotes", '"{}"': "quotes", "{}\u200b": "invisible"}.items():
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        sign_in(page, pasted.format(server.key))
        expect(page.get_by_role("alert")).to_contain_text(why)


def test_an_identify_key_is_told_to_do_nothing_that_it_cannot(page, server):
    become(page, server.api.new_key("identify", "default")["key"])
    beyond = re.compile(r"[Ee]nrol\b|Health|merge|Correct")
    expect(page.locator("main")).not_to_contain_text(beyond)
    choose(page, "Choose a photo", orl(1))
    expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text(beyond)
    server.api.enrol("Ada", orl(1))
    server.api.enrol("Twin", orl(1), force=True)
    choose(page, "Choose a photo", orl(1, 3))
    expect(page.get_by_text("Two enrolled people look like this")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text(beyond)


def test_refusals_come_without_the_apis_advice(page, server):
    server.api.enrol("Ada", orl(1))
    page.goto(f"{server.url}/#/people/Ada")
    press(page, "Details")
    page.get_by_label("Erase on").fill("2001-01-01")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("That date is in the past")
    press(page, "Cancel")
    visit(page, "Import")
    mixed = {f"Ann/{person}.pgm": orl(person) for person in range(2, 8)}
    choose(page, "Choose a zip", zipped(mixed), name="staff.zip")
    expect(page.get_by_role("alert")).to_contain_text("Say above how to read the files")
    expect(page.locator("main")).not_to_contain_text(API_ADVICE)
