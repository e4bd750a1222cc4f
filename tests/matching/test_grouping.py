from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facekeep.matching import grouping
from facekeep.matching.arrays import unit
from facekeep.vision.models.sface import LIMITS as SFACE


def by_brute_force(faces, photos, least):
    groups = [[row] for row in range(len(faces))]
    while pairs := [
        ((faces[a] @ faces[b].T).mean(), a, b)
        for a, b in combinations(groups, 2)
        if (faces[a] @ faces[b].T).mean() >= least and not set(photos[a]) & set(photos[b])
    ]:
        _, a, b = max(pairs)
        groups = [group for group in groups if group not in (a, b)] + [a + b]
    return groups


@given(st.integers(0, 2**32), st.integers(0, 24), st.floats(0.1, 0.9))
def test_linking_is_average_linkage_that_keeps_a_photos_faces_apart(seed, count, least):
    random = np.random.default_rng(seed)
    faces, photos = unit(random.normal(size=(count, 3))), random.integers(20, size=count)
    found, expected = (f(faces, photos, least) for f in (grouping.link, by_brute_force))
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected))


def test_many_copies_of_one_photo_are_one_group():
    faces = np.tile(unit(np.arange(128, dtype=np.float32)), (500, 1))
    assert [*map(len, grouping.link(faces, np.arange(500), 0.5))] == [500]


@pytest.mark.parametrize("seed", range(5))
def test_faces_like_a_larger_group_are_those_that_brute_force_finds(seed):
    faces = unit(np.random.default_rng(seed).normal(size=(60, 12)))
    groups = grouping.group(faces, np.arange(60), np.zeros(60, bool), SFACE)
    templates = [unit(faces[rows].sum(axis=0)) for rows in groups]
    expected = {
        row
        for place, rows in enumerate(groups)
        for row in rows
        if any(faces[row] @ template >= SFACE.suspect for template in templates[:place])
    }
    assert (
        {*np.flatnonzero(grouping.like_a_larger_group(faces, groups, SFACE))} == expected != set()
    )
