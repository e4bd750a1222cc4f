import json

from facekeep.vision.models import priors
from tests.support.photos import orl_tree, saved, scene, write_tree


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
    assert priors.load("sface", report / "prior.json") != priors.load("sface")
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
