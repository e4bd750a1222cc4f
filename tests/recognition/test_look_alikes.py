"""The rate holds for strangers who resemble someone, under default settings."""

import json
from importlib.resources import files

import numpy as np
import pytest
from sqlalchemy import text

from facekeep.evaluation import look_alikes
from facekeep.evaluation.datasets import open_dataset
from facekeep.evaluation.samples import Described, describe_all
from facekeep.imports.sources.entries import Entry
from tests.support.client import ok, problem
from tests.support.photos import lfw_people, orl
from tests.support.variants import first_in_ci


def cut_of(api):
    report = api.read("/galleries/default")
    return report["calibration"][report["backend"]]


@pytest.mark.parametrize("backend", first_in_ci("sface", "arcface", "facenet"))
def test_few_children_or_strangers_of_one_origin_get_a_name(shared, pipeline_of, tmp_path, backend):
    pipeline = pipeline_of(backend)

    def trial(entries):
        def describe(data):
            return Described.of(pipeline.observe_one(data, "center"))

        samples = describe_all(entries, describe, backend, tmp_path, threads=1)
        return look_alikes.Trial(samples, pipeline.model, rate=0.01, repeats=1, seed=0)

    with open_dataset(shared / "relatives") as entries:
        rows = trial(entries).relatives(np.arange(len(entries)).reshape(-1, 2), sizes=[1, 5])
    assert max(row["strangers_named"] for row in rows) <= 0.02

    people, group = lfw_people(shared), (shared / "lfw-east-asian-names.txt").read_text().split()
    entries = [Entry(name, name, people[name][0].read_bytes) for name in group[::2]]
    rows = trial(entries).group(np.arange(len(entries)), sizes=[1, 5], photos=[1])
    assert max(row["strangers_named"] for row in rows) <= 0.0125


def test_verify_takes_the_floor_too(api):
    answer = ok(api.post("/verify", files={"image": orl(5, 5), "other_image": orl(21, 5)}))
    assert answer["threshold"] == pytest.approx(cut_of(api)["floor"])
    assert (answer["match"], answer["score"]) == (False, answer["similarity"])
    assert cut_of(api)["cut"] < answer["score"]
    assert answer["confidence"] < 0.99


def test_weights_without_a_prior_of_their_own_get_a_cautious_one(new_api, tmp_path):
    measured = cut_of(new_api("facenet"))
    other = tmp_path / "other.pt"
    other.write_bytes(b"any other weights")
    api = new_api("facenet", other)
    cautious = cut_of(api)
    assert (measured["prior"], cautious["prior"]) == ("measured", "cautious")
    assert cautious["cut"] > measured["cut"] + 0.05
    assert cautious["floor"] > measured["floor"]
    assert cut_of(new_api("facenet", "vggface2"))["prior"] == "cautious"

    shipped = files("facekeep.vision.models") / "priors.json"
    own = json.loads(shipped.read_text())["facenet"] | {"measured_on": api.read("/me")["model"]}
    (tmp_path / "prior.json").write_text(json.dumps({"facenet": own}))
    assert cut_of(new_api("facenet", other, prior_file=tmp_path / "prior.json")) == measured


def test_a_rate_that_cannot_be_checked_is_not_offered_but_a_stored_one_holds(
    api, new_api, new_database
):
    api.enrol("s1", orl(1))
    problem(api.patch("/galleries/default", json={"stranger_rate": 0.0009}), 422, "invalid_input")
    lowest = ok(api.patch("/galleries/default", json={"stranger_rate": 0.001}))["calibration"]
    with api.service.database.connect() as connection:
        connection.execute(text("UPDATE galleries SET stranger_rate = 0.0001"))
    target = new_api(url=new_database())
    ok(target.post("/restore", files={"archive": api.get("/export").content}))
    assert target.read("/galleries/default")["stranger_rate"] == 0.0001
    assert cut_of(target)["cut"] > lowest["sface"]["cut"]
