"""Puts an archive into the database: all of it, or nothing."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby, islice
from typing import IO, Any
from uuid import UUID

from sqlalchemy import Connection, exc, func, select, text, tuple_
from sqlalchemy.dialects.postgresql import insert

from facekeep.access.callers import Caller
from facekeep.archive import reading
from facekeep.archive.reading import (
    DistinctRecord,
    EventRecord,
    FaceRecord,
    GalleryRecord,
    KeyRecord,
    PersonRecord,
)
from facekeep.database.engine import Database
from facekeep.database.tables import Events, Keys, People
from facekeep.errors import ConflictError
from facekeep.gallery import backlog, dismissals, galleries, new_faces, spaces
from facekeep.gallery.edits import Edit, editing_within
from facekeep.gallery.new_faces import NewFace
from facekeep.names import clean_name, name_key, sort_key

BATCH = 256


def restore(database: Database, caller: Caller, file: IO[bytes]) -> list[galleries.Gallery]:
    """Refuses an archive with a gallery that already holds people here."""
    try:
        with database.transaction() as connection:
            with ExitStack() as edits:
                restorer = _Restorer(connection, caller.id, edits)
                for kind, records in groupby(reading.read(file), type):
                    while batch := list(islice(records, BATCH)):
                        restorer.steps[kind](batch)
                for edit in restorer.edits.values():
                    for space in edit.gallery.spaces:
                        backlog.close(edit, space)
            return [galleries.find(connection, e.gallery.name) for e in restorer.edits.values()]
    except (exc.IntegrityError, exc.DataError, exc.ProgrammingError, ValueError) as error:
        raise reading.damaged() from error


class _Restorer:
    def __init__(self, connection: Connection, actor: str, stack: ExitStack) -> None:
        self._connection, self._actor, self._stack = connection, actor, stack
        self._last_event = connection.scalar(select(func.max(Events.id))) or 0
        self.edits: dict[UUID, Edit] = {}  # by the gallery's id in the archive
        self.steps: dict[type, Callable[[list[Any]], None]] = {
            GalleryRecord: self._galleries,
            PersonRecord: self._people,
            FaceRecord: self._faces,
            DistinctRecord: self._distinct_pairs,
            KeyRecord: self._keys,
            EventRecord: self._events,
        }

    @property
    def _edit(self) -> Edit:
        """Of the gallery whose people and faces are being read."""
        if not self.edits:
            raise reading.damaged()
        return next(reversed(self.edits.values()))

    def _galleries(self, records: list[GalleryRecord]) -> None:
        for record in records:
            opened = editing_within(self._connection, record.name, self._actor, create=True)
            edit = self.edits[record.id] = self._stack.enter_context(opened)
            if edit.gallery.people or edit.gallery.strangers:
                raise ConflictError(
                    f"Gallery {record.name} already holds people, so nothing was restored. "
                    "Erase it first, or restore into an empty database."
                )
            edit.update(backend=record.backend, model=record.model)
            # Even a rate that is no longer offered.
            edit.configure(stranger_rate=record.stranger_rate, share_metadata=record.share_metadata)
            for model, backend in record.models.items():
                spaces.keep(edit, backend, model)
            edit.record("gallery.restored", [edit.gallery.id])

    def _people(self, records: list[PersonRecord]) -> None:
        rows = [
            {
                "gallery_id": self._edit.gallery.id,
                "id": record.id,
                "name": None if record.name is None else clean_name(record.name),
                "name_key": None if record.name is None else name_key(record.name),
                "display_name": record.display_name,
                "sort_key": sort_key(record.name or "", record.display_name),
                "former_keys": record.former_keys,
                "expires_at": record.expires_at,
                "details": record.metadata,
                "created_at": record.created_at,
            }
            for record in records
        ]
        self._connection.execute(insert(People), rows)
        strangers = sum(record.name is None for record in records)
        self._edit.count_people(len(rows) - strangers, strangers)
        highest = {"id": max(record.id for record in records)}
        self._connection.execute(
            text("SELECT setval('people_id_seq', greatest(:id, nextval('people_id_seq')))"), highest
        )

    def _faces(self, records: list[FaceRecord]) -> None:
        faces = [
            NewFace(person="", **{k: v for k, v in vars(record).items() if k != "person_id"})
            for record in records
        ]
        if any(reading.WARPS in face.embeddings for face in faces):
            spaces.keep(self._edit, reading.WARPS, reading.WARPS)
        new_faces.store(self._edit, faces, [record.person_id for record in records])

    def _distinct_pairs(self, records: list[DistinctRecord]) -> None:
        dismissals.declare_distinct(self._edit, (record.people for record in records))

    def _keys(self, records: list[KeyRecord]) -> None:
        revocations = select(Events.subject).filter_by(action="key.revoked")
        revoked = set(self._connection.scalars(revocations))
        if rows := [vars(record) for record in records if str(record.id) not in revoked]:
            self._connection.execute(insert(Keys).on_conflict_do_nothing(), rows)

    def _events(self, records: list[EventRecord]) -> None:
        """Leaves out those that this database already has."""
        events: dict[tuple[Any, ...], EventRecord] = {}
        for record in records:
            if record.gallery_id in self.edits:
                record = replace(record, gallery_id=self.edits[record.gallery_id].gallery.id)
            events[record.at, record.action, record.subject] = record
        identity = (Events.at, Events.action, Events.subject)
        earlier = select(*identity).where(Events.id <= self._last_event)
        for known in self._connection.execute(earlier.where(tuple_(*identity).in_(events))):
            events.pop(tuple(known), None)
        if events:
            self._connection.execute(insert(Events), [vars(event) for event in events.values()])
