from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.errors import SetupError
from app.gallery import changes, enrolment, galleries, search
from app.gallery.database import Database
from app.gallery.edits import editing
from app.gallery.enrolment import NewFace
from app.gallery.mirror import Mirror
from app.gallery.tables import Base
from app.matching.index import Index
from tests.support.oracle import embeddings

pytestmark = pytest.mark.database


def test_migrations_give_the_schema_that_the_code_declares(database):
    with database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "facekeep_version"})
        assert compare_metadata(context, Base.metadata) == []


def test_a_database_from_a_newer_release_is_refused(database):
    with database.connect() as connection:
        connection.execute(text("UPDATE facekeep_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="newer Facekeep"):
        database.migrate()


def test_an_unreachable_database_is_explained_without_its_password(tmp_path):
    with pytest.raises(SetupError, match="Cannot reach") as caught:
        Database(f"postgresql://user:hunter2@/name?host={tmp_path}").migrate()
    assert "hunter2" not in str(caught.value)


def test_the_same_photo_sent_at_once_by_many_makes_one_face(database):
    [vector] = embeddings(np.random.default_rng(0), 1)

    def enrol(_):
        with editing(database, "new", "test", create=True) as edit:
            return enrolment.enrol(edit, [NewFace("Ada", b"digest", vector, "model")])[0]

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(enrol, range(6)))) == 1


def test_the_mirror_follows_changes_and_forgets_what_is_erased(database):
    mirror, vectors = (
        Mirror(database, Index.empty(512), search.templates),
        embeddings(np.random.default_rng(0), 3),
    )

    def after(change):
        with editing(database, "default", "test", create=True) as edit:
            change(edit)
        with database.connect() as connection:
            mirror.sweep(galleries.every(connection))
        return [copy.index.vectors for copy in mirror._copies.values()]

    faces = [NewFace(name, b"", v, "model") for name, v in zip("abc", vectors, strict=True)]
    after(lambda edit: enrolment.enrol(edit, faces))
    with database.connect() as connection:
        assert len(mirror.current(galleries.find(connection, "default")).people) == 3
    [held] = after(lambda edit: changes.erase_person(edit, "a"))
    assert sorted(held.tolist()) == pytest.approx(np.array(sorted(vectors[1:].tolist())), abs=1e-6)
    [held] = after(lambda edit: changes.merge(edit, "b", "c"))
    both = vectors[1] + vectors[2]
    assert np.allclose(held, [both / np.linalg.norm(both)], atol=1e-6)
    assert after(changes.erase_gallery) == []
