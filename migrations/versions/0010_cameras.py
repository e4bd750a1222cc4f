"""Cameras that the service runs."""

from alembic import op

revision = "0010"
down_revision = "0009"

CHANGES = """
CREATE TABLE cameras (
    gallery_id uuid NOT NULL,
    id uuid NOT NULL,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    source text NOT NULL,
    enabled boolean NOT NULL,
    options jsonb NOT NULL,
    lease uuid,
    leased_until timestamptz NOT NULL DEFAULT now(),
    health jsonb NOT NULL DEFAULT '{}',
    last_frame_at timestamptz,
    told_offline boolean NOT NULL DEFAULT false,
    events bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT cameras_pk PRIMARY KEY (gallery_id, id),
    CONSTRAINT cameras_gallery_id_name_key_unique UNIQUE (gallery_id, name_key),
    CONSTRAINT cameras_gallery_id_fk FOREIGN KEY (gallery_id) REFERENCES galleries ON DELETE CASCADE
);

ALTER TABLE deliveries ADD detail text;
"""


def upgrade() -> None:
    op.execute(CHANGES)
