"""axe-core on every page, and focus that stays in sight."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.console import PHONE, choose, dialog, open_person, press, visit
from tests.support.photos import orl, saved, scene, zipped

VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 90)}`)"""
COVERED = """() => {
    const { x, y, width } = document.activeElement.getBoundingClientRect();
    return !document.activeElement.contains(document.elementFromPoint(x + width / 2, y + 3));
}"""


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("needs Node")
    folder = tmp_path_factory.mktemp("axe")
    install = ["npm", "install", "--ignore-scripts", "--no-audit", "--prefix", folder]
    subprocess.run([*install, "axe-core@4.10.3"], check=True, capture_output=True)
    return (folder / "node_modules/axe-core/axe.min.js").read_text()


def test_axe_finds_nothing_on_any_page_wide_and_light_or_narrow_and_dark(page, server, axe):
    api, found = server.api, []
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    api.enrol_orl([1, 2])
    api.enrol("Twin", orl(2, 3), force=True)
    ok(api.send("/strangers", orl(4)), 201)
    api.start_import(zipped({"Ann/x.txt": b"x", "Bo/1.pgm": orl(3)}))
    api.new_key("identify", "default")
    camera = {"name": "door", "source": f"{server.url}/none", "enabled": False}
    ok(api.post("/cameras", json=camera), 201)
    for photo in (orl(1, 3), orl(7)):
        api.identify(photo, camera="door")
    ok(api.post("/webhooks", json={"url": f"{server.url}/none"}), 201)
    page.evaluate(axe)

    def check(name):
        expect(page.locator("main .loading")).to_have_count(0)
        for size, scheme in ((PHONE, "dark"), ({"width": 1280, "height": 720}, "light")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            found.extend(f"{name}, {scheme}: {fault}" for fault in page.evaluate(VIOLATIONS))

    choose(page, "Choose a photo", orl(1, 3))
    press(page, "Correct the name")
    expect(dialog(page)).to_be_visible()
    check("A dialog")
    press(page, "Cancel")
    for title in page.get_by_role("navigation").get_by_role("link").all_inner_texts():
        if title != "Check-in":
            visit(page, title)
            check(title)
    open_person(page, "s1")
    check("A person")
    for place, shown in {"sightings/inbox": "1 visit", "cameras/door": "Remove"}.items():
        page.goto(f"{server.url}/#/{place}")
        expect(page.get_by_text(shown).first).to_be_visible()
        check(place)
    page.goto(f"{server.url}/#/check-in")
    expect(page.locator(".kiosk")).to_be_visible()
    check("Check-in")
    page.go_back()
    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_visible()
    check("Sign in")
    assert found == []


def test_focus_never_hides_behind_the_sticky_photo(page, server):
    page.set_viewport_size(PHONE)
    server.api.enrol_orl([1, 2, 3])
    faces = [(orl(n + 1, 3), 10 + 110 * n, 10, 1) for n in range(3)]
    choose(page, "Choose a photo", saved(scene((360, 200), *faces)))
    page.get_by_role("button", name="Not them").nth(2).focus()
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        page.evaluate("new Promise(requestAnimationFrame)")
        assert not page.evaluate(COVERED)
