"""Small screens and large text."""

from itertools import product

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.console import PHONE, choose, open_person, press, visit
from tests.support.photos import orl, saved, scene, zipped

OFF_SCREEN = """() => [...document.querySelectorAll("body *")]
    .filter((one) => one.checkVisibility() && !one.closest(".scroll"))
    .filter((one) => {
        const { left, right } = one.getBoundingClientRect();
        return left < -1 || right > innerWidth + 1;
    })
    .map((one) => one.outerHTML.slice(0, 80))"""


def overlap(a, b):
    sides = (("x", "width"), ("y", "height"))
    return all(a[at] < b[at] + b[size] - 1 and b[at] < a[at] + a[size] - 1 for at, size in sides)


def test_on_a_phone_a_tap_picks_that_face_and_shows_its_answer(page, server):
    page.set_viewport_size(PHONE)
    batch = [(orl(n + 1), 10 + 95 * (n % 4), 10 + 115 * (n // 4), 1) for n in range(8)]
    for person in range(1, 9):
        server.api.enrol(f"Person with a long name {person}", orl(person))
    choose(page, "Choose a photo", saved(scene((900, 300), *batch)))
    boxes, cards = page.locator(".box"), page.locator("article")
    expect(boxes).to_have_count(8)
    expect(cards.first.get_by_role("heading")).to_be_in_viewport()
    labels = [label.bounding_box() for label in page.locator(".label:visible").all()]
    faces = [box.bounding_box() for box in boxes.all()]
    assert labels
    assert not any(overlap(label, face) for label, face in product(labels, faces))
    for number in (7, 0, 4, 5):
        face = boxes.nth(number).bounding_box()
        page.touchscreen.tap(face["x"] + face["width"] / 2, face["y"] + 3)
        expect(cards.nth(number)).to_be_focused()
        photo, name = (
            one.bounding_box()
            for one in (page.locator(".photo"), cards.nth(number).get_by_role("heading"))
        )
        assert 0 <= photo["y"] < photo["y"] + photo["height"] <= name["y"] < PHONE["height"] - 40


@pytest.mark.parametrize(("width", "text"), [(320, "100%"), (320, "200%"), (800, "200%")])
def test_nothing_runs_off_the_screen(page, server, width, text):
    gallery, name = "W" * 64, "Wolfeschlegelsteinhausenbergerdorff" * 2
    server.api.enrol(name, orl(1), gallery=gallery, metadata='{"room": "' + "9" * 60 + '"}')
    server.api.enrol("Twin", orl(1, 3), gallery=gallery, force=True)
    ok(server.api.send("/strangers", orl(4), gallery=gallery), 201)
    server.api.start_import(zipped({f"{name}/x.txt": b"x", "Bo/1.pgm": orl(2)}), gallery=gallery)
    server.api.new_key("identify", gallery)
    ok(
        server.api.patch(
            f"/galleries/{gallery}", json={"keep_sightings_days": 1, "keep_unknown_faces": True}
        )
    )
    server.api.identify(orl(7), gallery=gallery, camera="W" * 64)
    page.set_viewport_size({"width": width, "height": 640})
    page.goto(f"{server.url}/#/identify?gallery={gallery}")
    page.evaluate("(size) => { document.documentElement.style.fontSize = size; }", text)
    expect(page.get_by_label("Gallery")).to_have_value(gallery)

    def fits(shown):
        expect(page.get_by_text(shown).first).to_be_visible()
        assert page.evaluate(OFF_SCREEN) == []

    choose(page, "Choose a photo", orl(1, 7))
    fits("Scored")
    press(page, "Correct Twin")
    fits("The matched face")
    press(page, "Cancel")
    open_person(page, name)
    fits("Looks most like")
    pages = {
        "Overview": "1 finding",
        "People": "Twin",
        "Strangers": "Added",
        "Health": "may be one person",
    }
    for title, shown in pages.items():
        visit(page, title)
        fits(shown)
    visit(page, "Sightings")
    fits("Forget")
    page.get_by_role("link", name="Inbox").click()
    fits("1 visit")
    visit(page, "Import")
    page.get_by_text("See the 1 skipped file").click()
    fits("not an image")
    visit(page, "Admin")
    fits("Revoke")
    press(page, "New key")
    fits("Galleries that it reaches")
