import json
import os
import signal
import stat
import subprocess
import zipfile
from importlib.metadata import version

import pytest

from tests.support.oracle import dump
from tests.support.photos import opened, orl, orl_tree, write_tree
from tests.support.processes import FACEKEEP, ONE_THREAD, eventually


def test_an_operator_s_day(facekeep, tmp_path, api):
    files = orl_tree([1, 2], (1, 2)) | {"s2/notes.txt": b"hello"}
    write_tree(tmp_path / "photos", files)
    write_tree(tmp_path, {"probe.pgm": orl(1, 3), "new.pgm": orl(3)})
    report = facekeep("enrol", "photos", status=3)
    assert "Skipped s2/notes.txt: The file is not an image" in report
    assert "4 added, 0 already there, 1 skipped" in report
    assert json.loads(facekeep("enrol", "new.pgm", "--person", "[b]Cy", "--json"))["added"] == 1
    facekeep("people", "rename", "s1", "Ada")
    assert "[b]Cy" in facekeep("people")
    [face] = json.loads(facekeep("identify", "probe.pgm", "--json", "--annotate", "out.png"))[
        "faces"
    ]
    assert face["person"] == "Ada"
    assert opened((tmp_path / "out.png").read_bytes()).tobytes() != opened(orl(1, 3)).tobytes()
    key = facekeep("keys", "create", "--role", "identify").strip()
    assert api.get("/me", headers={"X-API-Key": key}).json()["galleries"] == ["default"]
    facekeep("people", "erase", "Ada", status=1)
    facekeep("export", "backup.jsonl.gz")
    assert stat.S_IMODE((tmp_path / "backup.jsonl.gz").stat().st_mode) == 0o600
    embedded = {
        "FACEKEEP_DATABASE_URL": "",
        "FACEKEEP_DATA_DIR": str(tmp_path / "a long, odd" / ("x" * 90)),
    }
    assert "3 people, 5 faces" in facekeep("restore", "backup.jsonl.gz", **embedded)
    assert "5 faces, 0 wrong" in facekeep("check", **embedded)


def test_an_operator_keeps_a_stranger_and_works_through_the_review(facekeep, tmp_path, api):
    write_tree(tmp_path, {"visitor.pgm": orl(7)})
    stranger = facekeep("strangers", "add", "visitor.pgm").strip()
    assert stranger in facekeep("strangers", "list")
    facekeep("strangers", "erase", stranger)
    for name, photo in (("a", orl(2)), ("twin", orl(2, 2)), ("b", orl(1)), ("b", orl(10))):
        api.enrol(name, photo, force=True)
    for name, number in (("a", 3), ("twin", 4)):
        api.enrol(name, orl(2, number), force=True)
    duplicate, mixed = json.loads(facekeep("people", "review", "--json"))
    ends = [line.split()[-1] for line in facekeep("people", "review").splitlines()[2:]]
    assert ends == [*duplicate["face_ids"], *mixed["face_ids"]]  # or the table would be very wide
    facekeep("people", "dismiss", duplicate["id"])
    facekeep("people", "split", "c", *mixed["face_ids"])
    assert api.read("/review")["items"] == api.read("/strangers")["items"] == []


def test_an_office_imports_its_table_and_keeps_its_records(facekeep, tmp_path, api):
    table = b"ID;First name;Last name;Photo\n7;Ann;Lee;a.pgm\n8;Bo;Ek;b.pgm\n9;Cy;Li;c.pgm\n"
    write_tree(
        tmp_path, {"hr/t.csv": table, "hr/a.pgm": orl(1), "hr/b.pgm": orl(2), "bad/X/1.jpg": b""}
    )
    assert "--person-column, from: ID;" in facekeep("enrol", "hr/t.csv", status=1)
    assert "Ann Lee (7)" in facekeep("enrol", "hr", "--person-column=ID", "--dry-run")
    facekeep("enrol", "bad", status=3)
    assert dump(api.service.database)["galleries"] == ""
    report = facekeep("enrol", "hr/t.csv", "--person-column=ID", status=3)
    assert "Left with no face: 9" in report
    assert "New people: 3" in report
    facekeep("people", "describe", "7", '{"room": 1}', "--merge", "--expires=2099-01-01")
    assert list(api.read("/people/7")["metadata"]) == ["room", "Last name", "First name"]
    facekeep("people", "export", "7", "ann.zip")
    assert b"2099-01-01" in zipfile.ZipFile(tmp_path / "ann.zip").read("about.txt")
    assert "nobody was erased" in facekeep("people", "erase", "7", "70", "--yes", status=1)
    facekeep("people", "erase", "7", "8", "--yes")
    assert api.names() == ["9"]


def test_mistakes_get_one_clear_line(facekeep):
    assert "Nobody of that name" in facekeep("people", "show", "nobody", status=1)
    assert "FACEKEEP_BACKENDS" in facekeep("weights", status=1, FACEKEEP_BACKENDS="dlib")
    assert "does not exist" in facekeep("identify", "missing.jpg", status=2)


def test_a_mistyped_database_or_gallery_makes_nothing_and_spares_the_backup(
    facekeep, tmp_path, new_database
):
    write_tree(
        tmp_path,
        {"backup.jsonl.gz": b"good"} | {f"staff/{p}": d for p, d in orl_tree([1], [1]).items()},
    )
    nowhere = {"FACEKEEP_DATABASE_URL": "", "FACEKEEP_DATA_DIR": str(tmp_path / "typo")}
    for settings in (nowhere, {"FACEKEEP_DATABASE_URL": new_database(empty=True)}):
        assert "Check FACEKEEP_" in facekeep("export", "backup.jsonl.gz", status=1, **settings)
    assert "no gallery to export" in facekeep("export", "backup.jsonl.gz", status=1)
    assert "1 people would be made" in facekeep("enrol", "staff", "--dry-run", **nowhere)
    assert (tmp_path / "backup.jsonl.gz").read_bytes() == b"good"
    assert not (tmp_path / "typo").exists()
    assert "no gallery dor" in facekeep("people", "list", "-g", "dor", status=1)
    assert facekeep("--version") == f"facekeep {version('facekeep')}\n"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_command_that_is_killed_stops_its_postgres(weights, tmp_path, ending):
    write_tree(tmp_path / "photos", orl_tree(range(1, 41), range(1, 11)))
    running = tmp_path / "data/postgres/data/postmaster.pid"
    environment = os.environ | weights | ONE_THREAD | {"FACEKEEP_DATA_DIR": str(tmp_path / "data")}
    with subprocess.Popen(
        [FACEKEEP, "enrol", tmp_path / "photos"],
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # also under nohup
    ) as command:
        eventually(lambda: running.exists() and "ready" in running.read_text())
        command.send_signal(ending)
    assert command.returncode == 128 + signal.SIGTERM
    assert not running.exists()
