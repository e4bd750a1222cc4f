from playwright.sync_api import expect

from tests.support.cameras import PASSWORD, HttpCamera, with_login
from tests.support.clips import pacing
from tests.support.console import HOSTILE, become, dialog, press, visit
from tests.support.photos import orl, scene
from tests.support.processes import eventually
from tests.support.receivers import self_signed


def test_a_camera_is_tested_trusted_saved_looked_at_and_given_an_area(page, server, tmp_path):
    server.api.enrol(HOSTILE, orl(1))
    with HttpCamera(pacing((1, 20), (5, 300)), self_signed(tmp_path), "digest") as camera:
        visit(page, "Cameras")
        press(page, "Add a camera")
        page.get_by_label("Name", exact=True).fill("Front door")
        page.get_by_label("Address").fill(with_login(camera.url, "wrong") + "/mjpeg")
        press(page, "Save")
        press(page, "Trust this certificate")
        expect(dialog(page)).to_contain_text("It refuses the user name or password")
        assert server.api.read("/cameras")["items"] == []
        page.get_by_label("Address").fill(with_login(camera.url) + "/mjpeg")
        press(page, "Save")
        expect(page.locator("h1")).to_have_text("Front door")
        expect(page.locator(".camera .label.named")).to_have_text(HOSTILE)
        expect(page.locator(".camera .box")).to_have_count(2)

        page.get_by_label("Draw").select_option("ignore_areas")
        (picture := page.locator(".camera")).scroll_into_view_if_needed()
        box = picture.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 1)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] + 5, box["y"] + box["height"] - 1)
        page.mouse.up()
        press(page, "Save areas")
        [area] = eventually(lambda: server.api.read("/cameras/Front door")["ignore_areas"])
        assert area == {"x": 0.5, "y": 0, "width": 0.5, "height": 1}
        expect(page.locator(".camera .box")).to_have_count(1)

        become(page, server.api.new_key("manage", "default")["key"])
        visit(page, "Cameras")
        page.get_by_role("link", name="Front door").click()
        camera.show(scene((480, 240), (orl(6, 3), 100, 100, 0.45)))
        expect(page.locator("main")).to_contain_text("too small to be named")
        expect(page.get_by_role("button", name="Settings")).to_have_count(0)
    assert PASSWORD not in page.content()
