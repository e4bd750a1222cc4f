"""The console's main journeys, in headless Chromium against a real service."""

import re

from playwright.sync_api import expect

from facekeep.gallery import people
from facekeep.gallery.edits import editing
from tests.support.client import ok
from tests.support.console import (
    HOSTILE,
    PHONE,
    answer,
    choose,
    choose_folder,
    dialog,
    give,
    press,
    sign_in,
    visit,
)
from tests.support.photos import orl, orl_tree, saved, scene, write_tree, zipped


def test_a_newcomer_enrols_and_recognises(page, server):
    box = page.locator(".photo .label")
    choose(page, "Choose a photo", orl(1))
    expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
    press(page, "Enrol this face")
    answer(page, HOSTILE)
    expect(box).to_have_text(f"1 {HOSTILE}")
    expect(page.locator(".candidates img")).to_have_count(1)
    give(page, "drop", orl(2))
    expect(page.get_by_text("Not enough like anyone")).to_be_visible()
    give(page, "paste", b"not a photo")
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    press(page, "Use the webcam")
    press(page, "Take photo")
    expect(box).to_have_text(f"1 {HOSTILE}")
    assert server.api.names() == [HOSTILE]
    page.get_by_label("Backend").select_option("rsc")
    expect(page.get_by_text("at least 10 people")).to_be_visible()
    press(page, "Show alignment")
    expect(page.get_by_role("dialog").get_by_role("img")).to_be_visible()


def test_a_person_is_added_to_renamed_split_merged_and_erased(page, server):
    server.api.enrol_orl([1, 2])
    visit(page, "People")
    page.get_by_role("link", name="s1").click()
    expect(page.locator(".tile")).to_contain_text("Looks most like s2")
    choose(
        page,
        "Add photos",
        saved(scene((500, 300), (orl(3), 20, 60, 1.5), (orl(1, 3), 250, 80, 1.2))),
    )
    press(page, "Face 2")
    expect(page.locator(".tile")).to_have_count(2)
    press(page, "Rename")
    answer(page, f"{HOSTILE}/#?")
    expect(page.locator("h1")).to_have_text(f"{HOSTILE}/#?")
    press(page, "Move")
    answer(page, "Other")
    press(page, "Make the person")
    expect(page.locator(".tile")).to_have_count(1)
    press(page, "Merge")
    answer(page, "Other")
    press(page.get_by_role("dialog", name="into Other"), "Merge")
    expect(page.locator("h1")).to_have_text("Other")
    assert server.api.who(orl(1, 3)) == "Other"
    press(page, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("2 faces")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.locator("a.tile")).to_have_text([re.compile("s2")])


def test_the_grid_loads_5000_people_a_page_at_a_time(page, database):
    with editing(database, "default", "test", create=True) as edit:
        people.ensure(edit, [f"person {number}" for number in range(5000)])
    visit(page, "People")
    expect(page.get_by_text("5,000 people")).to_be_visible()
    expect(page.locator("a.tile")).to_have_count(60)
    page.locator("a.tile").last.scroll_into_view_if_needed()
    expect(page.locator("a.tile")).to_have_count(120)
    page.get_by_role("searchbox").fill("4999")
    expect(page.locator("a.tile")).to_have_count(1)


def test_a_folder_and_a_zip_are_imported_and_the_gallery_is_reviewed(page, server, tmp_path):
    files = orl_tree([1, 2, 3], (1, 2, 3)) | {"Zoë/notes.txt": b"x", "Zoë/1.pgm": orl(4)}
    visit(page, "Import")
    choose_folder(page, write_tree(tmp_path / "staff", files))
    expect(page.get_by_text("This would make 4 new people")).to_be_visible()
    assert server.api.names() == []
    press(page, "Import")
    expect(page.get_by_text("10 added, 0 already there, 1 skipped")).to_be_visible()
    page.get_by_text("See the 1 skipped file").click()
    expect(page.get_by_role("row", name="staff/Zoë/notes.txt")).to_contain_text("not an image")
    choose(page, "Choose a zip", zipped(files), name="staff.zip")
    press(page, "Import")
    expect(page.get_by_text("0 added, 10 already there")).to_be_visible()
    server.api.enrol(HOSTILE, orl(2, 4), force=True)
    server.api.enrol("s1", orl(3, 4), force=True)
    visit(page, "Health")
    expect(page.locator(".plot .genuine").first).to_be_visible()
    press(page, "Move the face")
    expect(page.locator(".finding")).to_have_count(1)
    press(page, "Keep “s2”")
    press(page, "Merge")
    expect(page.get_by_text("Nothing looks wrong")).to_be_visible()
    page.get_by_label("At most").select_option("0.005")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    report = server.api.read("/galleries/default")
    assert (report["stranger_rate"], report["people"]) == (0.005, 4)


def test_a_wrong_name_is_stopped_and_findings_are_split_or_dismissed(page, server):
    server.api.enrol("Ada", orl(5, 5))
    ok(server.api.patch("/galleries/default", json={"stranger_rate": 0.2}))
    choose(page, "Choose a photo", orl(21))
    press(page, "Not them")
    press(page, "Correct")
    press(page, "Keep as a stranger")
    expect(page.get_by_text("More like a known stranger")).to_be_visible()
    visit(page, "Strangers")
    expect(page.locator(".tile")).to_contain_text("Most like Ada")
    press(page, "Erase")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_text("No known strangers")).to_be_visible()

    server.api.enrol("Twin", orl(5, 6), force=True)
    for person in (1, 10):
        server.api.enrol("Both", orl(person), force=True)
    visit(page, "Health")
    press(page, "They are two people")
    press(page.get_by_role("dialog"), "Dismiss")
    expect(page.locator(".finding")).to_have_count(1)
    press(page, "Split")
    answer(page, "Other")
    press(page, "Make the person")
    expect(page.get_by_text("Nothing looks wrong")).to_be_visible()
    assert server.api.names() == ["Ada", "Both", "Other", "Twin"]


def test_an_import_asks_for_the_code_page_and_the_column_and_survives_a_reload(page, server):
    table, name = "Номер;Name;Vorname;Foto\n7;Lee;Ann;1.pgm\n".encode(), "Штат".encode("cp866")
    packed = zipped({"xxxx/t.csv": table, "xxxx/1.pgm": orl(1)}).replace(b"xxxx/", name + b"/")
    visit(page, "Import")
    choose(page, "Choose a zip", packed, name="staff.zip")
    page.get_by_label("Names").last.select_option(label="Штат (Cyrillic)")
    press(page, "Use these")
    expect(page.get_by_role("alert")).to_contain_text("which column holds the person")
    page.reload()
    press(page, "Preview")
    page.get_by_label("Person column").select_option(label="Номер")
    expect(page.get_by_role("cell", name="Ann Lee (7)")).to_be_visible()
    press(page, "Import")
    expect(page.get_by_text("1 person made")).to_be_visible()
    visit(page, "People")
    page.get_by_role("link", name="Ann Lee (7)").click()
    press(page, "Details")
    page.get_by_label("Erase on").fill("2099-01-01")
    press(page, "Save")
    expect(page.get_by_text("To be erased on")).to_be_visible()

    half = {
        "files": {"file": ("x", orl(2))},
        "data": {"path": "Bo/1.pgm", "hold": True, "total": 30},
    }
    ok(server.api.post("/imports", **half), 202)
    visit(page, "Import")
    expect(page.locator("article").first).to_contain_text(re.compile("Incomplete.*1 of 30 files"))


def test_an_admin_makes_a_gallery_and_a_key_that_sees_less(page, server):
    page.set_viewport_size(PHONE)
    visit(page, "Admin")
    press(page, "New gallery")
    dialog(page).get_by_label("Backend").select_option("facenet")
    dialog(page).get_by_label("Name").fill("Door")
    press(page, "Create")
    expect(page.get_by_role("row", name="Door")).to_contain_text("FaceNet")
    press(page, "New gallery")
    answer(page, "door")
    expect(page.get_by_role("alert")).to_contain_text("only in capitals")
    press(page, "Cancel")
    press(page, "New key")
    expect(dialog(page)).to_contain_text("For a camera or kiosk")
    page.get_by_label("Label").fill(HOSTILE)
    press(page, "Create")
    expect(page.get_by_role("alert")).to_contain_text("Tick the galleries")
    dialog(page).get_by_label("Door").check()
    press(page, "Create")
    press(page, "Copy")
    key = page.evaluate("navigator.clipboard.readText()")
    press(page, "Close")
    expect(page.get_by_role("row", name=HOSTILE)).to_contain_text("Door")
    assert [key["galleries"] for key in server.api.read("/keys")["items"]] == [["Door"]]
    press(page, "Sign out")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    sign_in(page, key)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Identify", "Check-in"]
    )


def test_one_click_moves_a_gallery_to_the_default_backend(page, server):
    server.api.enrol_orl([1, 2], backend="facenet")
    visit(page, "Health")
    expect(page.get_by_text("This gallery uses FaceNet. New galleries use SFace.")).to_be_visible()
    press(page, "Move gallery")
    expect(page.get_by_text("This gallery uses SFace. A move")).to_be_visible()
    visit(page, "Identify")
    expect(page.get_by_label("Backend")).to_have_value("sface")
    choose(page, "Choose a photo", orl(2, 3))
    expect(page.locator(".photo .label")).to_have_text("1 s2")


def test_a_person_is_added_from_the_list_and_then_given_photos(page, server):
    visit(page, "People")
    press(page, "Add a person")
    page.get_by_label("Display name").fill("Ann Lee")
    answer(page, "1007")
    expect(page.locator("h1")).to_have_text("Ann Lee (1007)")
    choose(page, "Add photos", orl(1))
    expect(page.locator(".tile")).to_have_count(1)
    assert server.api.who(orl(1, 3)) == "1007"
