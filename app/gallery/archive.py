"""Writes the archive: gzipped JSON Lines, as docs/archive.md describes."""

import base64
import json
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select

from app.errors import NotFoundError
from app.gallery import audit, galleries
from app.gallery.database import Database
from app.gallery.galleries import Gallery
from app.gallery.paging import Query
from app.gallery.tables import Crops, Events, Faces, Keys, People, Warps
from app.gallery.vectors import packed, unpack

FORMAT, VERSION = "facekeep-archive", 1
GZIP = 31  # zlib's window bits for that framing
Record = dict[str, Any]


def export(database: Database, actor: str, only: str | None = None) -> Iterator[bytes]:
    """One gallery; or all of them, with keys and the audit trail. Reads one snapshot."""
    with database.transaction() as connection:
        chosen = [g for g in galleries.every(connection) if only in (None, g.name)]
        if only and not chosen:
            raise NotFoundError("There is no such gallery.")
        for gallery in chosen:
            audit.record(connection, actor, "gallery.exported", gallery.id, [gallery.id])
    return _compressed(database, only)


def _compressed(database: Database, only: str | None) -> Iterator[bytes]:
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
    for gallery in galleries.every(connection):
        if only in (None, gallery.name):
            yield from _gallery(connection, gallery)
    if only is None:
        yield from _rows(connection, "key", select(Keys))
        yield from _rows(connection, "event", select(Events).order_by(Events.id))
    yield {"type": "end"}


def _gallery(connection: Connection, gallery: Gallery) -> Iterator[Record]:
    fields = ("id", "name", "stranger_rate", "model")
    yield {"type": "gallery", **{field: getattr(gallery, field) for field in fields}}
    people = select(People.id, People.name, People.details.label("metadata"), People.created_at)
    yield from _rows(connection, "person", people.where(People.gallery_id == gallery.id))
    faces = select(
        *(Faces.id, Faces.person_id, Faces.threshold, Faces.rival_id, Faces.digest, Faces.box),
        *(Faces.flaws, Faces.created_at, packed(Faces.embedding).label("embedding")),
        *(Crops.jpeg.label("crop"), Warps.pixels.label("warp")),
    )
    faces = faces.outerjoin_from(Faces, Crops).outerjoin_from(Faces, Warps)
    for face in _rows(connection, "face", faces.where(Faces.gallery_id == gallery.id)):
        if face["embedding"]:
            face["embedding"] = unpack([face["embedding"]]).astype("<f4").tobytes()
        yield face


def _rows(connection: Connection, kind: str, query: Query) -> Iterator[Record]:
    for row in connection.execute(query.execution_options(yield_per=256)).mappings():
        yield {"type": kind, **row}
