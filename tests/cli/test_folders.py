"""identify and group on folders, here and against a service."""

import csv
import io
import json
import subprocess

import pytest

from facekeep import spreadsheets
from tests.support.client import ok
from tests.support.clips import filmed, shot
from tests.support.photos import orl, saved, write_tree
from tests.support.processes import FACEKEEP, eventually

FORMULA = '=HYPERLINK("x"), Zoë'


@pytest.fixture(params=["local", "remote"])
def ask(request, api, facekeep, start_server, database_url, tmp_path):
    """Remote commands get an identify key, and neither a database nor weights."""
    api.enrol(FORMULA, orl(1), gallery="door")
    if request.param == "local":
        return lambda *arguments, **more: facekeep(*arguments, "-g", "door", **more)
    url = start_server(database_url=database_url, backends="sface").url
    key = api.new_key("identify", "door")["key"]
    bare = {"FACEKEEP_DATABASE_URL": "none", "FACEKEEP_MODELS_DIR": str(tmp_path / "none")}
    return lambda *arguments, **more: facekeep(
        *arguments, "--url", url, "--key", key, **bare, **more
    )


def test_a_folder_is_identified_and_grouped_past_a_bad_file(ask, api, facekeep, tmp_path):
    files = {"a/1.pgm": orl(1, 3), "bad.jpg": b"text", "empty.png": saved(shot()), "notes.txt": b""}
    files |= {f"b/{n}.pgm": orl(2, n) for n in (1, 2, 3)} | {"c.pgm": orl(3)}
    write_tree(tmp_path / "in", files | {"clip.mp4": filmed([shot((1, 20))] * 9)})

    ask("identify", "in", "--out", "who.csv", status=3)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "who.csv").read_text("utf-8-sig"))))
    found = {row["file"].removeprefix("in/"): row["person"] or row["reason"] for row in rows}
    unknown = dict.fromkeys(["b/1.pgm", "b/2.pgm", "b/3.pgm", "c.pgm"], "below_threshold")
    named = dict.fromkeys(["a/1.pgm", "clip.mp4"], f"'{FORMULA}")
    assert found == unknown | named | {"bad.jpg": "bad_image", "empty.png": "no_face"}
    theirs = json.loads(ask("identify", "in", "--person", FORMULA.lower(), "--json", status=3))
    assert [file["path"] for file in theirs["files"]] == ["in/a/1.pgm", "in/clip.mp4"]
    assert "0.0–1.0" in ask("identify", "in/clip.mp4", "in/c.pgm")

    assert FORMULA in ask("group", "in", status=3)
    out = tmp_path / "unknown-people"
    assert {f.name: len(list(f.iterdir())) for f in out.iterdir()} == {
        "unknown-1": 3,
        "unknown-2": 1,
    }
    assert "not empty" in ask("group", "in", status=2)
    (out / "unknown-1").rename(out / "Bo")
    (out / "unknown-2").rename(out / "Cy")
    assert "4 added" in facekeep("enrol", out, "-g", "door")
    assert api.who(orl(2, 4), gallery="door") == "Bo"


def test_a_wrong_key_or_address_stops_at_once_with_the_cause(
    facekeep, start_server, database_url, tmp_path
):
    write_tree(tmp_path / "in", {"1.pgm": orl(1), "2.pgm": orl(2)})
    server = start_server(database_url=database_url, backends="sface")
    remote = ("identify", "in", "--url", server.url)
    assert "wrong or has been revoked" in facekeep(*remote, "--key", "x", status=1)
    assert "needs a key" in facekeep(*remote, status=2)
    server.stop()
    assert "Cannot reach" in facekeep(*remote, "--key", "x", status=1)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2", "@x", " =1", "\t=1", "007", "1e5", "3/4"])
def test_what_a_spreadsheet_would_change_is_marked_as_text(text):
    [cells] = csv.reader([spreadsheets.line([text, "1007", "Ann; =1", -3])])
    assert cells == [f"'{text}", "1007", "Ann; =1", "-3"]


def test_a_run_that_is_cut_short_keeps_its_results(api, database_url, start_server, tmp_path):
    server = start_server(database_url=database_url, backends="sface")
    key = api.new_key("identify", "default")
    write_tree(tmp_path / "in", {f"{number}.pgm": orl(1) for number in range(3000)})
    command = [
        FACEKEEP,
        "identify",
        "in",
        "--out",
        "who.json",
        "--url",
        server.url,
        "--key",
        key["key"],
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: server.log.read_text().count("/identify") > 20)
        ok(api.delete(f"/keys/{key['id']}"), 204)
        assert "only for the files before" in process.communicate()[1]
    assert (
        process.returncode,
        len(json.loads((tmp_path / "who.json").read_text())["files"]) > 10,
    ) == (1, True)
