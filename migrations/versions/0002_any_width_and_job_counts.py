"""Vectors of any width, and jobs that count whatever outcomes their kind has."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table, column in (
        ("faces", "embedding"),
        ("people", "mean_embedding"),
        ("staged_embeddings", "embedding"),
    ):
        op.execute(f"ALTER TABLE {table} ALTER {column} TYPE vector")
        op.execute(f"ALTER TABLE {table} ALTER {column} SET STORAGE PLAIN")
    op.execute("ALTER TABLE jobs ADD counts jsonb NOT NULL DEFAULT '{}'")
    op.execute("""
        UPDATE jobs
        SET counts = jsonb_build_object('added', added, 'unchanged', unchanged, 'skipped', skipped)
    """)
    op.execute("ALTER TABLE jobs DROP added, DROP unchanged, DROP skipped")
