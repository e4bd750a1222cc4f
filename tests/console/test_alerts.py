from contextlib import ExitStack

import httpx
from playwright.sync_api import expect

from tests.support.cameras import HttpCamera
from tests.support.clips import pacing, shot
from tests.support.console import dialog, press, tray, visit
from tests.support.photos import orl
from tests.support.processes import eventually
from tests.support.receivers import Receiver, ntfy


def test_the_console_alone_leads_from_a_cameras_address_to_a_strangers_picture_in_ntfy(
    page, server, tmp_path
):
    with HttpCamera(shot()) as camera, ExitStack() as stack:
        phone = ntfy(tmp_path)
        visit(page, "Cameras")
        press(page, "Add a camera")
        page.get_by_label("Name", exact=True).fill("front door")
        page.get_by_label("Address").fill(camera.url + "/mjpeg")
        press(page, "Save")
        expect(page.locator("main")).to_contain_text("Nobody is in view")
        visit(page, "Alerts")
        press(page, "New phone alert")
        page.get_by_label("Address").fill(phone.url)
        press(page, "Create")
        press(page, "Test")
        expect(page.get_by_role("row", name="cannot be reached").first).to_be_visible()
        stack.enter_context(phone)
        press(page, "Send pictures")
        press(dialog(page), "Send pictures")
        expect(page.locator("main")).to_contain_text("Alerts show the visitor")
        camera.show(pacing((5, 100)))
        [message] = eventually(phone.messages)
        assert message["message"] == "Someone unknown is at the front door"
        assert (
            len(
                server.api.identify(httpx.get(message["attachment"]["url"]).content, sighting=False)
            )
            == 1
        )
    assert "s3cret" not in page.content() + server.log.read_text()


def test_a_webhook_is_added_tried_narrowed_sent_again_and_removed(page, server):
    server.api.enrol_orl([1])
    visit(page, "Alerts")
    with Receiver(500) as receiver:
        press(page, "New webhook")
        page.get_by_label("Address").fill(receiver.url)
        press(page, "Create")
        assert page.get_by_role("textbox", name="Secret").input_value().startswith("whsec_")
        press(page, "Close")
        press(page, "Test")
        expect(tray(page)).to_contain_text("The test failed. The receiver answered 500")
        expect(page.get_by_role("row", name="Failed.")).to_be_visible()
        receiver.status = 200
        press(page, "Send again")
        expect(tray(page)).to_contain_text("The receiver took the event")
        press(page, "Change")
        page.get_by_label("Of the known people").check()
        page.get_by_label("Person", exact=True).fill("s1")
        press(page, "Save")
        expect(page.get_by_role("row", name="only s1")).to_be_visible()
        server.api.identify(orl(1, 3))
        press(page, "Test")
        expect(tray(page)).to_contain_text("The receiver took the test")
    press(page, "Remove")
    press(dialog(page), "Remove")
    expect(page.get_by_text("A webhook tells another program")).to_be_visible()
