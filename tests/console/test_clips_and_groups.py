from playwright.sync_api import expect

from tests.support.clips import filmed, shot
from tests.support.console import answer, choose, open_person, press
from tests.support.photos import orl


def test_a_clip_is_played_with_a_timeline_and_a_track_can_be_enrolled(page, server):
    server.api.enrol("Ada", orl(1))
    clip = filmed([shot((1, 20))] * 16 + [shot((2, 300))] * 16, "webm", "libvpx")
    choose(page, "Choose a clip", clip, name="door.webm")
    expect(page.locator("article h2")).to_have_text(["Ada", "Unknown"])
    page.get_by_role("button", name="2 Unknown, 0:02.0 to 0:03.8").click()
    page.wait_for_function("() => document.querySelector('video').videoWidth")
    assert 2 <= page.evaluate("document.querySelector('video').currentTime") < 4
    press(page, "Enrol this face")
    answer(page, "Bob")
    expect(page.locator("article h2")).to_have_text(["Ada", "Bob"])

    choose(page, "Choose a clip", filmed([shot((2, 20))], "avi", "mjpeg"), name="old.avi")
    expect(page.get_by_text("cannot play this kind of clip")).to_be_visible()
    expect(page.locator("article h2")).to_have_text(["Bob"])


def test_many_photos_are_grouped_and_a_group_is_named_in_one_step(page, server):
    server.api.enrol("Ada", orl(1))
    photos = [orl(2, n) for n in range(1, 11)] + [orl(1, n) for n in range(2, 9)]
    choose(page, "Choose a photo", *photos, b"text", orl(3))
    expect(page.locator("article h3")).to_have_text(["Unknown", "Ada", "Unknown"])
    expect(page.get_by_text("1 file skipped")).to_be_visible()
    page.get_by_label("Name").first.fill("Bob")
    page.keyboard.press("Enter")
    expect(page.locator("article h3")).to_have_text(["Bob", "Ada", "Unknown"])
    assert server.api.read("/people/Bob")["faces"] == 5


def test_a_guided_capture_adds_views_and_the_page_says_what_would_help(page, server):
    server.api.enrol("Ada", orl(1))
    open_person(page, "Ada")
    expect(page.get_by_text("Barely enrolled. Another clear photo")).to_be_visible()
    press(page, "Turn your head")
    press(page, "Start")
    expect(page.get_by_text("slowly to the left")).to_be_visible()
    expect(page.get_by_text("Fairly well enrolled.")).to_be_visible()
    assert server.api.read("/people/Ada")["faces"] == 2
