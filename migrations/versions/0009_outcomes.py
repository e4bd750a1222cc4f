"""Visits and sightings have one of three outcomes, and an event may correct an earlier one."""

from alembic import op

revision = "0009"
down_revision = "0008"

CHANGES = """
ALTER TABLE sightings ADD unclear boolean NOT NULL DEFAULT false;
UPDATE sightings SET unclear = true WHERE person_id IS NULL
    AND reason IN ('poor_quality', 'ambiguous', 'name_taken', 'gallery_too_small');
CREATE INDEX sightings_gallery_id_person_id_until_index ON sightings (gallery_id, person_id, until);

ALTER TABLE visits
    DROP view,
    DROP company,
    ADD camera text,
    ADD key text NOT NULL DEFAULT '',
    ADD outcome text,
    ADD reason text,
    ADD confidence double precision,
    ADD due timestamptz,
    ADD told text,
    ADD events bigint NOT NULL DEFAULT 1,
    ADD settled boolean NOT NULL DEFAULT false,
    ADD trace jsonb;
-- The event of a visit that is under way is in the outbox already.
UPDATE visits SET outcome = CASE WHEN person_id IS NULL THEN 'unknown' ELSE 'named' END;
UPDATE visits v SET reason = s.reason, confidence = s.confidence,
        outcome = CASE WHEN s.unclear THEN 'unclear' ELSE v.outcome END
    FROM sightings s WHERE (s.gallery_id, s.id) = (v.gallery_id, v.id);
UPDATE visits SET told = outcome;
ALTER TABLE visits ALTER outcome SET NOT NULL, ALTER key DROP DEFAULT, ALTER events DROP DEFAULT;

ALTER TABLE deliveries ADD corrects text, ADD number bigint NOT NULL DEFAULT 0;
"""


def upgrade() -> None:
    op.execute(CHANGES)
