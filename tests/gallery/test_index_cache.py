import numpy as np
import pytest

from facekeep.gallery import erasure, galleries, relabelling, search
from facekeep.gallery.edits import editing
from facekeep.gallery.index_cache import IndexCache
from facekeep.gallery.new_faces import NewFace
from facekeep.matching.index import Index
from tests.support.oracle import add_faces, embeddings


@pytest.mark.database
def test_the_index_cache_follows_changes_and_forgets_what_is_erased(database):
    cache, vectors = (
        IndexCache(database, "model", Index.empty(128), search.templates),
        embeddings(np.random.default_rng(0), 3),
    )

    def after(change):
        with editing(database, "default", "test", create=True) as edit:
            change(edit)
        with database.connect() as connection:
            cache.sweep(galleries.every(connection))
        return [copy.index.vectors for copy in cache._copies.values()]

    faces = [NewFace(name, b"", {"model": v}) for name, v in zip("abc", vectors, strict=True)]
    after(lambda edit: add_faces(edit, faces))
    with database.connect() as connection:
        assert len(cache.current(galleries.find(connection, "default")).people) == 3
    [held] = after(lambda edit: erasure.erase_person(edit, "a"))
    assert sorted(held.tolist()) == pytest.approx(np.array(sorted(vectors[1:].tolist())), abs=1e-6)
    [held] = after(lambda edit: relabelling.merge(edit, "b", "c"))
    both = vectors[1] + vectors[2]
    assert np.allclose(held, [both / np.linalg.norm(both)], atol=1e-6)
    assert after(erasure.erase_gallery) == []
