"""What happens while a request is under way. Each is held back, and then really answered."""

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
    warns_before_unload,
)
from tests.support.photos import opened, orl, orl_tree, saved, scene, write_tree


def twelve_photos():
    return [saved(opened(orl(1, 3)).resize((100 + 4 * n, 122 + 5 * n))) for n in range(12)]


def test_photos_go_to_their_own_gallery_when_it_is_switched_meanwhile(page, server):
    server.api.enrol("Ada", orl(1))
    ok(server.api.post("/galleries", json={"name": "other"}), 201)
    open_person(page, "Ada")
    with delayed(page, "POST", "faces", after=3) as sent:
        choose(page, "Add photos", *twelve_photos())
        sent()
        page.get_by_label("Gallery").select_option("other")
        expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
        expect(tray(page)).to_contain_text("3 of 12")
    expect(tray(page)).to_contain_text("12 added")
    assert server.api.read("/people/Ada")["faces"] == 13
    assert server.api.names(gallery="other") == []


def test_adding_photos_stops_when_the_person_is_erased(page, server):
    server.api.enrol("Ada", orl(1))
    open_person(page, "Ada")
    with delayed(page, "POST", "faces", after=2) as sent:
        choose(page, "Add photos", *twelve_photos())
        sent()
        ok(server.api.delete("/people/Ada"), 204)
    expect(tray(page)).to_contain_text("photo 3 of 12. Ada is no longer there")
    expect(page.get_by_text("Nobody here is called Ada")).to_be_visible()
    assert server.api.names() == []


def test_a_stale_page_does_not_bring_an_erased_gallery_back(page, server):
    ok(server.api.post("/galleries", json={"name": "other"}), 201)
    page.reload()
    page.get_by_label("Gallery").select_option("other")
    visit(page, "Identify")
    choose(page, "Choose a photo", orl(1))
    press(page, "Enrol this face")
    ok(server.api.delete("/galleries/other"), 204)
    answer(page, "Ada")
    expect(page.get_by_role("alert")).to_contain_text("It may have been erased")
    assert server.api.read("/galleries")["items"] == []


def enrol(page):
    choose(page, "Choose a photo", orl(2))
    press(page, "Enrol this face")
    answer(page, "Bob")


def create_key(page):
    visit(page, "Admin")
    press(page, "New key")
    dialog(page).get_by_label("default").check()
    press(page, "Create")


def erase(page):
    open_person(page, "Ada")
    press(page, "Erase")
    press(dialog(page), "Erase")


@pytest.mark.parametrize(
    ("act", "method", "path", "outcome"),
    [
        (enrol, "POST", "faces", "Enrolled as Bob"),
        (create_key, "POST", "keys", "It is never shown again"),
        (erase, "DELETE", "people", "The person has been erased"),
    ],
)
def test_a_sent_request_cannot_be_cancelled_and_its_outcome_is_shown(
    page, server, act, method, path, outcome
):
    server.api.enrol("Ada", orl(1))
    visit(page, "Health")
    visit(page, "Identify")
    with delayed(page, method, path) as sent:
        act(page)
        sent()
        expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
        for _ in range(3):
            page.keyboard.press("Escape")
        page.go_back()
        expect(page.get_by_role("dialog")).to_be_visible()
        assert warns_before_unload(page)
    expect(page.get_by_text(outcome)).to_be_visible()


def test_a_failure_after_leaving_is_reported_and_stays(page, server):
    server.api.enrol("Ada", orl(1))
    page.clock.install()
    with delayed(page, "DELETE", "people") as sent:
        erase(page)
        sent()
        page.go_back()
        ok(server.api.patch("/people/Ada", json={"name": "Eve"}))
    expect(tray(page)).to_contain_text("Erase Ada? That failed. Nobody of that name")
    page.clock.fast_forward("10:00")
    visit(page, "Health")
    expect(tray(page)).to_contain_text("That failed")
    press(page, "Dismiss")
    expect(tray(page)).to_be_hidden()


def test_an_upload_is_still_shown_with_its_errors_after_leaving_import(page, server, tmp_path):
    folder = write_tree(tmp_path / "staff", orl_tree([1, 2], [1]))
    with (folder / "s1" / "huge.jpg").open("wb") as huge:
        huge.truncate(65 * 2**20)
    visit(page, "Import")
    with delayed(page, "POST", "imports") as sent:
        choose_folder(page, folder)
        sent()
        visit(page, "People")
        expect(tray(page)).to_contain_text("0 of 2 files")
        assert warns_before_unload(page)
    expect(tray(page)).to_contain_text("huge.jpg is over 64 MiB")
    tray(page).get_by_role("link").click()
    expect(page.get_by_text("This would make 2 new people")).to_be_visible()
    assert not warns_before_unload(page)
    press(page, "Cancel the import")
    press(dialog(page), "Cancel the import")
    expect(page.get_by_text("Before importing")).to_be_hidden()
    assert server.api.read("/jobs")["items"] == []


def test_the_skipped_list_follows_the_job_and_offers_to_add_a_photo(page, server):

    pair = saved(scene((500, 300), (orl(3), 20, 60, 1.5), (orl(4), 250, 60, 1.5)))
    files = {"Ann/1.png": pair, "Bo/1.pgm": orl(1)}
    job = ok(
        server.api.post(
            "/imports",
            files=[("file", ("x", data)) for data in files.values()],
            data={"path": list(files), "layout": "folders"},
        ),
        202,
    )
    visit(page, "Import")
    page.get_by_text("See the 1 skipped file").click()
    expect(page.get_by_role("row", name="Ann/1.png")).to_contain_text("shows several people")
    expect(page.get_by_text("Left with no face: Ann")).to_be_visible()
    choose(page, "Add a photo of Ann", pair)
    press(page, "Face 1")
    expect(page.get_by_text("Left with no face")).to_be_hidden()
    assert server.api.names() == ["Ann", "Bo"]
    ok(server.api.delete("/people/Ann"), 204)
    expect(page.get_by_role("row", name="Ann/1.png")).to_be_hidden()
    assert server.api.read(f"/jobs/{job['id']}/skipped")["items"] == []
