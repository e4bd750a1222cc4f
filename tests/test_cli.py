import json
import stat

import pytest

from app.matching import priors
from app.settings import usable_cores
from tests.support.photos import opened, orl, orl_tree, saved, scene, write_tree
from tests.support.processes import run


@pytest.fixture
def facekeep(weights, database_url, tmp_path):
    def call(*arguments, status=0, **settings):
        environment = weights | {"FACEKEEP_DATABASE_URL": database_url} | settings
        done = run(environment, *arguments, cwd=tmp_path, input="")
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout if status in (0, 3) else done.stderr

    return call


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


def test_mistakes_get_one_clear_line(facekeep):
    assert "Nobody of that name" in facekeep("people", "show", "nobody", status=1)
    assert "FACEKEEP_BACKENDS" in facekeep("weights", status=1, FACEKEEP_BACKENDS="dlib")
    assert "does not exist" in facekeep("identify", "missing.jpg", status=2)


def test_evaluate_reports_every_protocol_and_counts_a_faceless_photo_as_a_miss(facekeep, tmp_path):
    write_tree(
        tmp_path / "set",
        orl_tree(range(1, 17), range(1, 5)) | {"s1/wall.png": saved(scene((99, 99)))},
    )
    protocols = [f"--protocol={name}" for name in ("verification", "open-set", "online", "prior")]
    assert "1 unreadable or no face" in facekeep("evaluate", "set", *protocols, "--repeats=1")
    report = tmp_path / "facekeep-report"
    results = json.loads((report / "results.json").read_text())
    online = {row["policy"]: row["accuracy"] for row in results["online"]}
    assert online["paper"] < online["calibrated"] <= 64 / 65
    assert 0.9 < results["verification"][0]["accuracy"] < 1
    assert all(row["right"] > 0.85 and row["strangers_named"] < 0.03 for row in results["open set"])
    assert {file.name for file in report.glob("*.png")} == {"trade-off.png", "gallery-size.png"}
    assert priors.load("facenet", report / "prior.json") != priors.load("facenet")
    facekeep("evaluate", "set", "--protocol=online", "--repeats=1")
    assert json.loads((report / "results.json").read_text())["online"] == results["online"]


def test_evaluate_runs_the_rsc_paper_s_experiments(facekeep, tmp_path):
    write_tree(tmp_path / "set", orl_tree(range(1, 7), range(1, 11)))
    facekeep("evaluate", "set", "--protocol=rsc-paper", "--protocol=rsc-service", "--repeats=1")
    results = json.loads((tmp_path / "facekeep-report" / "results.json").read_text())
    assert [row["method"] for row in results["table 3: one photo"]] == [
        "NN",
        "SRC",
        "CRC",
        "mesh warp and RSC",
    ]
    for table in ("table 1: alignment", "table 2: few photos", "solvers", "the service's rsc"):
        assert all(row["rank_1"] > 0.6 for row in results[table])


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": b"50000 100000\n"},
        {"cpu/cpu.cfs_quota_us": b"100000\n", "cpu/cpu.cfs_period_us": b"100000\n"},
    ],
)
def test_threads_follow_a_container_s_cpu_quota(tmp_path, files):
    assert usable_cores(write_tree(tmp_path, files)) == 1
