import numpy as np
import pytest
from sqlalchemy import text

from facekeep.evaluation import closed_set
from facekeep.evaluation.samples import Described, Samples
from facekeep.matching import rsc
from facekeep.matching.rsc import Recipe
from facekeep.metrics import Metrics
from facekeep.vision import models
from facekeep.vision.models import priors
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.runtime import Runtime
from facekeep.vision.warp import features
from facekeep.vision.warp.mesh import Mesh
from tests.support import assets
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact
from tests.support.photos import lfw_people, opened, orl


def test_one_enrolment_serves_both_backends_and_every_replica_follows(api, new_api):
    replica = new_api()
    assert replica.identify(orl(1), backend="rsc")[0]["reason"] == "empty_gallery"
    api.enrol_orl(range(1, 4), photos=(1, 2, 3))
    [face] = replica.identify(orl(2, 4), backend="rsc")
    assert (face["person"], face["reason"]) == (None, "gallery_too_small")
    assert face["candidates"][0]["person"] == "s2"
    api.enrol_orl(range(4, 21), photos=(1, 2, 3))
    known = [replica.who(orl(person, 4), backend="rsc") for person in range(1, 21)]
    assert sum(name == f"s{person}" for person, name in enumerate(known, 1)) >= 14
    assert sum(bool(replica.who(orl(person), backend="rsc")) for person in range(21, 41)) <= 1
    ok(api.delete("/people/s2"), 204)
    [face] = replica.identify(orl(2, 4), backend="rsc", candidates=50)
    assert len(face["candidates"]) == 19
    assert "s2" not in [candidate["person"] for candidate in face["candidates"]]


@pytest.mark.parametrize(
    ("first", "later"), [("rsc", "sface"), ("rsc", "facenet"), ("sface", "rsc")]
)
def test_a_backend_switched_on_later_builds_from_the_stored_crops(new_api, first, later):
    alone = new_api(first)
    alone.enrol_orl(range(1, 5), photos=(1, 2))
    assert alone.identify(orl(3, 3))[0]["candidates"][0]["person"] == "s3"
    problem(alone.send("/identify", orl(1), backend=later), 422, "backend_off")
    both = new_api()
    for person in range(1, 5):
        assert (
            both.identify(orl(person, 3), backend=later)[0]["candidates"][0]["person"]
            == f"s{person}"
        )
    assert assert_exact(both.service.database) == 8


@pytest.mark.parametrize("backend", ["rsc", "facenet", "sface"])
def test_each_backend_runs_without_the_others_weights(pipeline_of, settings_for, tmp_path, backend):
    pipeline_of(backend).load()
    patterns = {"rsc": ["shape_*"], "facenet": ["facenet-*-onnx*"], "sface": ["sface-*", "yunet-*"]}
    needed = [path for pattern in patterns[backend] for path in assets.MODELS.glob(pattern)]
    for path in needed:
        (tmp_path / path.name).symlink_to(path)
    settings = settings_for(backend, models_dir=tmp_path)
    pipeline = Pipeline(models.switched_on(settings)[backend], Runtime(settings, Metrics()))
    assert len(pipeline.observe(orl(1))) == 1
    assert len(list(tmp_path.iterdir())) == len(needed)


def test_a_gallery_past_the_limit_is_refused_by_rsc_alone(api):
    api.enrol("s1", orl(1))
    with api.service.database.connect() as connection:
        connection.execute(text("UPDATE galleries SET faces = 10001"))
    problem(api.send("/identify", orl(1), backend="rsc"), 409, "gallery_too_large")
    assert api.who(orl(1)) == "s1"


def test_the_alignment_picture_shows_weights_once_someone_is_enrolled(api):
    def red_pixels():
        picture = np.asarray(opened(api.send("/alignment", orl(1, 3)).content)).astype(int)
        return (picture[:256, -256:, 0] > picture[:256, -256:, 1] + 40).sum()

    assert red_pixels() == 0
    api.enrol_orl([1, 2])
    assert red_pixels() > 500


def test_the_warp_brings_any_face_s_landmarks_to_the_reference():
    mesh, random = Mesh(), np.random.default_rng(0)
    landmarks = mesh.points[:68] @ [[2, 0.3], [-0.3, 2]] + [50, 20] + random.normal(0, 1, (68, 2))
    down, across = np.mgrid[:256, :256].astype(np.float32)
    columns, rows = mesh.points[17:48].round().astype(int).T
    reached = np.column_stack(
        [mesh.warp(ramp, landmarks)[rows, columns] for ramp in (across, down)]
    )
    assert abs(reached - landmarks[17:48]).max() < 2.5


@pytest.fixture(scope="module")
def warps(vision, pipeline_of):
    """Of 40 people, 6 each."""
    seen = [
        vision.observe_for_enrolment(orl(p, photo), None)
        for p in range(1, 41)
        for photo in range(1, 7)
    ]
    return np.array([pipeline_of("rsc").embed_crop(portrait.crop) for portrait in seen])


def test_a_person_with_many_more_faces_than_the_others_does_not_attract_names(warps):
    edges, named = np.array([features.edges(warp.reshape(96, 84)) for warp in warps]), []
    for first in (0, 60, 120, 180):
        rows = np.r_[first : first + 6, first + 6 : first + 60 : 6]
        dictionary = rsc.Dictionary.balanced(*features.with_flips(edges[rows], rows // 6))
        cut = rsc.calibrate(priors.load("rsc", "rsc"), dictionary, rsc.SERVICE_RECIPE).cut(0.01)
        strangers = np.delete(edges, np.s_[first : first + 60], axis=0)
        named += [
            rsc.standing(dictionary.code(probe, rsc.SERVICE_RECIPE)) >= cut for probe in strangers
        ]
    assert np.mean(named) <= 0.02


@pytest.mark.slow
def test_one_person_with_150_photos_lets_no_more_strangers_through(shared, pipeline_of):
    def edges(files):
        seen = (
            pipeline_of("sface,rsc", "rsc").observe_one(f.read_bytes(), "center") for f in files
        )
        return np.array([features.edges(one.embedding.reshape(96, 84)) for one in seen])

    people = lfw_people(shared)
    heavy, others = (
        edges(people["Colin_Powell"][:160]),
        edges(p[0] for p in [*people.values()][::25]),
    )
    enrolled = features.with_flips(np.r_[heavy[:150], others[:25]], np.r_[[0] * 150, 1:26])
    dictionary = rsc.Dictionary.balanced(*enrolled)
    cut = rsc.calibrate(priors.load("rsc", "rsc"), dictionary, rsc.SERVICE_RECIPE).cut(0.01)
    strangers, own = (
        [rsc.standing(dictionary.code(probe, rsc.SERVICE_RECIPE)) >= cut for probe in probes]
        for probes in (others[25:], heavy[150:])
    )
    assert np.mean(strangers) <= 0.015
    assert any(own)


def test_robust_weights_beat_none_when_a_fifth_of_the_face_is_covered(warps):
    warps = warps[:120]
    samples = Samples.of([], np.arange(120) // 6, [*map(Described, warps)])
    clear = closed_set.featured(samples, features.pixels)
    hidden = closed_set.featured(closed_set.occluded(samples, 0.2, 0), features.pixels)
    robust, plain = (
        closed_set.Trial("", clear, 3, closed_set.coder(recipe), probes=hidden).run(2, 0)["rank_1"]
        for recipe in (closed_set.FOR_OCCLUSION, Recipe(passes=1, inlier_share=None))
    )
    assert robust > max(0.8, plain + 0.2)


def test_flipping_a_template_equals_making_it_from_the_flipped_face(warps):
    flipped = features.edges(warps[0].reshape(96, 84)[:, ::-1])
    assert np.allclose(
        features.flipped_edges(features.edges(warps[0].reshape(96, 84))[None]), flipped, atol=1e-5
    )
