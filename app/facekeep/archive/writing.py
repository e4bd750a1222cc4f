"""Writes an archive from one snapshot of the database."""

import base64
import json
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, func, select

from facekeep.archive import FORMAT, VERSION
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

BATCH = 256
GZIP = 31  # zlib's window bits for that framing
Record = dict[str, Any]


def write(database: Database, only: str | None) -> Iterator[bytes]:
    """One gallery; or all of them, with keys, cameras, receivers and the audit trail."""
    compressor = zlib.compressobj(1, wbits=GZIP)
    with database.transaction("REPEATABLE READ") as connection:
        for record in _records(connection, only):
            line = json.dumps(record, ensure_ascii=False, default=_as_text) + "\n"
            if chunk := compressor.compress(line.encode()):
                yield chunk
    yield compressor.flush()


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _records(connection: Connection, only: str | None) -> Iterator[Record]:
    yield {"type": "header", "format": FORMAT, "version": VERSION, "at": datetime.now(UTC)}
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
        *(Sightings.id, Sightings.person_id, Sightings.at, Sightings.until, Sightings.camera),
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
    for record in _rows(connection, "sighting", query):
        vector = record["vector"]
        yield record | {"vector": vector and unpack([vector]).astype("<f4").tobytes()}


def _rows(connection: Connection, kind: str, query: Query) -> Iterator[Record]:
    for row in connection.execute(query.execution_options(yield_per=BATCH)).mappings():
        yield {"type": kind, **row}
