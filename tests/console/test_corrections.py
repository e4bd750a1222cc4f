"""Putting a name right, and hearing the truth about an enrolment."""

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.console import answer, choose, dialog, open_person, press, tray
from tests.support.photos import orl, saved, scene
from tests.support.processes import eventually


def correct(page, photo, way, name):
    choose(page, "Choose a photo", photo)
    press(page, "Correct the name")
    expect(
        dialog(page).get_by_role("figure", name="The matched face").locator("img")
    ).to_be_visible()
    dialog(page).get_by_label(way).check()
    answer(page, name)


def faces_of(server):
    return {one["name"]: one["faces"] for one in server.api.read("/people")["items"]}


def test_a_misfiled_face_is_moved_and_no_copy_is_made(page, server):
    server.api.enrol("Bob", orl(2))
    server.api.enrol("Bob", orl(1), force=True)
    ok(server.api.post("/people", json={"name": "Ada"}), 201)
    correct(page, orl(1), "Move the stored face", "ada")
    expect(tray(page)).to_contain_text("This face is now Ada")
    expect(page.locator("article h2")).to_have_text("Ada")
    assert faces_of(server) == {"Ada": 1, "Bob": 1}
    assert [server.api.who(orl(person, 3)) for person in (1, 2)] == ["Ada", "Bob"]


@pytest.mark.parametrize("name", ["Ada", "BOB"])
def test_a_misnamed_person_is_renamed_even_if_only_capitals_change(page, server, name):
    server.api.enrol("Bob", orl(1))
    correct(page, orl(1), "Rename the person", name)
    expect(page.locator("article h2")).to_have_text(name)
    assert faces_of(server) == {name: 1}


def test_not_them_on_the_stored_photo_itself_erases_the_copy_and_can_be_undone(page, server):
    server.api.enrol("Bob", orl(1))
    server.api.enrol("Cy", orl(3))
    correct(page, orl(1), "Not them", "")
    press(page, "Keep as a stranger")
    press(page, "Erase the copy")
    expect(tray(page)).to_contain_text("This face is now unknown")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    expect(page.locator("article h2")).to_have_text("Unknown")
    assert (faces_of(server), server.api.who(orl(1, 3))) == ({"Cy": 1}, None)
    press(page, "Enrol this face")
    answer(page, "Ada")
    press(page, "Yes, no stranger")
    expect(page.locator("article h2")).to_have_text("Ada")
    assert server.api.read("/strangers")["items"] == []


def test_a_correction_that_is_not_enough_does_not_claim_success(page, server):
    for photo in (1, 3, 7):
        server.api.enrol("Bob", orl(1, photo))
    ok(server.api.post("/people", json={"name": "Ada"}), 201)
    correct(page, orl(1, 8), "Move the stored face", "Ada")
    expect(tray(page).get_by_role("alert")).to_contain_text("The change is saved, but")


def test_a_move_to_a_mistyped_name_asks_first(page, server):
    server.api.enrol("Grace", orl(1))
    server.api.enrol("Bob", orl(2))
    open_person(page, "Bob")
    press(page, "Move")
    answer(page, "Graec")
    expect(dialog(page)).to_contain_text("Similar: Grace")
    press(dialog(page), "Cancel")
    answer(page, "BOB")
    expect(page.get_by_role("alert")).to_contain_text("the same person")
    assert faces_of(server) == {"Bob": 1, "Grace": 1}


def test_enrol_anyway_on_a_small_face_also_warns_of_the_look_alike(page, server):
    server.api.enrol("Ada", orl(1))
    ok(server.api.post("/people", json={"name": "Bob"}), 201)
    open_person(page, "Bob")
    choose(page, "Add photos", saved(scene((200, 200), (orl(1, 3), 80, 70, 0.36))))
    expect(dialog(page)).to_contain_text("too small")
    expect(dialog(page)).to_contain_text("looks very much like Ada")
    press(page, "Add to Ada")
    expect(tray(page)).to_contain_text("Enrolled as Ada")
    assert faces_of(server) == {"Ada": 2, "Bob": 0}


def test_a_photo_that_the_person_has_is_not_called_enrolled(page, server):
    server.api.enrol("Ada", orl(1))
    open_person(page, "Ada")
    choose(page, "Add photos", orl(1))
    expect(tray(page)).to_contain_text("Ada already has this photo")
    choose(page, "Add photos", orl(1), orl(1, 3), b"text", orl(2))
    expect(tray(page)).to_contain_text("1 added, 1 already there, 1 to decide, 1 refused")
    expect(tray(page)).to_contain_text("photo4: It is unlike the other faces of Ada")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "Sign out")
    expect(dialog(page)).to_contain_text("wait for you to decide")


def test_renaming_also_replaces_a_wrong_display_name(page, server):
    server.api.enrol("1007", orl(1), display_name="Bob")
    choose(page, "Choose a photo", orl(1))
    press(page, "Correct the name")
    dialog(page).get_by_label("Rename the person").check()
    dialog(page).get_by_label("Display name").fill("Ada")
    answer(page, "1007")
    expect(page.locator("article h2")).to_have_text("Ada (1007)")


def test_not_them_never_offers_the_rejected_person(page, server):
    server.api.enrol("Bob", orl(1))
    correct(page, orl(1, 3), "Not them", "Ada")
    expect(dialog(page).get_by_role("button")).to_have_text(["Cancel", "Enrol anyway"])


def test_a_correction_is_checked_against_the_other_faces_in_the_photo(page, server):
    server.api.enrol_orl([1], photos=(1, 3))
    server.api.enrol("Bob", orl(2))
    pair = saved(scene((500, 300), (orl(2), 20, 60, 1.6), (orl(1), 250, 60, 1.3)))
    correct(page, pair, "Move the stored face", "s1")
    expect(tray(page)).to_contain_text("The change is saved, but this face gets no name")


def test_a_face_that_has_gone_to_someone_else_is_not_erased_from_an_old_page(page, server):
    first, _ = server.api.enrol_orl([1], photos=(1, 3))
    open_person(page, "s1")
    ok(server.api.patch(f"/faces/{first['id']}", json={"person": "Bob"}))
    press(page.locator(".tile").first, "Erase")
    press(dialog(page), "Erase")
    expect(page.get_by_role("alert")).to_contain_text("has since gone to Bob")
    assert faces_of(server) == {"Bob": 1, "s1": 1}


def test_details_save_only_what_was_changed_and_in_local_time(page, server):
    server.api.enrol("1007", orl(1))
    zone = {"timezoneId": "America/Los_Angeles"}
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", zone)
    open_person(page, "1007")
    ok(server.api.patch("/people/1007", json={"display_name": "Ada"}))
    press(page, "Details")
    page.get_by_label("Erase on").fill("2099-01-10")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("Ada (1007)")
    assert server.api.read("/people/1007")["expires_at"] == "2099-01-10T08:00:00Z"


def test_a_merge_asks_which_of_two_expiries_holds(page, server):
    ok(server.api.post("/people", json={"name": "Guest", "expires_at": "2090-06-01T00:00Z"}), 201)
    server.api.enrol("Ann", orl(1))
    open_person(page, "Guest")
    press(page, "Merge")
    answer(page, "Ann")
    question = page.get_by_role("dialog", name="into Ann")
    press(question, "Merge")
    assert not question.get_by_label("Erase on").evaluate("choice => choice.checkValidity()")
    question.get_by_label("Erase on").select_option(index=0)
    press(question, "Merge")
    expect(page.get_by_text("To be erased on")).to_be_visible()
    eventually(lambda: server.api.names() == ["Ann"])
    assert server.api.read("/people/Ann")["expires_at"] == "2090-06-01T00:00:00Z"
