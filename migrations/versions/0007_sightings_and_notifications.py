"""A log of sightings, the visits that are under way, and notifications that wait to be sent."""

from alembic import op

revision = "0007"
down_revision = "0006"

CHANGES = """
ALTER TABLE galleries
    ADD keep_sightings_days bigint NOT NULL DEFAULT 0,
    ADD keep_unknown_faces boolean NOT NULL DEFAULT false,
    ADD has_webhooks boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT galleries_unknown_faces_check
        CHECK (keep_sightings_days > 0 OR NOT keep_unknown_faces);

CREATE TABLE sightings (
    gallery_id uuid,
    id uuid,
    person_id bigint,
    at timestamptz NOT NULL,
    until timestamptz NOT NULL,
    camera text,
    key text NOT NULL,
    confidence double precision,
    reason text,
    CONSTRAINT sightings_pk PRIMARY KEY (gallery_id, id),
    CONSTRAINT sightings_gallery_id_fk FOREIGN KEY (gallery_id)
        REFERENCES galleries ON DELETE CASCADE,
    CONSTRAINT sightings_gallery_id_person_id_fk FOREIGN KEY (gallery_id, person_id)
        REFERENCES people ON DELETE CASCADE
);
CREATE INDEX sightings_gallery_id_at_id_index ON sightings (gallery_id, at, id);
CREATE INDEX sightings_gallery_id_person_id_at_id_index
    ON sightings (gallery_id, person_id, at, id);
CREATE INDEX sightings_gallery_id_camera_at_id_index ON sightings (gallery_id, camera, at, id);
CREATE INDEX sightings_unknown_index ON sightings (gallery_id, at, id) WHERE person_id IS NULL;

CREATE TABLE unknown_faces (
    gallery_id uuid,
    sighting_id uuid,
    jpeg bytea NOT NULL,
    flawed boolean NOT NULL,
    model text,
    vector vector,
    CONSTRAINT unknown_faces_pk PRIMARY KEY (gallery_id, sighting_id),
    CONSTRAINT unknown_faces_gallery_id_sighting_id_fk FOREIGN KEY (gallery_id, sighting_id)
        REFERENCES sightings ON DELETE CASCADE
);

CREATE TABLE visits (
    gallery_id uuid,
    id uuid,
    source text NOT NULL,
    person_id bigint,
    at timestamptz NOT NULL,
    until timestamptz NOT NULL,
    view bigint NOT NULL,
    company uuid[] NOT NULL,
    CONSTRAINT visits_pk PRIMARY KEY (gallery_id, id),
    CONSTRAINT visits_gallery_id_fk FOREIGN KEY (gallery_id) REFERENCES galleries ON DELETE CASCADE,
    CONSTRAINT visits_gallery_id_person_id_fk FOREIGN KEY (gallery_id, person_id)
        REFERENCES people ON DELETE CASCADE
);

CREATE TABLE webhooks (
    gallery_id uuid,
    id uuid,
    url text NOT NULL,
    secret text NOT NULL,
    events text[] NOT NULL,
    last_error text,
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT webhooks_pk PRIMARY KEY (gallery_id, id),
    CONSTRAINT webhooks_gallery_id_fk FOREIGN KEY (gallery_id)
        REFERENCES galleries ON DELETE CASCADE
);

CREATE TABLE deliveries (
    gallery_id uuid,
    id uuid,
    webhook_id uuid,
    visit_id uuid NOT NULL,
    type text NOT NULL,
    person_id bigint,
    at timestamptz NOT NULL,
    camera text,
    key text NOT NULL,
    confidence double precision,
    reason text,
    due timestamptz NOT NULL,
    tries bigint NOT NULL DEFAULT 0,
    CONSTRAINT deliveries_pk PRIMARY KEY (gallery_id, id),
    CONSTRAINT deliveries_gallery_id_fk FOREIGN KEY (gallery_id)
        REFERENCES galleries ON DELETE CASCADE,
    CONSTRAINT deliveries_gallery_id_webhook_id_fk FOREIGN KEY (gallery_id, webhook_id)
        REFERENCES webhooks ON DELETE CASCADE,
    CONSTRAINT deliveries_gallery_id_person_id_fk FOREIGN KEY (gallery_id, person_id)
        REFERENCES people ON DELETE CASCADE
);
CREATE INDEX deliveries_webhook_id_due_index ON deliveries (webhook_id, due);
CREATE INDEX deliveries_gallery_id_visit_id_index ON deliveries (gallery_id, visit_id);
CREATE INDEX deliveries_gallery_id_person_id_index ON deliveries (gallery_id, person_id);
CREATE INDEX deliveries_at_index ON deliveries (at);
"""


def upgrade() -> None:
    op.execute(CHANGES)
