"""Liveness can be required, a gallery has a time zone, and a person can be inactive."""

from alembic import op

revision = "0012"
down_revision = "0011"

CHANGES = """
ALTER TABLE galleries
    ADD require_liveness boolean NOT NULL DEFAULT false,
    ADD time_zone text NOT NULL DEFAULT 'UTC';
ALTER TABLE keys ADD require_liveness boolean NOT NULL DEFAULT false;
ALTER TABLE people ADD active boolean NOT NULL DEFAULT true;
"""


def upgrade() -> None:
    op.execute(CHANGES)
