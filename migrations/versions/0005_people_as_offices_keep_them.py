"""Display names, expiry, former names and references; and imports that report warnings."""

from alembic import op
from sqlalchemy import text

from facekeep.names import name_key, sort_key

revision = "0005"
down_revision = "0004"

CHANGES = """
ALTER TABLE galleries ADD share_metadata boolean NOT NULL DEFAULT false,
    ADD provisional boolean NOT NULL DEFAULT false;
ALTER TABLE people ADD display_name text, ADD expires_at timestamptz,
    ADD sort_key text COLLATE "C" NOT NULL DEFAULT '',
    ADD former_keys text[] NOT NULL DEFAULT '{}';
ALTER TABLE faces ADD reference text;
ALTER TABLE job_files ADD details jsonb NOT NULL DEFAULT '{}',
    ADD enrolled boolean NOT NULL DEFAULT false;
"""
INDEXES = """
CREATE INDEX people_gallery_id_sort_key_id_index ON people (gallery_id, sort_key, id);
CREATE INDEX people_expiring_index ON people (expires_at) WHERE expires_at IS NOT NULL;
"""
# The key now keeps ß apart from ss. That only ever parts keys, so none can clash.
NEW_KEYS = "unnest(CAST(:names AS text[]), CAST(:keys AS text[]), CAST(:sorts AS text[]))"
REKEYING = (
    f"""UPDATE job_files SET look_alike_key = new.key
    FROM people, {NEW_KEYS} AS new (name, key, sort)
    WHERE people.name = new.name AND people.gallery_id = job_files.gallery_id
        AND people.name_key = look_alike_key""",
    f"""UPDATE job_files SET name = new.name, name_key = new.key
    FROM people, {NEW_KEYS} AS new (name, key, sort)
    WHERE people.name = new.name AND people.gallery_id = job_files.gallery_id
        AND people.name_key = job_files.name_key AND people.name_key <> new.key""",
    f"""UPDATE job_files SET name_key = new.key FROM {NEW_KEYS} AS new (name, key, sort)
    WHERE job_files.name = new.name AND job_files.name_key <> new.key""",
    f"""UPDATE people SET name_key = new.key, sort_key = new.sort
    FROM {NEW_KEYS} AS new (name, key, sort) WHERE people.name = new.name""",
)


def upgrade() -> None:
    op.execute(CHANGES)
    connection = op.get_bind()
    everyone = "SELECT name FROM people WHERE name IS NOT NULL UNION SELECT name FROM job_files"
    names = connection.scalars(text(everyone)).all()
    keys, sorts = [name_key(name) for name in names], [sort_key(name, None) for name in names]
    for statement in REKEYING:
        connection.execute(text(statement), {"names": names, "keys": keys, "sorts": sorts})
    op.execute(INDEXES)
