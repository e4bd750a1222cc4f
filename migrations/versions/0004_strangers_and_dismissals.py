"""Known strangers, who are people without a name, and dismissed findings."""

from alembic import op

revision = "0004"
down_revision = "0003"

CHANGES = """
ALTER TABLE galleries ADD strangers bigint NOT NULL DEFAULT 0;
ALTER TABLE people ALTER name DROP NOT NULL, ALTER name_key DROP NOT NULL,
    ADD CONSTRAINT people_name_check CHECK ((name IS NULL) = (name_key IS NULL));
ALTER TABLE faces ADD confirmed boolean NOT NULL DEFAULT false;

CREATE TABLE distinct_pairs (
    gallery_id uuid,
    person_id bigint,
    other_id bigint,
    CONSTRAINT distinct_pairs_pk PRIMARY KEY (gallery_id, person_id, other_id),
    CONSTRAINT distinct_pairs_order_check CHECK (person_id < other_id),
    CONSTRAINT distinct_pairs_gallery_id_person_id_fk FOREIGN KEY (gallery_id, person_id)
        REFERENCES people ON DELETE CASCADE,
    CONSTRAINT distinct_pairs_gallery_id_other_id_fk FOREIGN KEY (gallery_id, other_id)
        REFERENCES people ON DELETE CASCADE
);
"""


def upgrade() -> None:
    op.execute(CHANGES)
