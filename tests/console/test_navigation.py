"""Back, and changes in place, keep the user where they were."""

from playwright.sync_api import expect

from facekeep.gallery import people
from facekeep.gallery.edits import editing
from tests.support.console import answer, choose, press, visit
from tests.support.photos import orl, saved, scene


def scroll(page):
    return page.evaluate("scrollY")


def test_back_from_a_person_brings_the_same_search_scroll_and_focus(page, database):
    with editing(database, "default", "test", create=True) as edit:
        people.ensure(edit, [f"{kind} {n:03}" for kind in ("staff", "guest") for n in range(150)])
    visit(page, "People")
    page.get_by_role("searchbox").fill("staff")
    page.get_by_role("link", name="staff 059").scroll_into_view_if_needed()
    tile = page.get_by_role("link", name="staff 090")
    tile.scroll_into_view_if_needed()
    before = scroll(page)
    tile.click()
    press(page, "Rename")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(tile).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("staff")
    expect(page.locator("dialog")).to_have_count(0)
    assert scroll(page) == before > 1000


def test_enrolling_face_5_and_back_from_a_candidate_keep_the_place(page, server):
    server.api.enrol("Ada", orl(20))
    row = [(orl(n + 1), 20 + 170 * n, 40, 1.7 - n / 10) for n in range(6)]
    choose(page, "Choose a photo", saved(scene((1040, 280), *row)))
    card = page.locator("article").nth(4)
    press(card, "Enrol this face")
    before = scroll(page)
    answer(page, "Eve")
    expect(card.get_by_role("heading")).to_have_text("Eve")
    expect(card).to_be_focused()
    assert scroll(page) == before > 0

    candidate = card.get_by_role("link", name="Eve")
    candidate.click()
    expect(page.locator("h1")).to_have_text("Eve")
    page.go_back()
    expect(candidate).to_be_focused()
    expect(page.locator(".box")).to_have_count(6)
    assert scroll(page) == before
    assert "blob:" not in page.evaluate("JSON.stringify([history.state, sessionStorage])")


def test_back_returns_to_the_gallery_that_the_page_was_in(page, server):
    server.api.enrol("Ada", orl(1))
    server.api.enrol("Ada", orl(2), gallery="other")
    server.api.enrol("Ada", orl(2, 3), gallery="other")
    page.goto(f"{server.url}/#/people/Ada")
    page.get_by_label("Gallery").select_option("other")
    expect(page.get_by_role("link", name="Ada")).to_contain_text("2 faces")
    page.go_back()
    expect(page.get_by_label("Gallery")).to_have_value("default")
    expect(page.get_by_role("button", name="Move")).to_have_count(1)
