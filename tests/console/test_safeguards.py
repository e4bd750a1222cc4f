"""No tap destroys more than was seen, no dead end is left, and nothing typed is lost."""

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.console import (
    answer,
    choose,
    choose_folder,
    delayed,
    dialog,
    open_person,
    press,
    tray,
    visit,
)
from tests.support.photos import orl, orl_tree, write_tree

LOG = {"keep_sightings_days": 1, "keep_unknown_faces": True}


@pytest.fixture
def visits(page, server):
    """The inbox's cards: three visits of one person, two of another, and one of a third."""
    ok(server.api.patch("/galleries/default", json=LOG))
    for photo, person in enumerate((5, 5, 5, 7, 7, 8), 1):
        server.api.identify(orl(person, photo), camera=f"gate {photo}")
    page.goto(f"{server.url}/#/sightings/inbox")
    titles = page.locator("article h2")
    expect(titles).to_have_text(["3 visits", "2 visits", "1 visit"])
    return titles


def test_the_inbox_names_keeps_and_forgets_and_what_is_typed_stays(page, server, visits):
    expect(page.locator("article img")).to_have_count(6)
    page.get_by_label("Name").nth(1).fill("Half a na")
    page.get_by_label("Name").first.fill("Eve")
    page.keyboard.press("Enter")
    expect(visits).to_have_count(2)
    expect(page.get_by_label("Name").first).to_have_value("Half a na")

    for undone in (True, False):
        press(page, "Known stranger")
        expect(dialog(page).get_by_role("figure").locator("img")).to_have_count(2)
        expect(dialog(page)).to_contain_text("Most like Eve")
        press(page, "Keep as a stranger")
        expect(visits).to_have_text(["1 visit"])
        if undone:
            press(page, "Undo")
            expect(visits).to_have_text(["2 visits", "1 visit"])
        assert len(server.api.read("/strangers")["items"]) == (0 if undone else 2)
    press(page, "Done")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert [one["reason"] for one in server.api.read("/sightings")["items"]].count(
        "known_stranger"
    ) == 2

    page.get_by_role("button", name="Forget").dblclick()
    expect(dialog(page)).to_contain_text("1 visit and these pictures")
    assert len(server.api.read("/sightings")["items"]) == 6
    press(dialog(page), "Forget")
    expect(page.get_by_text("The inbox is empty")).to_be_visible()
    assert (server.api.names(), len(server.api.read("/sightings")["items"])) == (["Eve"], 5)


def test_an_old_inbox_forgets_nobody_who_has_been_named_or_enrolled(page, server, visits):
    press(page.locator("article").nth(1), "Known stranger")
    expect(dialog(page)).to_be_visible()
    server.api.enrol("Eve", orl(7, 1))
    press(page, "Keep as a stranger")
    expect(dialog(page)).to_contain_text("dealt with since you saw them")
    press(page, "Cancel")
    expect(visits).to_have_text(["3 visits", "1 visit"])
    assert server.api.read("/strangers")["items"] == []
    newest = server.api.read("/visitors")["items"][0]["sightings"][0]
    ok(server.api.patch(f"/sightings/{newest['id']}", json={"person": "Eve"}))
    press(page, "Forget")
    press(dialog(page), "Forget")
    expect(dialog(page)).to_contain_text("named or corrected since you saw it")
    press(page, "Cancel")
    expect(visits).to_have_text(["2 visits", "1 visit"])
    assert len(server.api.read("/sightings")["items"]) == 6


def test_a_mistaken_not_them_is_questioned_and_undone(page, server):
    server.api.enrol_orl([1, 2])
    choose(page, "Choose a photo", orl(1, 3))
    press(page, "Not them")
    press(page, "Correct")
    expect(dialog(page)).to_contain_text("If this is s1 after all")
    assert server.api.read("/strangers")["items"] == []
    press(page, "Keep as a stranger")
    expect(tray(page)).to_contain_text("very like someone enrolled")
    expect(page.locator("article h2")).to_have_text("Unknown")
    press(page, "Undo")
    expect(page.locator("article h2")).to_have_text("s1")


def test_one_face_under_two_names_is_settled_where_it_shows(page, server):
    server.api.enrol("Bob", orl(1))
    server.api.enrol("Rob", orl(1, 3), force=True)
    choose(page, "Choose a photo", orl(1, 7))
    press(page, "Correct Rob")
    expect(dialog(page)).to_contain_text("Correct “Rob”")
    press(page, "Cancel")
    press(page, "They are one person")
    dialog(page).get_by_label("Rob").check()
    press(page, "Next")
    press(page, "Merge")
    expect(page.locator("article h2")).to_have_text("Rob")
    assert server.api.names() == ["Rob"]


def test_a_photo_enrolled_under_its_right_name_leaves_no_copy(page, server):
    server.api.enrol("Bob", orl(2))
    server.api.enrol("Bob", orl(1), force=True)
    ok(server.api.post("/people", json={"name": "Ada"}), 201)
    open_person(page, "Ada")
    choose(page, "Add photos", orl(1))
    press(page, "Enrol anyway")
    press(page, "Erase the copy")
    expect(page.locator("dialog")).to_have_count(0)
    assert server.api.who(orl(1, 3)) == "Ada"


def test_people_are_found_as_shown_and_an_old_page_erases_no_namesake(page, server):
    server.api.enrol("1007", orl(1), display_name="Anne-Marie Roy")
    server.api.enrol("Twin", orl(1, 3), force=True)
    visit(page, "People")
    page.get_by_label("Search by name").fill("roy, anne marie")
    expect(page.locator(".tile")).to_have_count(1)
    page.reload()
    expect(page.locator(".tile")).to_have_count(1)
    open_person(page, "Twin")
    press(page, "Merge")
    answer(page, "  ")
    assert dialog(page).get_by_label("Name").evaluate("e => e.validationMessage") == "Type a name."
    answer(page, "anne-marie roy")
    expect(dialog(page)).to_contain_text("into Anne-Marie Roy (1007)")
    press(dialog(page), "Merge")
    expect(page.locator("h1")).to_contain_text("1007")
    press(page, "Erase")
    expect(dialog(page)).to_contain_text("2 faces")
    ok(server.api.patch("/people/1007", json={"name": "1008"}))
    server.api.enrol("1007", orl(2))
    press(dialog(page), "Erase")
    expect(dialog(page)).to_contain_text("Someone else has this name now")
    assert sorted(server.api.names()) == ["1007", "1008"]


def test_a_stalled_upload_starts_again_and_the_choice_of_face_stays(page, server, tmp_path):
    page.clock.install()
    visit(page, "Import")
    page.get_by_label("If a photo shows several").select_option("largest")
    page.reload()
    expect(page.get_by_label("If a photo shows several")).to_have_value("largest")
    with delayed(page, "POST", "imports") as sent:
        choose_folder(page, write_tree(tmp_path / "staff", orl_tree([1, 2], [1])))
        sent()
        page.clock.fast_forward("00:30")
        press(page, "Start again")
        expect(page.get_by_text("This would make 2 new people")).to_be_visible()


def test_the_first_page_leads_the_first_steps_and_then_says_how_things_stand(page, server):
    page.goto(server.url)
    expect(page.get_by_role("heading", name="First steps")).to_be_visible()
    ok(server.api.patch("/galleries/default", json=LOG))
    server.api.enrol_orl([1, 2])
    server.api.enrol("Twin", orl(2, 3), force=True)
    server.api.identify(orl(1, 3), camera="door")
    server.api.identify(orl(7), camera="yard")
    ok(server.api.patch("/galleries/next", json=LOG))
    page.reload()
    for text in ("· door", "1 unknown visitor", "1 finding to review", "Barely enrolled"):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.get_by_role("heading", name="First steps")).to_have_count(0)

    page.get_by_label("Gallery").press("ArrowDown")
    expect(page.get_by_role("button", name="Open")).to_be_visible()
    assert "next" not in page.url
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="First steps")).to_be_visible()
