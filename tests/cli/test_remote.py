"""The command does the same with --url as without."""

import csv
import json
import re

import pytest

from facekeep.imports.sources import uploads
from tests.support.oracle import dump
from tests.support.photos import orl, orl_tree, write_tree
from tests.support.receivers import Receiver


@pytest.fixture
def remote(facekeep, served):
    url, key = served
    address = {"FACEKEEP_DATABASE_URL": "", "FACEKEEP_URL": url, "FACEKEEP_KEY": key}
    return lambda *arguments, **more: facekeep(*arguments, **address | more)


def test_enrolling_by_upload_gives_what_enrolling_here_does(facekeep, remote, api, tmp_path):
    table = f"photo,person\n../loose/a.pgm,Bo\n{tmp_path}/loose/b.pgm,007\nmissing.pgm,Cy\n"
    files = {f"staff/{path}": data for path, data in orl_tree([1, 2], (1, 2)).items()}
    files |= {"staff/s2/notes.txt": b"hello", "Ann Lee/1.pgm": orl(3), "hr/t.csv": table.encode()}
    write_tree(
        tmp_path, files | {f"loose/{n}.pgm": orl(p) for n, p in zip("abc", (4, 5, 6), strict=True)}
    )
    (tmp_path / "staff/s1/gone.jpg").symlink_to("nowhere")

    def enrolled(run, gallery):
        reports = [
            run("enrol", "staff", "Ann Lee", "hr/t.csv", "-g", gallery, "--json", status=3),
            run("enrol", "loose/c.pgm", "--person", "A/B", "-g", gallery, "--json"),
        ]
        people = api.read("/people", gallery=gallery)["items"]
        return [*map(json.loads, reports)], {one["name"]: one["faces"] for one in people}

    assert "3 people would be made" in remote("enrol", "staff", "Ann Lee", "--dry-run")
    assert dump(api.service.database)["galleries"] == ""
    here, there = enrolled(facekeep, "here"), enrolled(remote, "there")
    assert here[1] == {"007": 1, "A/B": 1, "Ann Lee": 1, "Bo": 1, "Cy": 0, "s1": 2, "s2": 2}
    for report in (here[0][0], there[0][0]):
        report["skipped"].sort(key=lambda file: file["path"])
    assert here == there
    job = json.loads(remote("jobs", "-g", "there", "--json"))[-1]["id"]
    assert "Skipped s2/notes.txt" in remote("jobs", "show", job, "-g", "there")
    remote("export", "backup.jsonl.gz", "-g", "there")
    assert "7 people, 8 faces" in remote("restore", "backup.jsonl.gz", "--replace")
    assert "there: 8 faces, 0 wrong" in remote("check")


def test_an_upload_keeps_odd_paths_apart_and_other_files_at_home(
    remote, api, tmp_path, monkeypatch
):
    paths = ("Ann/caf\udce9.pgm", "Ann/caf\udce8.pgm", "Ann/q\\x.pgm", "Ann/bare")
    files = {f"in/{path}": orl(1, number) for number, path in enumerate(paths, 1)}
    others = {f"in/Ann/{name}": b"secret" for name in ("con\\tract.pdf", "pay.csv")}
    write_tree(tmp_path, files | others | {"in/Ren\udce9/1.pgm": orl(2)})
    received, read = [], uploads.files
    monkeypatch.setattr(uploads, "files", lambda *given: received.extend(given[1]) or read(*given))
    report = remote("enrol", "in", "--depth", 1, "--force", status=3)
    assert "broken letter" in report
    assert "Ann/con\\tract.pdf: The file is not an image" in report
    assert [(one["name"], one["faces"]) for one in api.read("/people")["items"]] == [("Ann", 4)]
    assert len(received) == 7
    write_tree(tmp_path, {"in/li\udce9st.csv": b"photo,person\nAnn/bare,Ann\nAnn/pay.csv,Bo\n"})
    for source in (["in"], ["in/li\udce9st.csv"], ["in", "--table", "li\udce9st.csv"]):
        assert "0 added, 1 already there" in remote("enrol", *source, status=3)
    assert "pay.csv: The file is not" in remote("enrol", "in/Ann", "--person", "Ann", status=3)
    assert b"secret" not in received


def test_the_log_alerts_and_the_audit_trail_are_at_hand(facekeep, remote, api, tmp_path):
    api.enrol("Ann", orl(1), reference="r1")
    write_tree(tmp_path, {"ann.pgm": orl(1, 2), "other.pgm": orl(5)})
    remote("galleries", "keep-sightings", "default", 7, "--unknown-faces")
    with Receiver() as receiver:
        assert facekeep("webhooks", "add", receiver.url, "--event", "person.seen").startswith(
            "whsec_"
        )
        [webhook] = json.loads(remote("webhooks", "--json"))
        assert "has arrived" in remote("webhooks", "test", webhook["id"])
        for photo in ("ann.pgm", "other.pgm"):
            remote("api", "post", "/identify", f"image=@{photo}", f"camera={photo}")
    assert re.search(r"person.seen +Ann +ann.pgm", remote("deliveries"))
    assert facekeep("sightings") == remote("sightings", "list", "--since", "2020-01-01")
    [visitor] = json.loads(remote("visitors", "--json"))
    remote("visitors", "name", "Bo", visitor["sightings"][0]["id"])
    remote("sightings", "--out", "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig") as log:
        assert [row["person"] for row in csv.DictReader(log)] == ["Bo", "Ann"]
    assert "It is a match" in remote("verify", "ann.pgm", "--person", "Ann")
    assert "no match" in remote("verify", "ann.pgm", "other.pgm", status=3)
    assert re.search(r"Ann +\S+ +r1", remote("people", "faces", "--reference", "r1"))
    trail = facekeep("audit")
    assert re.search(r"cli +webhook.added +default", trail)
    assert remote("audit", "--limit", 1).splitlines()[2].split() == trail.splitlines()[-1].split()
    assert remote("sightings", "--camera", "correct", "--json") == "[]\n"  # a subcommand's name


def test_a_doubtful_command_changes_nothing(remote, api, database_url, tmp_path):
    api.enrol("Ann", orl(1))
    write_tree(tmp_path, {"a.pgm": orl(1)})
    erase = ("people", "erase", "Ann", "--yes")
    assert "both set" in remote(*erase, status=2, FACEKEEP_DATABASE_URL=database_url)
    assert "subcommand first" in remote("people", "-g", "default", "review", status=2)
    assert "Nothing can be called" in remote("galleries", "erase", "..", "-y", status=1)
    assert "no gallery dor" in remote("people", "-g", "dor", status=1)
    assert "nobody was erased" in remote(*erase, "Bo", status=1)
    assert api.names() == ["Ann"]
    for arguments in (
        ("identify", "a.pgm", "--out", "x.xmp"),
        ("identify", "a.pgm", "--json", "--out", "x.csv"),
        ("sightings", "--out", "x.xlsx"),
        ("people", "export", "Ann", "x.pdf"),
    ):
        assert "it writes" in remote(*arguments, status=2)
    assert not list(tmp_path.glob("x.*"))
