"""Webhooks become one kind of receiver. Events can have pictures, and stay for a day."""

from alembic import op

revision = "0011"
down_revision = "0010"

CHANGES = """
ALTER TABLE galleries RENAME has_webhooks TO has_receivers;
ALTER TABLE galleries ADD event_pictures boolean NOT NULL DEFAULT false;

ALTER TABLE webhooks RENAME TO receivers;
ALTER TABLE receivers RENAME CONSTRAINT webhooks_pk TO receivers_pk;
ALTER TABLE receivers RENAME CONSTRAINT webhooks_gallery_id_fk TO receivers_gallery_id_fk;
ALTER TABLE receivers
    ALTER secret DROP NOT NULL,
    ADD kind text NOT NULL DEFAULT 'webhook',
    ADD label text,
    ADD cameras text[],
    ADD person_ids bigint[],
    ADD quiet_minutes bigint NOT NULL DEFAULT 0,
    ADD enabled boolean NOT NULL DEFAULT true,
    ADD paused_until timestamptz,
    ADD CONSTRAINT receivers_kind_check CHECK (kind IN ('webhook', 'notifier'));
ALTER TABLE receivers ALTER kind DROP DEFAULT;

ALTER TABLE deliveries RENAME webhook_id TO receiver_id;
ALTER TABLE deliveries RENAME CONSTRAINT deliveries_gallery_id_webhook_id_fk
    TO deliveries_gallery_id_receiver_id_fk;
ALTER INDEX deliveries_webhook_id_due_index RENAME TO deliveries_receiver_id_due_index;
ALTER TABLE deliveries ALTER due DROP NOT NULL, ADD error text;

CREATE TABLE event_pictures (
    gallery_id uuid NOT NULL,
    visit_id uuid NOT NULL,
    token text NOT NULL,
    person_id bigint,
    at timestamptz NOT NULL DEFAULT now(),
    merit double precision NOT NULL,
    jpeg bytea NOT NULL,
    model text,
    vector vector,
    CONSTRAINT event_pictures_pk PRIMARY KEY (gallery_id, visit_id),
    CONSTRAINT event_pictures_gallery_id_fk FOREIGN KEY (gallery_id)
        REFERENCES galleries ON DELETE CASCADE,
    CONSTRAINT event_pictures_gallery_id_person_id_fk FOREIGN KEY (gallery_id, person_id)
        REFERENCES people (gallery_id, id) ON DELETE CASCADE
);
CREATE INDEX event_pictures_gallery_id_person_id_index ON event_pictures (gallery_id, person_id);
CREATE INDEX event_pictures_token_index ON event_pictures (token);
CREATE INDEX event_pictures_at_index ON event_pictures (at);
"""


def upgrade() -> None:
    op.execute(CHANGES)
