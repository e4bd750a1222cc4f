import json

import pytest

from facekeep.vision.models import priors
from tests.support.photos import orl, orl_tree, saved, scene, write_tree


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
    assert len(results["open set"]) >= 4
    assert all(row["right"] > 0.85 and row["strangers_named"] < 0.03 for row in results["open set"])
    assert {file.name for file in report.glob("*.png")} == {"trade-off.png", "gallery-size.png"}
    measured = priors.load("sface", results["model"], report / "prior.json")
    assert measured != priors.load("sface", results["model"])
    assert not measured.borrowed
    facekeep("evaluate", "set", "--protocol=online", "--repeats=1")
    assert json.loads((report / "results.json").read_text())["online"] == results["online"]


def test_evaluate_reports_groups_relatives_and_planted_mistakes(facekeep, tmp_path):
    twin = {f"the twin/{photo}.pgm": orl(1, photo) for photo in (8, 9, 10)}
    write_tree(tmp_path / "set", orl_tree(range(1, 13), range(1, 8)) | twin)
    club = "\r\n".join(["Name;Team", *(f"S{n};red" for n in range(2, 12))])
    write_tree(tmp_path, {"club.csv": club.encode("utf-16"), "kin.txt": b"s1,the twin\ns2 s3\n"})
    options = ["--group=club.csv", "--relatives=kin.txt", "--protocol=review", "--repeats=1"]
    facekeep("evaluate", "set", *options)
    results = json.loads((tmp_path / "facekeep-report" / "results.json").read_text())
    assert {(row["people"], row["others"]) for row in results["group club"]} == {
        *((1, 0), (1, 3), (5, 0), (5, 3))
    }
    assert all(row["strangers_named"] <= 0.01 < 0.9 < row["right"] for row in results["group club"])
    alone = results["relatives"][0]
    assert 0.4 < alone["strangers_named"] <= 0.5  # the twin, and not s3
    assert alone["worst_gallery"] == 1
    assert len(results["review"]) == 5
    assert sum(row["found"] for row in results["review"]) >= 4  # a third name may point at the twin
    assert min(row["per_thousand"] for row in results["false findings"]) > 0  # the twin
    assert "--group" in facekeep("evaluate", "set", "--protocol=groups", status=1)


def test_evaluate_simulates_cameras(facekeep, tmp_path):
    write_tree(tmp_path / "set", orl_tree(range(1, 9), range(1, 6)))
    facekeep("evaluate", "set", "--protocol=cameras", "--repeats=1")
    results = json.loads((tmp_path / "facekeep-report" / "results.json").read_text())
    rows = {row["condition"]: row for row in results["cameras"]}
    assert rows["clean"]["right"] == rows["70 px in 24 MP"]["right"] == 1 > rows["24 px"]["found"]
    assert {row["with_poor_faces_enrolled"] for row in rows.values()} == {0}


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
        assert min(row["rank_1"] for row in results[table]) > 0.6


def test_evaluate_stages_visits_and_counts_their_events(facekeep, tmp_path):
    write_tree(tmp_path / "set", orl_tree(range(1, 9), range(1, 5)))
    facekeep("evaluate", "set", "--protocol=visits", "--people=5", "--repeats=1")
    results = json.loads((tmp_path / "facekeep-report" / "results.json").read_text())
    [row] = results["visits"]
    assert row["facing_members_named"] > 0.9 < row["one_event"]
    assert (row["members_misnamed"], row["visits"] > 200) == (0, True)
    scenes = {one["scene"]: one for one in results["visits by scene"]}
    assert scenes["a member beside their portrait"]["background_told"] == 0


@pytest.mark.slow
def test_evaluate_measures_children_and_learns_their_direction(facekeep, shared, tmp_path):
    protocols = ["--protocol=children", "--protocol=common-direction", "--repeats=1"]
    facekeep("evaluate", shared / "ages", *protocols)
    results = json.loads((tmp_path / "facekeep-report" / "results.json").read_text())
    kept, shrunk = results["children"][:2]
    assert shrunk["strangers_named"] < 0.01 < 0.1 < kept["strangers_named"]
    files = tmp_path / "facekeep-report/prior.json", None
    learnt, shipped = (priors.common_direction(results["model"], 1, f).vector for f in files)
    assert learnt @ shipped > 0.99


def test_evaluate_finds_profiles_and_masks_by_their_files_names(facekeep, tmp_path):
    names = {1: "frontal-1", 2: "frontal-2", 3: "profile-1", 4: "profile_2", 5: "Profile 3"}
    files = {f"s{p}/{name}.pgm": orl(p, n) for p in range(1, 9) for n, name in names.items()}
    write_tree(tmp_path / "set", files)
    facekeep("evaluate", "set", "--protocol=profiles", "--people=5", "--repeats=1")
    plain, both = json.loads((tmp_path / "facekeep-report/results.json").read_text())["profiles"]
    assert (plain["profiles_enrolled"], both["profiles_enrolled"]) == (0, 2)
    assert plain["strangers_named"] < 0.02 < 0.9 < both["right"]
    assert '"mask"' in facekeep("evaluate", "set", "--protocol=masks", status=1)
