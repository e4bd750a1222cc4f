from pathlib import Path

from playwright.sync_api import expect

from tests.support.console import answer, choose, dialog, open_person, press, visit
from tests.support.photos import orl


def test_the_log_is_switched_on_filtered_corrected_exported_and_switched_off(page, server):
    server.api.enrol_orl([1, 2])
    visit(page, "Sightings")
    press(page, "Switch the log on")
    expect(dialog(page).get_by_role("checkbox")).not_to_be_checked()
    press(page, "Save")
    expect(page.get_by_text("Nobody has been seen yet")).to_be_visible()
    visit(page, "Identify")
    choose(page, "Choose a photo", orl(2, 3))
    expect(page.get_by_text("Recognised")).to_be_visible()
    server.api.identify(orl(1, 3), camera="door")
    server.api.identify(orl(5), camera="yard")
    visit(page, "Sightings")
    names = page.locator(".sighting strong")
    expect(names).to_have_text(["Unknown", "s1"])
    page.get_by_label("Outcome").select_option("Unknown or unclear")
    press(page, "Show")
    page.reload()
    expect(names).to_have_text(["Unknown"])
    page.get_by_label("Outcome").select_option("Any")
    page.get_by_label("Camera").fill("DOOR")
    press(page, "Show")
    expect(names).to_have_text(["s1"])
    press(page, "Correct")
    answer(page, "")
    expect(dialog(page).get_by_role("button", name="Nobody enrolled")).to_be_enabled()
    answer(page, "s2")
    expect(names).to_have_text(["s2"])
    with page.expect_download() as download:
        press(page, "Export CSV")
    assert Path(download.value.path()).read_text().count("\n") == 2
    open_person(page, "s2")
    expect(page.get_by_text("Last seen")).to_be_visible()
    visit(page, "Sightings")
    press(page, "Settings")
    page.get_by_label("Keep sightings for").select_option("Off")
    press(page, "Save")
    expect(dialog(page)).to_contain_text("All sightings will be erased")
    press(page, "Erase")
    expect(page.get_by_text("The log is off")).to_be_visible()
