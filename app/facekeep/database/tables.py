"""The schema. The gallery leads every key, so that tables can be sharded by it."""

from datetime import UTC, datetime
from typing import Annotated, Any
from uuid import UUID

import numpy as np
from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    DateTime,
    Dialect,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Index,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from facekeep.database.vectors import Embedding

Now = Annotated[datetime, mapped_column(server_default=func.now())]
Count = Annotated[int, mapped_column(server_default="0")]
Flag = Annotated[bool, mapped_column(server_default="false")]
InGallery = Annotated[
    UUID, mapped_column(ForeignKey("galleries.id", ondelete="CASCADE"), primary_key=True)
]


class UtcTime(TypeDecorator[datetime]):
    """Postgres answers in its own time zone, and a pooler would drop a session's setting."""

    impl, cache_ok = DateTime(timezone=True), True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pk",
            "fk": "%(table_name)s_%(column_0_N_name)s_fk",
            "uq": "%(table_name)s_%(column_0_N_name)s_unique",
            "ix": "%(table_name)s_%(column_0_N_name)s_index",
            "ck": "%(table_name)s_%(constraint_name)s_check",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        int: BigInteger,
        datetime: UtcTime,
        np.ndarray: Embedding(),
        dict[str, Any]: JSONB,
        list[str]: ARRAY(Text),
        list[int]: ARRAY(BigInteger),
        list[UUID]: ARRAY(Uuid),
    }


def _part_of(table: str, column: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["gallery_id", column], [f"{table}.gallery_id", f"{table}.id"], ondelete="CASCADE"
    )


class Galleries(Base):
    __tablename__ = "galleries"
    __table_args__ = (
        CheckConstraint("stranger_rate > 0 AND stranger_rate < 1", "rate"),
        CheckConstraint("keep_sightings_days > 0 OR NOT keep_unknown_faces", "unknown_faces"),
    )

    id: Mapped[UUID] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    stranger_rate: Mapped[float]
    backend: Mapped[str | None]  # its default; null until it is chosen or a face is enrolled
    model: Mapped[str | None]  # that backend's, if it makes embeddings and there are faces
    share_metadata: Mapped[Flag]  # with identify-only keys
    keep_sightings_days: Mapped[Count]  # 0 keeps no log
    keep_unknown_faces: Mapped[Flag]
    event_pictures: Mapped[Flag]
    require_liveness: Mapped[Flag]
    time_zone: Mapped[str] = mapped_column(server_default="UTC")
    has_receivers: Mapped[Flag]  # so that a request need not look
    provisional: Mapped[Flag]  # it only holds an import so far, and is not listed
    people: Mapped[Count]
    faces: Mapped[Count]  # known strangers' too
    strangers: Mapped[Count]
    revision: Mapped[Count]  # grows by the number of faces that each change touches
    erased_revision: Mapped[Count]  # the last one that removed a person
    created_at: Mapped[Now]


class People(Base):
    """A row without a name is a known stranger, and has one face."""

    __tablename__ = "people"
    __table_args__ = (
        CheckConstraint("(name IS NULL) = (name_key IS NULL)", "name"),
        UniqueConstraint("gallery_id", "name_key"),
        Index(None, "gallery_id", "revision"),
        Index(None, "gallery_id", "sort_key", "id"),
        Index(
            "people_expiring_index", "expires_at", postgresql_where=text("expires_at IS NOT NULL")
        ),
    )

    gallery_id: Mapped[InGallery]
    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(nullable=True)
    name_key: Mapped[str] = mapped_column(Text(collation="C"), nullable=True)
    display_name: Mapped[str | None]
    sort_key: Mapped[str] = mapped_column(Text(collation="C"), server_default="")
    former_keys: Mapped[list[str]] = mapped_column(server_default="{}")  # imports follow them here
    expires_at: Mapped[datetime | None]
    active: Mapped[bool] = mapped_column(server_default="true")
    details: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    faces: Mapped[Count]
    revision: Mapped[Count]  # the gallery's, when this person's faces last changed
    created_at: Mapped[Now]


class Faces(Base):
    __tablename__ = "faces"
    __table_args__ = (
        _part_of("people", "person_id"),
        UniqueConstraint("gallery_id", "person_id", "id"),
        Index(None, "gallery_id", "created_at", "id"),
        Index(
            "faces_reference_index",
            "gallery_id",
            "reference",
            postgresql_where=text("reference IS NOT NULL"),
        ),
    )

    gallery_id: Mapped[InGallery]
    id: Mapped[UUID] = mapped_column(primary_key=True)
    person_id: Mapped[int]
    digest: Mapped[bytes]  # tells a photo sent again
    box: Mapped[dict[str, Any] | None] = mapped_column(JSONB(none_as_null=True))
    flaws: Mapped[list[str]]
    confirmed: Mapped[Flag]  # as its person's, in review
    reference: Mapped[str | None]  # the caller's own, for the photo
    created_at: Mapped[Now]


class DistinctPairs(Base):
    """People who look alike, and whom an operator has declared to be two."""

    __tablename__ = "distinct_pairs"
    __table_args__ = (
        _part_of("people", "person_id"),
        _part_of("people", "other_id"),
        CheckConstraint("person_id < other_id", "order"),
    )

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(primary_key=True)
    other_id: Mapped[int] = mapped_column(primary_key=True)


class Crops(Base):
    """The only picture of a face. Every model's embedding can be made again from it."""

    __tablename__ = "crops"
    __table_args__ = (_part_of("faces", "face_id"),)

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    face_id: Mapped[UUID] = mapped_column(primary_key=True)
    jpeg: Mapped[bytes]
    landmarks: Mapped[list[list[float]] | None] = mapped_column(JSONB(none_as_null=True))


class Warps(Base):
    """The rsc backend's mesh-warped faces. Each can be made again from its crop."""

    __tablename__ = "warps"
    __table_args__ = (_part_of("faces", "face_id"),)

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    face_id: Mapped[UUID] = mapped_column(primary_key=True)
    pixels: Mapped[bytes]


class Spaces(Base):
    """A model that a gallery has been asked for, and so keeps up to date."""

    __tablename__ = "spaces"
    __table_args__ = (
        Index(
            None, "gallery_id", "model", unique=True, postgresql_where=text("retired_at IS NULL")
        ),
    )

    gallery_id: Mapped[InGallery]
    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    backend: Mapped[str]
    model: Mapped[str]
    complete: Mapped[bool]  # it holds every face that has a crop, and every h is settled
    retired_at: Mapped[datetime | None]  # from then on, its rows only wait to be deleted


class Embeddings(Base):
    __tablename__ = "embeddings"
    __table_args__ = (
        _part_of("spaces", "space_id"),
        ForeignKeyConstraint(
            ["gallery_id", "person_id", "face_id"],
            ["faces.gallery_id", "faces.person_id", "faces.id"],
            ondelete="CASCADE",
            onupdate="CASCADE",
        ),
        ForeignKeyConstraint(
            ["gallery_id", "rival_id"],
            ["faces.gallery_id", "faces.id"],
            deferrable=True,
            initially="DEFERRED",
        ),
        CheckConstraint("(threshold IS NULL) = (rival_id IS NULL)", "rival"),
        Index(None, "gallery_id", "space_id", "person_id"),
        Index(None, "gallery_id", "rival_id"),
        Index(
            "embeddings_unsettled_index",
            "gallery_id",
            "space_id",
            postgresql_where=text("NOT settled"),
        ),
    )

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    face_id: Mapped[UUID] = mapped_column(primary_key=True)
    space_id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int]  # the face's, so that a scan needs no join
    settled: Mapped[bool]  # whether h has been computed
    threshold: Mapped[float | None]  # the paper's h
    rival_id: Mapped[UUID | None]  # the face that sets it
    vector: Mapped[np.ndarray]


class Templates(Base):
    __tablename__ = "templates"
    __table_args__ = (_part_of("spaces", "space_id"), _part_of("people", "person_id"))

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(primary_key=True)
    space_id: Mapped[int] = mapped_column(primary_key=True)
    faces: Mapped[int]
    mean: Mapped[np.ndarray]


class Calibrations(Base):
    __tablename__ = "calibrations"
    __table_args__ = (_part_of("spaces", "space_id"),)

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    space_id: Mapped[int] = mapped_column(primary_key=True)
    revision: Mapped[int]
    method: Mapped[str]  # a digest of the prior that it corrects
    curves: Mapped[dict[str, Any]]


class Jobs(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        CheckConstraint("state IN ('receiving', 'running', 'done', 'failed')", "state"),
    )

    gallery_id: Mapped[InGallery]
    id: Mapped[UUID] = mapped_column(primary_key=True)
    kind: Mapped[str]
    state: Mapped[str]
    options: Mapped[dict[str, Any]]
    actor: Mapped[str]
    total: Mapped[Count]
    counts: Mapped[dict[str, Any]] = mapped_column(server_default="{}")  # items, by outcome
    error: Mapped[str | None]
    leased_until: Mapped[Now]
    updated_at: Mapped[Now]
    created_at: Mapped[Now]


class JobFiles(Base):
    """A file that waits to be enrolled, or the reason that it was not."""

    __tablename__ = "job_files"
    __table_args__ = (
        _part_of("jobs", "job_id"),
        CheckConstraint("(photo IS NULL) <> (code IS NULL)", "outcome"),
        Index(None, "gallery_id", "name_key"),
    )

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    job_id: Mapped[UUID] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    path: Mapped[str]
    name: Mapped[str]
    name_key: Mapped[str]
    photo: Mapped[bytes | None]
    code: Mapped[str | None]
    reason: Mapped[str | None]  # never holds a name
    look_alike_key: Mapped[str | None]
    tries: Mapped[Count]  # that are under way, or that ended in a crash
    enrolled: Mapped[Flag]  # so that its reason is only a warning
    details: Mapped[dict[str, Any]] = mapped_column(
        server_default="{}"
    )  # of a waiting one's person


class Sightings(Base):
    """One visit, in the log. Its id is the visit's."""

    __tablename__ = "sightings"
    __table_args__ = (
        _part_of("people", "person_id"),
        Index(None, "gallery_id", "at", "id"),
        Index(None, "gallery_id", "person_id", "at", "id"),
        Index(None, "gallery_id", "person_id", "until"),
        Index(None, "gallery_id", "camera", "at", "id"),
        Index(
            "sightings_unknown_index",
            "gallery_id",
            "at",
            "id",
            postgresql_where=text("person_id IS NULL"),
        ),
    )

    gallery_id: Mapped[InGallery]
    id: Mapped[UUID] = mapped_column(primary_key=True)
    person_id: Mapped[int | None]
    at: Mapped[datetime]
    until: Mapped[datetime]
    camera: Mapped[str | None]
    key: Mapped[str]  # its id
    confidence: Mapped[float | None]  # null once an operator has said who it was
    reason: Mapped[str | None]  # why nobody was named; or `manual`, for a check-in by hand
    unclear: Mapped[bool] = mapped_column(server_default=text("false"))


class UnknownFaces(Base):
    __tablename__ = "unknown_faces"
    __table_args__ = (_part_of("sightings", "sighting_id"),)

    gallery_id: Mapped[UUID] = mapped_column(primary_key=True)
    sighting_id: Mapped[UUID] = mapped_column(primary_key=True)
    jpeg: Mapped[bytes]
    flawed: Mapped[bool]
    model: Mapped[str | None]
    vector: Mapped[np.ndarray] = mapped_column(nullable=True)


class Visits(Base):
    """Who is before a camera now, so that replicas tell of each visit once."""

    __tablename__ = "visits"
    __table_args__ = (_part_of("people", "person_id"),)

    gallery_id: Mapped[InGallery]
    id: Mapped[UUID] = mapped_column(primary_key=True)
    source: Mapped[str]  # the camera, or else the key
    person_id: Mapped[int | None]
    at: Mapped[datetime]
    until: Mapped[datetime]
    camera: Mapped[str | None]
    key: Mapped[str]
    outcome: Mapped[str]
    reason: Mapped[str | None]
    confidence: Mapped[float | None]
    due: Mapped[datetime | None]  # when the outcome is to be told
    told: Mapped[str | None]  # the outcome that was told last
    events: Mapped[int]
    # An operator has corrected or forgotten its sighting, so nothing more is said of it.
    settled: Mapped[bool] = mapped_column(server_default=text("false"))
    trace: Mapped[dict[str, Any] | None]  # where the face was last, but never what it looked like


class Cameras(Base):
    __tablename__ = "cameras"
    __table_args__ = (UniqueConstraint("gallery_id", "name_key"),)

    gallery_id: Mapped[InGallery]
    id: Mapped[UUID] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(Text(collation="C"))
    source: Mapped[str]  # with its password
    enabled: Mapped[bool]
    options: Mapped[dict[str, Any]]
    lease: Mapped[UUID | None]  # known to the replica that runs it
    leased_until: Mapped[Now]
    health: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    last_frame_at: Mapped[datetime | None]
    told_offline: Mapped[Flag]
    events: Mapped[Count]
    created_at: Mapped[Now]


class Receivers(Base):
    """A webhook or a notifier."""

    __tablename__ = "receivers"
    __table_args__ = (CheckConstraint("kind IN ('webhook', 'notifier')", "kind"),)

    gallery_id: Mapped[InGallery]
    id: Mapped[UUID] = mapped_column(primary_key=True)
    kind: Mapped[str]
    url: Mapped[str]
    secret: Mapped[str | None]  # a webhook's
    label: Mapped[str | None]
    events: Mapped[list[str]]
    cameras: Mapped[list[str] | None]  # null for all
    person_ids: Mapped[list[int] | None]  # likewise
    quiet_minutes: Mapped[Count]
    enabled: Mapped[bool] = mapped_column(server_default="true")
    paused_until: Mapped[datetime | None]  # at its own request
    last_error: Mapped[str | None]  # null after a success
    created_at: Mapped[Now]


class EventPictures(Base):
    __tablename__ = "event_pictures"
    __table_args__ = (
        _part_of("people", "person_id"),
        Index(None, "gallery_id", "person_id"),
        Index(None, "token"),
        Index(None, "at"),
    )

    gallery_id: Mapped[InGallery]
    visit_id: Mapped[UUID] = mapped_column(primary_key=True)
    token: Mapped[str]  # in its link
    person_id: Mapped[int | None]
    at: Mapped[Now]
    merit: Mapped[float]  # a better view takes its place
    jpeg: Mapped[bytes]
    # Of a face without a name, so that the picture goes when its person is erased.
    model: Mapped[str | None]
    vector: Mapped[np.ndarray] = mapped_column(nullable=True)


class Deliveries(Base):
    """An event for one receiver. It holds no name, and goes with its person."""

    __tablename__ = "deliveries"
    __table_args__ = (
        _part_of("receivers", "receiver_id"),
        _part_of("people", "person_id"),
        Index(None, "receiver_id", "due"),
        Index(None, "gallery_id", "visit_id"),
        Index(None, "gallery_id", "person_id"),
        Index(None, "at"),
    )

    gallery_id: Mapped[InGallery]
    id: Mapped[UUID] = mapped_column(primary_key=True)
    receiver_id: Mapped[UUID | None]  # null for MQTT
    visit_id: Mapped[UUID]  # or the camera's, in an event about a camera
    type: Mapped[str]
    person_id: Mapped[int | None]
    at: Mapped[datetime]
    camera: Mapped[str | None]
    key: Mapped[str]
    confidence: Mapped[float | None]
    reason: Mapped[str | None]
    detail: Mapped[str | None]  # why a camera is offline, in words
    corrects: Mapped[str | None]  # the outcome that was told before
    number: Mapped[Count]  # among the events of its visit, which go out in order
    due: Mapped[datetime | None]  # null once it has been taken, or given up on
    tries: Mapped[Count]
    error: Mapped[str | None]  # of its last try


class Keys(Base):
    __tablename__ = "keys"
    __table_args__ = (CheckConstraint("role IN ('identify', 'manage', 'admin')", "role"),)

    id: Mapped[UUID] = mapped_column(primary_key=True)
    digest: Mapped[bytes] = mapped_column(unique=True)
    label: Mapped[str]
    role: Mapped[str]
    galleries: Mapped[list[str]]
    require_liveness: Mapped[Flag]
    created_at: Mapped[Now]


class Events(Base):
    """The audit trail. It holds ids alone, and so outlives what they point to."""

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    at: Mapped[Now]
    actor: Mapped[str]
    action: Mapped[str]
    gallery_id: Mapped[UUID | None]
    subject: Mapped[str]


class PurgeRequests(Base):
    """Rows of this kind have been deleted, and may still lie in the database's files."""

    __tablename__ = "purge_requests"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    kind: Mapped[str]
    at: Mapped[Now]
