"""In a browser whose webcam plays a file. Each time that the page opens it, it is read anew."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.console import HOSTILE, dialog, press, sign_in, visit
from tests.support.liveness import frames, shrunk
from tests.support.processes import Server

LOSE_CAMERA = "document.querySelector('video').srcObject.getTracks()[0].stop()"


@pytest.fixture
def show(webcam):
    before = webcam.read_bytes()

    def replace(data):
        (new := webcam.with_suffix(".new")).write_bytes(data)
        new.replace(webcam)

    yield replace
    replace(before)


def test_a_tablet_greets_a_live_member_and_recovers_by_itself(
    chromium, show, shared, start_server, new_database
):
    server = start_server(database_url=new_database(), backends="sface", threads=1)
    api, live = server.api, frames(shared, "live")
    api.enrol("17", live[0], display_name=HOSTILE)
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1}))
    show(live[1])
    with chromium.new_page() as page:
        page.goto(f"{server.url}/#/check-in")
        sign_in(page, api.new_key("identify", "default")["key"])
        words = page.locator("h1")
        expect(words).to_have_text(f"Welcome, {HOSTILE}")
        expect(page.get_by_role("navigation")).to_be_hidden()
        assert [one["person"] for one in api.read("/attendance")["items"]] == ["17"]

        for picture, text in (
            (shrunk(live[1], 5), "Please come closer."),
            (frames(shared, "print")[0], "Please ask at the desk."),
        ):
            show(picture)
            page.evaluate(LOSE_CAMERA)
            expect(words).to_have_text(text)

        ok(api.patch("/people/17", json={"active": False}))
        show(live[1])
        page.reload()
        expect(words).to_contain_text("not active")
        server.kill()
        expect(words).to_contain_text("Check-in is paused")
        again = Server(server.environment, server.log, urlsplit(server.url).port)
        try:
            expect(words).to_contain_text("not active")
        finally:
            again.stop()


def test_staff_see_who_came_and_check_someone_in(page, server):
    server.api.enrol_orl([1, 2])
    ok(server.api.patch("/galleries/default", json={"keep_sightings_days": 30}))
    visit(page, "Attendance")
    press(page, "Settings")
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    press(page, "Save")
    expect(page.locator("main")).to_contain_text("Days and times are in Asia/Tokyo")
    press(page, "Check someone in")
    dialog(page).get_by_label("Person").fill("s1")
    press(dialog(page), "Check in")
    expect(page.get_by_role("row", name=re.compile("s1.*1 by hand"))).to_be_visible()
    page.get_by_label("List").select_option("true")
    with page.expect_download() as download:
        press(page, "Export CSV")
    expect(page.get_by_role("row", name=re.compile("s2.*Absent"))).to_be_visible()
    assert '"s2"' in download.value.path().read_text("utf-8")
    page.get_by_role("link", name="s2").click()
    press(page, "Make inactive")
    expect(page.locator("main")).to_contain_text("Inactive.")
