"""Brute force, written without the service's matching code."""

import numpy as np
from sqlalchemy import text


def assert_exact(database):
    """Every h, rival, template and count in the database. Gives the number of faces."""
    with database.transaction("REPEATABLE READ") as connection:
        faces = connection.execute(text("SELECT *, embedding::real[] AS v FROM faces")).all()
        people = connection.execute(text("SELECT *, mean_embedding::real[] AS v FROM people")).all()
        galleries = connection.execute(text("SELECT * FROM galleries")).all()
    for gallery in galleries:
        own = [face for face in faces if face.gallery_id == gallery.id]
        members = [person for person in people if person.gallery_id == gallery.id]
        assert (gallery.faces, gallery.people) == (len(own), len(members))
        vectors, owners = np.array([f.v for f in own]), np.array([f.person_id for f in own])
        row_of = {face.id: row for row, face in enumerate(own)}
        for face in own:
            others = owners != face.person_id
            if not others.any():
                assert face.threshold is None
                continue
            similarities = vectors @ face.v
            assert abs(face.threshold - similarities[others].max()) < 1e-5
            assert others[row_of[face.rival_id]]
            assert abs(face.threshold - similarities[row_of[face.rival_id]]) < 1e-5
        for person in members:
            assert person.faces == (owners == person.id).sum()
            if person.faces:
                assert np.allclose(person.v, vectors[owners == person.id].mean(axis=0), atol=1e-6)
    return len(faces)


def embeddings(random, count, span=128):
    """Unit vectors within `span` of the 512 dimensions."""
    vectors = np.pad(random.normal(size=(count, span)), [(0, 0), (0, 512 - span)])
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def dump(database):
    """Every row of every table, as text."""
    with database.connect() as connection:
        tables = connection.scalars(
            text("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        )
        return {
            table: "\n".join(connection.scalars(text(f"SELECT t::text FROM {table} t")))
            for table in tables.all()
        }
