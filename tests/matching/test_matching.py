from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from facekeep.evaluation.offline import OfflineGallery
from facekeep.matching import scores
from facekeep.matching.arrays import unit
from facekeep.matching.calibration import fit, pick_samples, wary
from facekeep.matching.decision import Evidence, Rule, decide
from facekeep.matching.index import Index
from facekeep.matching.rsc import Dictionary, Recipe
from facekeep.vision.models import priors, sface
from facekeep.vision.models.sface import LIMITS as PLAIN
from tests.support.oracle import embeddings

PRIOR = replace(priors.load("facenet", ""), borrowed=False)


def curve_of(faces):
    gallery = OfflineGallery(faces, np.arange(len(faces)), np.zeros(len(faces), bool), PLAIN)
    return gallery, gallery.calibrate(PRIOR)["identify"]


@pytest.mark.parametrize("span", [32, 64])
@pytest.mark.parametrize("rate", [0.01, 0.05])
def test_a_gallery_holds_its_rate_on_embeddings_unlike_the_prior(span, rate):
    random = np.random.default_rng(0)
    gallery, curve = curve_of(embeddings(random, 3000, span))
    strangers = scores.rank(embeddings(random, 8000, span), gallery.templates).scores
    assert rate / 2 < (strangers >= curve.cut(rate)).mean() < rate * 1.25


@pytest.mark.parametrize("people", [3, 10, 100, 1000])
def test_one_person_under_two_names_hardly_moves_the_cut(people):
    random = np.random.default_rng(0)
    faces = embeddings(random, people, 56)
    clean = curve_of(faces)[1].cut(0.01)
    faces[1] = unit(faces[0] + 0.5 * faces[1])
    assert curve_of(faces)[1].cut(0.01) < clean + 0.03


@pytest.mark.parametrize("doubled", [10, 25, 50])
def test_many_people_under_two_names_hardly_move_the_cut(doubled):
    random = np.random.default_rng(0)
    faces = embeddings(random, 100, 56)
    again = unit(faces[:doubled] + 0.9 * embeddings(random, doubled, 56))
    assert curve_of(np.r_[faces, again])[1].cut(0.01) < curve_of(faces)[1].cut(0.01) + 0.02


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(-1, 1), st.floats(0.001, 0.2))
def test_a_name_takes_cut_floor_and_h_and_the_confidence_says_so(score, similarity, h, rate):
    rule = Rule.calibrated(fit(PRIOR, 20, np.empty(0), 0), rate, sface.LIMITS)
    verdict = decide(Evidence(score, nearest=similarity, h=h, similarity=similarity), rule)
    margin = min(score - rule.cut, similarity - rule.floor, similarity - h)
    assume(abs(margin) > 1e-9)
    assert verdict.named == (margin > 0)
    if verdict.reason == "ambiguous":
        assert h >= sface.LIMITS.close
    else:
        assert verdict.named == (verdict.score >= verdict.threshold)
        assert verdict.named == (verdict.confidence >= 1 - rate)


@given(st.lists(st.floats(-1, 1), max_size=200), st.integers(2, 10**6), st.floats(0.0001, 0.2))
def test_any_curve_rises_and_its_confidence_agrees_with_its_cut(samples, people, rate):
    curve = fit(PRIOR, people, np.array(samples), 2 * people)
    assert (np.diff(curve.scores) > 0).all()
    assert curve.rate(curve.cut(rate)) == pytest.approx(rate)
    assert wary(curve, 0.5).cut(rate) > wary(curve, 0.01).cut(rate) > curve.cut(rate)


@settings(max_examples=25)
@given(st.integers(2, 15), st.integers(0, 999))
def test_leaving_a_person_out_equals_never_having_had_them(people, seed):
    probe, *templates = embeddings(np.random.default_rng(seed), people + 1, 8)
    left_out = scores.rank(probe[None], np.array(templates), left_out=np.array([0]))
    absent = scores.rank(probe[None], np.array(templates[1:]))
    assert left_out.rows == absent.rows + 1
    assert left_out.scores == pytest.approx(absent.scores, abs=1e-6)


def test_a_person_with_many_faces_does_not_dominate_the_samples():
    people = np.array([7] * 50 + [1, 2, 3])
    assert sorted(people[pick_samples(people, 100)]) == [1, 2, 3, 7, 7, 7]
    assert sorted(people[pick_samples(people, 4)]) == [1, 2, 3, 7]


def test_a_large_index_shrinks_to_the_span_and_widens_for_a_vector_outside_it():
    random = np.random.default_rng(0)
    inside, outside = embeddings(random, 5000, width=512), embeddings(random, 2, 512, 512)
    index = Index.empty(512, compressible=True).extended([(np.arange(5000), inside)])
    assert index.vectors.shape[1] <= 128
    index = index.extended([(np.array([5000, 5001]), outside)])
    probes, everyone = np.vstack([inside[:20], outside]), np.vstack([inside, outside])
    assert np.allclose(index.project(probes) @ index.vectors.T, probes @ everyone.T, atol=1e-3)


@pytest.mark.parametrize("count", [1, 50])
def test_a_very_large_index_ranks_as_exact_search_does_and_keeps_a_full_span_whole(count):
    random = np.random.default_rng(0)
    everyone = embeddings(random, 30_000)
    index = Index.empty(128, compressible=True).extended([(np.arange(30_000), everyone)])
    assert index.basis is None
    for probes in np.split(np.vstack([embeddings(random, 90), everyone[:10]]), 50):
        found, exact = index.rank(probes, count), scores.rank(probes, everyone, count)
        assert found.similarities == pytest.approx(exact.similarities, abs=1e-6)
        assert (found.rows[:, 0] == exact.rows[:, 0]).all()
        assert found.scores == pytest.approx(exact.scores, abs=1e-6)
    assert "_sketches" in vars(index)


@pytest.mark.parametrize("templates", [12, 200], ids=["primal", "dual"])
def test_the_rsc_solver_equals_equation_4_taken_literally(templates):
    random = np.random.default_rng(0)
    columns, probe, weights = (
        unit(random.random((templates, 60))),
        random.random(60),
        random.random(60),
    )
    dictionary = Dictionary(columns.astype(np.float32), np.arange(templates) // 3)
    absent = dictionary.rows == 1
    x = dictionary.solve(probe.astype(np.float32), weights.astype(np.float32), 0.01, absent)
    d, w = columns[~absent].T, np.diag(weights)
    literal = np.linalg.inv(d.T @ w @ d + 0.01 * np.eye(d.shape[1])) @ d.T @ w @ probe
    assert np.allclose(x[~absent], literal, atol=2e-3)
    assert not x[absent].any()


def test_rsc_gives_corrupted_pixels_no_weight():
    templates = unit(np.random.default_rng(0).random((20, 300)) + 2).astype(np.float32)
    probe = templates[4].copy()
    probe[:30] = 0
    coding = Dictionary(templates, np.arange(20)).code(probe, Recipe())
    assert coding.residuals.argmin() == 4
    assert coding.weights[:30].max() < 0.01 < np.median(coding.weights[30:])
