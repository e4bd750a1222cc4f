"""An import counts the tries of each file, so that one which crashes it is given up."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("ALTER TABLE job_files ADD tries bigint NOT NULL DEFAULT 0")
