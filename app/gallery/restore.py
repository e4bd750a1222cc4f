"""Reads an archive into the database: all of it, or nothing."""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from itertools import groupby, islice
from typing import IO, Any
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, exc, func, select, text, tuple_
from sqlalchemy.dialects.postgresql import insert

from app.errors import ConflictError, InvalidInputError
from app.gallery import changes, enrolment, galleries
from app.gallery.archive import FORMAT, VERSION, Record
from app.gallery.database import Database
from app.gallery.edits import Edit, editing_within
from app.gallery.enrolment import NewFace
from app.gallery.names import clean_name, name_key
from app.gallery.tables import Events, Keys, People
from app.matching.arrays import DIMENSIONS

MAX_LINE_BYTES, BATCH = 2**20, 256
WARP_BYTES = 96 * 84
FLAWS = {"too_small", "blurred", "too_dark", "low_contrast", "blocky", "turned_away", "unclear"}
DAMAGED = (
    *(OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError),
    *(RecursionError, exc.IntegrityError, exc.DataError, exc.ProgrammingError),
)


def restore(database: Database, actor: str, file: IO[bytes]) -> list[galleries.Gallery]:
    """Refuses an archive with a gallery that already holds people here."""
    try:
        with database.transaction() as connection:
            with ExitStack() as edits:
                reader = _Restorer(connection, actor, edits)
                for kind, records in groupby(_records(file), lambda record: record["type"]):
                    while batch := list(islice(records, BATCH)):
                        reader.steps[kind](batch)
            return [galleries.find(connection, edit.gallery.name) for edit in reader.edits.values()]
    except DAMAGED as error:
        raise InvalidInputError(
            "The file is not a Facekeep archive, or is damaged or cut short. Nothing was restored."
        ) from error


def _records(file: IO[bytes]) -> Iterator[Record]:
    with gzip.open(file) as lines:
        header = json.loads(lines.readline(MAX_LINE_BYTES))
        if header["format"] != FORMAT:
            raise ValueError("another format")
        if header["version"] > VERSION:
            raise InvalidInputError("A newer Facekeep wrote this archive. Upgrade to restore it.")
        while (record := json.loads(lines.readline(MAX_LINE_BYTES)))["type"] != "end":
            yield record
        if lines.read(1):  # reaching the end also checks gzip's checksum
            raise ValueError("more after the end")


def _bytes(value: str | None) -> bytes | None:
    return None if value is None else base64.b64decode(value, validate=True)


class _Restorer:
    def __init__(self, connection: Connection, actor: str, stack: ExitStack) -> None:
        self._connection, self._actor, self._stack = connection, actor, stack
        self._last_event = connection.scalar(select(func.max(Events.id))) or 0
        self._model: str | None = None
        self._edit: Edit
        self.edits: dict[str, Edit] = {}  # by the gallery's id in the archive
        self.steps = {
            "gallery": self._galleries,
            "person": self._people,
            "face": self._faces,
            "key": self._keys,
            "event": self._events,
        }

    def _galleries(self, records: list[Record]) -> None:
        for record in records:
            opened = editing_within(self._connection, record["name"], self._actor, create=True)
            self._edit = self.edits[record["id"]] = self._stack.enter_context(opened)
            if self._edit.gallery.people:
                raise ConflictError(
                    f"Gallery {record['name']} already holds people, so nothing was restored. "
                    "Erase it first, or restore into an empty database."
                )
            self._model = record["model"]
            changes.set_stranger_rate(self._edit, record["stranger_rate"])
            self._edit.record("gallery.restored", [self._edit.gallery.id])

    def _people(self, records: list[Record]) -> None:
        rows = [
            {
                "gallery_id": self._edit.gallery.id,
                "id": record["id"],
                "name": clean_name(record["name"]),
                "name_key": name_key(record["name"]),
                "details": dict(record["metadata"]),
                "created_at": datetime.fromisoformat(record["created_at"]),
            }
            for record in records
        ]
        self._connection.execute(insert(People), rows)
        self._edit.count_people(len(rows))
        highest = {"id": max(record["id"] for record in records)}
        self._connection.execute(
            text("SELECT setval('people_id_seq', greatest(:id, nextval('people_id_seq')))"), highest
        )

    def _faces(self, records: list[Record]) -> None:
        faces = [self._face(record) for record in records]
        enrolment.store(self._edit, faces, [record["person_id"] for record in records])

    def _face(self, record: Record) -> NewFace:
        raw = _bytes(record["embedding"])
        embedding = None if raw is None else np.frombuffer(raw, "<f4").reshape(DIMENSIONS)
        if embedding is not None and not abs(np.linalg.norm(embedding) - 1) < 1e-3:
            raise ValueError("not an embedding")
        box, warp = record["box"], _bytes(record["warp"])
        if len(warp or bytes(WARP_BYTES)) != WARP_BYTES or not FLAWS.issuperset(record["flaws"]):
            raise ValueError("not a face")
        return NewFace(
            person="",
            digest=base64.b64decode(record["digest"]),
            embedding=embedding,
            model=None if raw is None else self._model,
            box=box and {edge: int(box[edge]) for edge in ("x", "y", "width", "height")},
            flaws=tuple(record["flaws"]),
            crop=_bytes(record["crop"]),
            warp=warp,
            id=UUID(record["id"]),
            created_at=datetime.fromisoformat(record["created_at"]),
            threshold=record["threshold"],
            rival_id=record["rival_id"] and UUID(record["rival_id"]),
        )

    def _keys(self, records: list[Record]) -> None:
        revoked = set(
            self._connection.scalars(select(Events.subject).filter_by(action="key.revoked"))
        )
        for record in (record for record in records if record["id"] not in revoked):
            row = {field: record[field] for field in ("label", "role", "galleries", "created_at")}
            row |= {"id": UUID(record["id"]), "digest": _bytes(record["digest"])}
            self._connection.execute(insert(Keys).on_conflict_do_nothing(), row)

    def _events(self, records: list[Record]) -> None:
        rows: dict[tuple[Any, ...], Record] = {}
        for record in records:
            row = {field: record[field] for field in ("actor", "action", "subject")}
            edit, old_id = self.edits.get(record["gallery_id"]), record["gallery_id"]
            row["gallery_id"] = edit.gallery.id if edit else old_id and UUID(old_id)
            row["at"] = datetime.fromisoformat(record["at"])
            rows[row["at"], row["action"], row["subject"]] = row
        identity = (Events.at, Events.action, Events.subject)
        known = select(*identity).where(Events.id <= self._last_event, tuple_(*identity).in_(rows))
        for event in self._connection.execute(known):
            rows.pop(tuple(event), None)
        if rows:
            self._connection.execute(insert(Events), list(rows.values()))
