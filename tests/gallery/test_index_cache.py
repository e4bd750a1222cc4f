import numpy as np
import pytest

from facekeep.gallery import erasure, galleries, new_faces, relabelling, search
from facekeep.gallery.edits import editing
from facekeep.gallery.index_cache import IndexCache
from facekeep.gallery.new_faces import NewFace
from facekeep.matching.index import Index
from tests.support.oracle import embeddings


@pytest.mark.database
def test_the_index_cache_follows_changes_and_forgets_what_is_erased(database):
    cache, vectors = (
        IndexCache(database, Index.empty(512), search.templates),
        embeddings(np.random.default_rng(0), 3),
    )

    def after(change):
        with editing(database, "default", "test", create=True) as edit:
            change(edit)
        with database.connect() as connection:
            cache.sweep(galleries.every(connection))
        return [copy.index.vectors for copy in cache._copies.values()]

    faces = [NewFace(name, b"", v, "model") for name, v in zip("abc", vectors, strict=True)]
    after(lambda edit: new_faces.add(edit, faces))
    with database.connect() as connection:
        assert len(cache.current(galleries.find(connection, "default")).people) == 3
    [held] = after(lambda edit: erasure.erase_person(edit, "a"))
    assert sorted(held.tolist()) == pytest.approx(np.array(sorted(vectors[1:].tolist())), abs=1e-6)
    [held] = after(lambda edit: relabelling.merge(edit, "b", "c"))
    both = vectors[1] + vectors[2]
    assert np.allclose(held, [both / np.linalg.norm(both)], atol=1e-6)
    assert after(erasure.erase_gallery) == []
