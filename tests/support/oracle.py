"""Brute force, written without the service's matching code."""

import numpy as np
from sqlalchemy import text

from facekeep.gallery import new_faces, spaces

TABLES = {
    "galleries": "*",
    "people": "*",
    "faces": "*",
    "crops": "gallery_id, face_id",
    "spaces": "*",
    "embeddings": "*, vector::real[] AS v",
    "templates": "*, mean::real[] AS v",
}


def assert_exact(database):
    """Every count, and every h, rival and template of a complete space. Gives how many faces."""
    with database.transaction("REPEATABLE READ") as connection:
        rows = {
            t: connection.execute(text(f"SELECT {c} FROM {t}")).all() for t, c in TABLES.items()
        }
    for gallery in rows.pop("galleries"):
        own = {t: [row for row in rows[t] if row.gallery_id == gallery.id] for t in rows}
        strangers = [person for person in own["people"] if person.name is None]
        assert (gallery.faces, gallery.strangers) == (len(own["faces"]), len(strangers))
        assert gallery.people == len(own["people"]) - len(strangers)
        assert {stranger.faces for stranger in strangers} <= {1}
        for person in own["people"]:
            assert person.faces == sum(face.person_id == person.id for face in own["faces"])
        for space in own["spaces"]:
            if space.complete and not space.retired_at and space.backend != "rsc":
                faces, templates = (
                    [row for row in own[t] if row.space_id == space.id]
                    for t in ("embeddings", "templates")
                )
                assert {crop.face_id for crop in own["crops"]} <= {face.face_id for face in faces}
                _assert_space_exact(faces, templates)
        live = {space.model for space in own["spaces"] if space.complete and not space.retired_at}
        assert gallery.model in (None, *live)
    return len(rows["faces"])


def _assert_space_exact(faces, templates):
    vectors, owners = np.array([f.v for f in faces]), np.array([f.person_id for f in faces])
    row_of = {face.face_id: row for row, face in enumerate(faces)}
    for face in faces:
        others = owners != face.person_id
        assert face.settled
        if not others.any():
            assert face.threshold is None
            continue
        similarities = vectors @ face.v
        assert abs(face.threshold - similarities[others].max()) < 1e-5
        assert others[row_of[face.rival_id]]
        assert abs(face.threshold - similarities[row_of[face.rival_id]]) < 1e-5
    assert sorted(template.person_id for template in templates) == sorted(set(owners))
    for template in templates:
        own = vectors[owners == template.person_id]
        assert template.faces == len(own)
        assert np.allclose(template.v, own.mean(axis=0), atol=1e-6)


def embeddings(random, count, span=128, width=128):
    """Unit vectors within `span` of their dimensions."""
    vectors = np.pad(random.normal(size=(count, span)), [(0, 0), (0, width - span)])
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def add_faces(edit, faces, rivals=None):
    """With made-up embeddings, of whichever models they name."""
    for model in sorted({model for face in faces for model in face.embeddings}):
        spaces.keep(edit, "made-up", model)
    return new_faces.add(edit, faces, rivals)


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
