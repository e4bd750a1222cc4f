"""Each shortcut for very many faces, against brute force."""

import numpy as np
import pytest

from facekeep.matching import adaptive, scores
from facekeep.matching.index import Index
from facekeep.matching.rivals import Faces, Rivals
from tests.support.oracle import embeddings


@pytest.mark.parametrize("seed", range(4))
def test_no_face_that_matters_to_a_new_one_is_ruled_out(seed):
    random = np.random.default_rng(seed)
    vectors, people = (
        embeddings(random, 1200, span=(4, 16, 64, 128)[seed]),
        random.integers(300, size=1200),
    )
    thresholds = adaptive.thresholds(vectors[:1000], people[:1000])
    ids = np.arange(1000, dtype=np.int64).repeat(2).view(np.uint8).reshape(-1, 16)
    held = Rivals.empty().extended([(people[:1000], Faces(ids, vectors[:1000], thresholds))])
    for vector, person in zip(vectors[1000:], people[1000:], strict=True):
        similarities = np.where(people[:1000] == person, -2, vectors[:1000] @ vector)
        listed = set(held.shortlist(vector, person).view(np.int64)[:, 0])
        assert {similarities.argmax(), *np.flatnonzero(similarities > thresholds)} <= listed
        assert len(listed) < 200


def test_ranking_in_tiles_finds_what_a_full_sort_does(monkeypatch):
    monkeypatch.setattr(scores, "BLOCK_CELLS", 40 * 2011)
    random = np.random.default_rng(0)
    templates, own = embeddings(random, 5000), random.integers(5000, size=40)
    rows, best = scores.nearest(templates[own], templates, [own], 6)
    similarities = templates[own] @ templates.T
    assert (rows == (-similarities).argsort()[:, 1:7]).all()
    assert np.allclose(best, np.take_along_axis(similarities, rows, 1), atol=1e-6)


def test_an_index_stays_as_it_was_however_it_is_extended():
    vectors = embeddings(np.random.default_rng(0), 503)
    first = Index.empty(128).extended([(np.arange(500), vectors[:500])])
    one, two = (first.extended([(np.array([row]), vectors[[row]])]) for row in (500, 501))
    fewer = one.only(one.people != 7).extended([(np.array([502]), vectors[[502]])])
    assert np.shares_memory(first.vectors, one.vectors)
    for index in (first, one, two, fewer):
        assert (index.vectors == vectors[index.people]).all()
