import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select, text

from facekeep.access.callers import OPERATOR
from facekeep.database.engine import Database
from facekeep.database.tables import Faces
from facekeep.errors import InvalidInputError, NotFoundError
from facekeep.gallery import (
    erasure,
    galleries,
    new_faces,
    relabelling,
    rival_cache,
    spaces,
    thresholds,
)
from facekeep.gallery.edits import editing
from facekeep.gallery.new_faces import NewFace
from facekeep.gallery.rival_cache import RivalCache
from facekeep.gallery.scope import Scope
from facekeep.maintenance.check import check
from facekeep.matching import rivals
from tests.support.oracle import add_faces, assert_exact, embeddings

pytestmark = pytest.mark.database
ACTIONS = [
    "enrol",
    "enrol",
    "enrol",
    "bulk",
    "delete",
    "erase",
    "move",
    "merge",
    "stranger",
    "forget",
]


def made_up_faces(random, count, people=6):
    # In few dimensions, faces often become each other's rivals.
    pairs = zip(embeddings(random, count, span=5), embeddings(random, count, 4, 16), strict=True)
    return [
        NewFace(f"p{random.integers(people)}", uuid4().bytes, {"model": one, "other": two})
        for one, two in pairs
    ]


def add_stranger(edit, face):
    for model in face.embeddings:
        spaces.keep(edit, "made-up", model)
    new_faces.add_stranger(edit, face)


def act(database, action, random, rivals=None):
    name, other = (f"p{number}" for number in random.integers(6, size=2))
    gallery = random.choice(["default", "default", "other"]).item()
    refusals = suppress(NotFoundError, InvalidInputError)
    with refusals, editing(database, gallery, "test", create=True) as edit:
        query = select(Faces.id).filter_by(gallery_id=edit.gallery.id).order_by(Faces.created_at)
        ids = edit.connection.scalars(query).all() or [uuid4()]
        face = ids[random.integers(len(ids))]
        {
            "enrol": lambda: add_faces(edit, made_up_faces(random, 1), rivals),
            "bulk": lambda: add_faces(edit, made_up_faces(random, random.integers(2, 30))),
            "delete": lambda: erasure.erase_face(edit, face),
            "erase": lambda: erasure.erase_person(edit, name),
            "move": lambda: relabelling.move_faces(edit, [face], name),
            "stranger": lambda: add_stranger(edit, *made_up_faces(random, 1)),
            "forget": lambda: erasure.erase_stranger(edit, face),
            "merge": lambda: relabelling.merge(edit, name, other),
        }[action]()


def act_at_random(url, seed):
    database, random = Database(url), np.random.default_rng(seed)
    for action in random.choice(ACTIONS, 50):
        act(database, action, random)


@settings(max_examples=15)
@given(
    actions=st.lists(st.sampled_from(ACTIONS), min_size=4, max_size=14), seed=st.integers(0, 999)
)
def test_every_threshold_equals_brute_force_after_every_change(database, actions, seed):
    with database.connect() as connection:
        connection.execute(text("DELETE FROM galleries"))
    random = np.random.default_rng(seed)
    for action in actions:
        act(database, action, random)
        assert_exact(database)


@pytest.mark.parametrize("seed", range(3))
def test_a_shortlist_from_memory_leaves_every_threshold_exact(database, monkeypatch, seed):
    monkeypatch.setattr(rival_cache, "FROM_FACES", 1)
    monkeypatch.setattr(rivals, "BLOCK_ROWS", 16)
    random, cache, shortlists = np.random.default_rng(seed), RivalCache(database, "model"), []
    shortlist = cache.shortlist
    cache.shortlist = lambda *given: shortlists.append(shortlist(*given)) or shortlists[-1]
    for name in ("default", "other"):
        with editing(database, name, "test", create=True) as edit:
            add_faces(edit, made_up_faces(random, 60, people=20))
    with database.connect() as connection:
        cache.keep_up(galleries.every(connection))
    for action in random.choice(ACTIONS[:6] * 2 + ACTIONS, 40):
        act(database, action, random, cache)
        assert_exact(database)
    assert np.median([len(ids) for ids in shortlists]) < 15


def test_thresholds_stay_exact_while_several_processes_change_the_gallery(database, database_url):
    with ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        runs = [pool.submit(act_at_random, database_url, seed) for seed in range(3)]
        while not all(run.done() for run in runs):
            assert_exact(database)
        for run in runs:
            run.result()
    assert assert_exact(database) > 0


def test_thresholds_are_exact_in_a_gallery_of_several_blocks(database, monkeypatch):
    monkeypatch.setattr(thresholds, "STREAM_ROWS", 100)
    random = np.random.default_rng(0)
    for count in (650, 40, 1):
        with editing(database, "default", "test", create=True) as edit:
            add_faces(edit, made_up_faces(random, count, people=200))
    assert assert_exact(database) == 691


def test_check_finds_and_repairs_wrong_thresholds(database):
    with editing(database, "default", "test", create=True) as edit:
        ids = add_faces(edit, made_up_faces(np.random.default_rng(0), 30))
        for face, shift in zip(ids, (0.1, -0.1), strict=False):
            degrade = text(
                "UPDATE embeddings SET threshold = threshold + :shift WHERE face_id = :id"
            )
            edit.connection.execute(degrade, {"shift": shift, "id": face})
    found = [
        check(Scope(database, OPERATOR, "default"), repair=r).wrong for r in (False, True, False)
    ]
    assert found == [4, 4, 0]  # two faces, under two models
    assert_exact(database)


def test_the_same_photo_sent_at_once_by_many_makes_one_face(database):
    [vector] = embeddings(np.random.default_rng(0), 1)

    def enrol(_):
        with editing(database, "new", "test", create=True) as edit:
            return add_faces(edit, [NewFace("Ada", b"digest", {"model": vector})])[0]

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(enrol, range(6)))) == 1
