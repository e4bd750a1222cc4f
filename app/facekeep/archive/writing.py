"""Writes an archive from one snapshot of the database."""

import base64
import json
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, select

from facekeep.archive import FORMAT, VERSION
from facekeep.database.engine import Database
from facekeep.database.paging import Query
from facekeep.database.tables import Crops, Events, Faces, Galleries, Keys, People, Warps
from facekeep.database.vectors import packed, unpack

GZIP = 31  # zlib's window bits for that framing
Record = dict[str, Any]


def write(database: Database, only: str | None) -> Iterator[bytes]:
    """One gallery; or all of them, with keys and the audit trail."""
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
    galleries = select(Galleries.id, Galleries.name, Galleries.stranger_rate, Galleries.model)
    for gallery in list(_rows(connection, "gallery", galleries.order_by(Galleries.name))):
        if only in (None, gallery["name"]):
            yield gallery
            yield from _contents(connection, gallery["id"])
    if only is None:
        yield from _rows(connection, "key", select(Keys))
        yield from _rows(connection, "event", select(Events).order_by(Events.id))
    yield {"type": "end"}


def _contents(connection: Connection, gallery_id: UUID) -> Iterator[Record]:
    people = select(People.id, People.name, People.details.label("metadata"), People.created_at)
    yield from _rows(connection, "person", people.where(People.gallery_id == gallery_id))
    faces = select(
        *(Faces.id, Faces.person_id, Faces.threshold, Faces.rival_id, Faces.digest, Faces.box),
        *(Faces.flaws, Faces.created_at, packed(Faces.embedding).label("embedding")),
        *(Crops.jpeg.label("crop"), Warps.pixels.label("warp")),
    )
    faces = faces.outerjoin_from(Faces, Crops).outerjoin_from(Faces, Warps)
    for face in _rows(connection, "face", faces.where(Faces.gallery_id == gallery_id)):
        if face["embedding"]:
            face["embedding"] = unpack([face["embedding"]]).astype("<f4").tobytes()
        yield face


def _rows(connection: Connection, kind: str, query: Query) -> Iterator[Record]:
    for row in connection.execute(query.execution_options(yield_per=256)).mappings():
        yield {"type": kind, **row}
