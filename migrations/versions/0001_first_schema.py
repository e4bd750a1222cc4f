"""First schema."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import Vector
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("gallery_id", sa.Uuid(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("events_pk")),
    )
    op.create_table(
        "galleries",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("stranger_rate", sa.Double(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("people", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("faces", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("erased_revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.CheckConstraint(
            "stranger_rate > 0 AND stranger_rate < 1", name=op.f("galleries_rate_check")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("galleries_pk")),
        sa.UniqueConstraint("name", name=op.f("galleries_name_unique")),
    )
    op.create_table(
        "keys",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("galleries", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.CheckConstraint("role IN ('identify', 'manage', 'admin')", name=op.f("keys_role_check")),
        sa.PrimaryKeyConstraint("id", name=op.f("keys_pk")),
        sa.UniqueConstraint("digest", name=op.f("keys_digest_unique")),
    )
    op.create_table(
        "calibrations",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("curves", postgresql.JSONB(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id"],
            ["galleries.id"],
            name=op.f("calibrations_gallery_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("gallery_id", "backend", name=op.f("calibrations_pk")),
    )
    op.create_table(
        "jobs",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("options", postgresql.JSONB(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("added", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("unchanged", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("skipped", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column(
            "leased_until",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column(
            "updated_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.CheckConstraint(
            "state IN ('receiving', 'running', 'done', 'failed')", name=op.f("jobs_state_check")
        ),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name=op.f("jobs_gallery_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("gallery_id", "id", name=op.f("jobs_pk")),
    )
    op.create_table(
        "people",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(collation="C"), nullable=False),
        sa.Column("details", postgresql.JSONB(), server_default="{}", nullable=False),
        sa.Column("faces", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("mean_embedding", Vector(512), nullable=True),
        sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name=op.f("people_gallery_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("gallery_id", "id", name=op.f("people_pk")),
        sa.UniqueConstraint(
            "gallery_id", "name_key", name=op.f("people_gallery_id_name_key_unique")
        ),
    )
    op.create_index(
        op.f("people_gallery_id_revision_index"), "people", ["gallery_id", "revision"], unique=False
    )
    op.create_table(
        "faces",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=True),
        sa.Column("rival_id", sa.Uuid(), nullable=True),
        sa.Column("embedding", Vector(512), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("box", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("flaws", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.CheckConstraint("(embedding IS NULL) = (model IS NULL)", name=op.f("faces_model_check")),
        sa.CheckConstraint(
            "(threshold IS NULL) = (rival_id IS NULL)", name=op.f("faces_rival_check")
        ),
        sa.ForeignKeyConstraint(
            ["gallery_id", "person_id"],
            ["people.gallery_id", "people.id"],
            name=op.f("faces_gallery_id_person_id_fk"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["gallery_id", "rival_id"],
            ["faces.gallery_id", "faces.id"],
            name=op.f("faces_gallery_id_rival_id_fk"),
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name=op.f("faces_gallery_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("gallery_id", "id", name=op.f("faces_pk")),
    )
    op.create_index(
        op.f("faces_gallery_id_created_at_id_index"),
        "faces",
        ["gallery_id", "created_at", "id"],
        unique=False,
    )
    op.create_index(
        op.f("faces_gallery_id_person_id_index"), "faces", ["gallery_id", "person_id"], unique=False
    )
    op.create_index(
        op.f("faces_gallery_id_rival_id_index"), "faces", ["gallery_id", "rival_id"], unique=False
    )
    op.create_index(
        "faces_unembedded_index",
        "faces",
        ["gallery_id"],
        unique=False,
        postgresql_where=sa.text("model IS NULL"),
    )
    op.create_table(
        "job_files",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=False),
        sa.Column("photo", sa.LargeBinary(), nullable=True),
        sa.Column("code", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("look_alike_key", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "(photo IS NULL) <> (code IS NULL)", name=op.f("job_files_outcome_check")
        ),
        sa.ForeignKeyConstraint(
            ["gallery_id", "job_id"],
            ["jobs.gallery_id", "jobs.id"],
            name=op.f("job_files_gallery_id_job_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("gallery_id", "job_id", "id", name=op.f("job_files_pk")),
    )
    op.create_index(
        op.f("job_files_gallery_id_name_key_index"),
        "job_files",
        ["gallery_id", "name_key"],
        unique=False,
    )
    op.create_table(
        "crops",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("face_id", sa.Uuid(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id", "face_id"],
            ["faces.gallery_id", "faces.id"],
            name=op.f("crops_gallery_id_face_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("gallery_id", "face_id", name=op.f("crops_pk")),
    )
    op.create_table(
        "staged_embeddings",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("face_id", sa.Uuid(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("embedding", Vector(512), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id", "face_id"],
            ["faces.gallery_id", "faces.id"],
            name=op.f("staged_embeddings_gallery_id_face_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "gallery_id", "face_id", "model", name=op.f("staged_embeddings_pk")
        ),
    )
    op.create_table(
        "warps",
        sa.Column("gallery_id", sa.Uuid(), nullable=False),
        sa.Column("face_id", sa.Uuid(), nullable=False),
        sa.Column("pixels", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id", "face_id"],
            ["faces.gallery_id", "faces.id"],
            name=op.f("warps_gallery_id_face_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("gallery_id", "face_id", name=op.f("warps_pk")),
    )
    # Out of line, as they are by default, vectors take three times as long to scan.
    op.execute("ALTER TABLE faces ALTER embedding SET STORAGE PLAIN")
    op.execute("ALTER TABLE people ALTER mean_embedding SET STORAGE PLAIN")
