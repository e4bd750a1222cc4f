"""Writes an archive from one snapshot of the database."""

import zlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any
from uuid import UUID

import msgspec
from sqlalchemy import Connection, DateTime, Text, cast, func, select

from facekeep.archive import FORMAT, VERSION
from facekeep.database.bulk import as_utc_text
from facekeep.database.engine import Database
from facekeep.database.paging import Query
from facekeep.database.tables import (
    Cameras,
    Crops,
    DistinctPairs,
    Embeddings,
    Events,
    Faces,
    Galleries,
    Keys,
    People,
    Receivers,
    Sightings,
    Spaces,
    UnknownFaces,
    Warps,
)
from facekeep.database.vectors import packed, unpack

BATCH, LONG_BATCH = 256, 2048  # records; the second for those that are small and many
GZIP = 31  # zlib's window bits for that framing
Record = dict[str, Any]


def write(database: Database, only: str | None) -> Iterator[bytes]:
    """One gallery; or all of them, with keys, cameras, receivers and the audit trail."""
    compressor, encoder = zlib.compressobj(1, wbits=GZIP), msgspec.json.Encoder()
    with database.transaction("REPEATABLE READ") as connection:
        records = _records(connection, only)
        while batch := list(islice(records, BATCH)):
            if chunk := compressor.compress(encoder.encode_lines(batch)):
                yield chunk
    yield compressor.flush()


def _records(connection: Connection, only: str | None) -> Iterator[Record]:
    yield {
        "type": "header",
        "format": FORMAT,
        "version": VERSION,
        "at": datetime.now(UTC).isoformat(),
    }
    galleries = select(
        Galleries.id,
        Galleries.name,
        Galleries.stranger_rate,
        Galleries.backend,
        Galleries.model,
        Galleries.share_metadata,
        Galleries.keep_sightings_days,
        Galleries.keep_unknown_faces,
        Galleries.event_pictures,
        Galleries.require_liveness,
        Galleries.time_zone,
    ).where(~Galleries.provisional)
    for gallery in list(_rows(connection, "gallery", galleries.order_by(Galleries.name))):
        if only in (None, gallery["name"]):
            kept = select(Spaces.id, Spaces.model, Spaces.backend).order_by(Spaces.id)
            kept = kept.filter_by(gallery_id=gallery["id"], retired_at=None)
            spaces = connection.execute(kept).all()
            yield gallery | {"models": {space.model: space.backend for space in spaces}}
            yield from _contents(connection, gallery["id"], {s.id: s.model for s in spaces})
            yield from _sightings(connection, gallery["id"], gallery["keep_sightings_days"])
            if only is None:
                yield from _connections(connection, gallery["id"])
    if only is None:
        yield from _rows(connection, "key", select(Keys))
        yield from _rows(connection, "event", select(Events).order_by(Events.id))
    yield {"type": "end"}


def _contents(connection: Connection, gallery_id: UUID, models: dict[int, str]) -> Iterator[Record]:
    people = select(
        *(People.id, People.name, People.display_name, People.former_keys),
        *(People.details.label("metadata"), People.expires_at, People.active, People.created_at),
    )
    yield from _rows(connection, "person", people.where(People.gallery_id == gallery_id))
    faces = select(
        *(Faces.id, Faces.person_id, Faces.digest, Faces.box, Faces.flaws, Faces.created_at),
        *(Faces.confirmed, Faces.reference),
        *(Crops.jpeg.label("crop"), Crops.landmarks, Warps.pixels.label("warp")),
    )
    faces = faces.outerjoin_from(Faces, Crops).outerjoin_from(Faces, Warps)
    records = _rows(connection, "face", faces.where(Faces.gallery_id == gallery_id))
    batch: dict[UUID, Record]
    while batch := {face["id"]: face | {"embeddings": {}} for face in islice(records, BATCH)}:
        embeddings = select(
            *(Embeddings.face_id, Embeddings.space_id, packed(Embeddings.vector).label("vector")),
            *(Embeddings.settled, Embeddings.threshold, Embeddings.rival_id),
        ).where(Embeddings.gallery_id == gallery_id, Embeddings.face_id.in_(batch))
        for row in connection.execute(embeddings.where(Embeddings.space_id.in_(models))):
            batch[row.face_id]["embeddings"][models[row.space_id]] = {
                "vector": unpack([row.vector]).astype("<f4").tobytes(),
                **{name: getattr(row, name) for name in ("settled", "threshold", "rival_id")},
            }
        yield from batch.values()
    pairs = select(DistinctPairs.person_id, DistinctPairs.other_id).filter_by(gallery_id=gallery_id)
    yield from _rows(connection, "distinct", pairs)


def _connections(connection: Connection, gallery_id: UUID) -> Iterator[Record]:
    """What the service connects to, with the passwords and tokens."""
    receivers = select(
        *(Receivers.id, Receivers.url, Receivers.secret, Receivers.label, Receivers.events),
        *(Receivers.cameras, Receivers.person_ids, Receivers.quiet_minutes, Receivers.enabled),
        Receivers.created_at,
    )
    for kind in ("webhook", "notifier"):
        yield from _rows(connection, kind, receivers.filter_by(gallery_id=gallery_id, kind=kind))
    cameras = select(Cameras.id, Cameras.name, Cameras.source, Cameras.options, Cameras.created_at)
    yield from _rows(connection, "camera", cameras.filter_by(gallery_id=gallery_id))


def _sightings(connection: Connection, gallery_id: UUID, days: int) -> Iterator[Record]:
    query = select(
        cast(Sightings.id, Text).label("id"),
        *(Sightings.person_id, Sightings.at, Sightings.until, Sightings.camera),
        *(
            Sightings.key,
            Sightings.confidence,
            Sightings.reason,
            Sightings.unclear,
            UnknownFaces.jpeg.label("crop"),
        ),
        *(UnknownFaces.flawed, UnknownFaces.model, packed(UnknownFaces.vector).label("vector")),
    ).outerjoin_from(Sightings, UnknownFaces)
    query = query.where(
        Sightings.gallery_id == gallery_id, Sightings.at > func.now() - timedelta(days)
    )
    # In order of time, which a restore's indexes take soonest.
    for record in _rows(connection, "sighting", query.order_by(Sightings.at), LONG_BATCH):
        if record["vector"]:
            record["vector"] = unpack([record["vector"]]).astype("<f4").tobytes()
        yield record


def _rows(connection: Connection, kind: str, query: Query, batch: int = BATCH) -> Iterator[Record]:
    columns = (
        as_utc_text(one) if isinstance(one.type, DateTime) else one
        for one in query.selected_columns
    )
    result = connection.execute(
        query.with_only_columns(*columns).execution_options(yield_per=batch)
    )
    names = ("type", *result.keys())
    for rows in result.partitions():
        yield from [dict(zip(names, (kind, *row), strict=True)) for row in rows]
