"""A face can be looked up by its reference."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.execute(
        "CREATE INDEX faces_reference_index ON faces (gallery_id, reference) "
        "WHERE reference IS NOT NULL"
    )
