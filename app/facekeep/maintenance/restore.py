"""Puts an archive into the database: all of it, or nothing."""

import dataclasses
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import groupby, islice
from typing import IO, Any
from uuid import UUID

from psycopg2.errors import CheckViolation, UniqueViolation
from sqlalchemy import Connection, exc, func, select, text, tuple_
from sqlalchemy.dialects.postgresql import insert

from facekeep.access.callers import Caller
from facekeep.archive import reading
from facekeep.archive.reading import (
    CameraRecord,
    DistinctRecord,
    EventRecord,
    FaceRecord,
    GalleryRecord,
    KeyRecord,
    PersonRecord,
    ReceiverRecord,
    Record,
    SightingRecord,
)
from facekeep.cameras import cameras
from facekeep.database import bulk
from facekeep.database.engine import Database
from facekeep.database.tables import Embeddings, Events, Faces, Keys, People, Sightings
from facekeep.errors import ConflictError, InvalidInputError
from facekeep.events import receivers, sightings, unknown_faces, webhooks
from facekeep.events.unknown_faces import UnknownFace
from facekeep.gallery import (
    backlog,
    dismissals,
    erasure,
    galleries,
    metadata,
    new_faces,
    people,
    spaces,
    thresholds,
)
from facekeep.gallery.edits import Edit, editing_within
from facekeep.gallery.new_faces import NewFace
from facekeep.names import clean_name, name_key, sort_key
from facekeep.recognition.workers import in_turn

BATCH, SIGHTINGS_BATCH = 256, 4096
CHECKED_AT_ONCE_UP_TO = 100_000  # faces; the time grows with their square


def restore(
    database: Database, caller: Caller, file: IO[bytes], *, replace: bool = False
) -> list[galleries.Gallery]:
    """Without `replace`, it refuses an archive with a gallery that already holds people here."""
    with database.transaction(unbounded=True) as connection:
        with ExitStack() as edits:
            restorer = _Restorer(connection, caller.id, edits, replace)
            # On a second thread, so that this one reads on while the database works.
            deque(in_turn(1, restorer.store, _batches(reading.read(file))), maxlen=0)
            restorer.choose_people_again()
            _analyse(connection)
            for edit in restorer.edits.values():
                _settle(edit)
        _analyse(connection)
        return [galleries.find(connection, e.gallery.name) for e in restorer.edits.values()]


def _batches(records: Iterator[Record]) -> Iterator[list[Any]]:
    """Each of one kind."""
    for kind, own in groupby(records, type):
        while batch := list(islice(own, SIGHTINGS_BATCH if kind is SightingRecord else BATCH)):
            yield batch


def _analyse(connection: Connection) -> None:
    connection.execute(text("ANALYZE people, faces, crops, embeddings, templates"))


def _settle(edit: Edit) -> None:
    """Keeps each h that is right. A very large gallery's are all computed anew, by a job."""
    connection, gallery_id = edit.connection, edit.gallery.id
    faces = select(Faces.id).filter_by(gallery_id=gallery_id)
    if connection.scalar(faces.offset(CHECKED_AT_ONCE_UP_TO).limit(1)):
        thresholds.unsettle(connection, gallery_id)
    else:
        for space in edit.gallery.embedding_spaces:
            wrong = thresholds.wrong(connection, space)
            thresholds.unsettle(
                connection, gallery_id, space.owns(Embeddings), Embeddings.face_id.in_(wrong)
            )
            thresholds.settle(connection, space, wrong)
    for space in edit.gallery.spaces:
        backlog.close(edit, space)


class _Restorer:
    def __init__(self, connection: Connection, actor: str, stack: ExitStack, replace: bool) -> None:
        self._replace, self._stored = replace, 0
        self._people_ids: set[int] = set()  # of the gallery that is being read
        self._connection, self._actor, self._stack = connection, actor, stack
        self._last_event = connection.scalar(select(func.max(Events.id))) or 0
        self.edits: dict[UUID, Edit] = {}  # by the gallery's id in the archive
        self._chosen: list[tuple[UUID, UUID, list[str]]] = []  # gallery, receiver and names
        self._steps: dict[type, Callable[[list[Any]], None]] = {
            GalleryRecord: self._galleries,
            PersonRecord: self._people,
            FaceRecord: self._faces,
            DistinctRecord: self._distinct_pairs,
            SightingRecord: self._sightings,
            ReceiverRecord: self._receivers,
            CameraRecord: self._cameras,
            KeyRecord: self._keys,
            EventRecord: self._events,
        }

    def store(self, records: list[Any]) -> None:
        try:
            self._steps[type(records[0])](records)
        except exc.IntegrityError as error:
            if isinstance(error.orig, UniqueViolation | CheckViolation):  # a repeat, or a bad value
                raise reading.damaged() from error
            raise
        except exc.DataError as error:
            raise reading.damaged() from error
        self._stored += 1
        if self._stored.bit_count() == 1:  # at each doubling, so that plans keep up with the tables
            _analyse(self._connection)

    @property
    def _edit(self) -> Edit:
        """Of the gallery whose people and faces are being read."""
        if not self.edits:
            raise reading.damaged()
        return next(reversed(self.edits.values()))

    def _galleries(self, records: list[GalleryRecord]) -> None:
        for record in records:
            if record.name in (edit.gallery.name for edit in self.edits.values()):
                raise reading.damaged()
            own_receivers, own_cameras = [], []
            if self._replace:
                with editing_within(self._connection, record.name, self._actor, False) as old:
                    if old.gallery.exists:
                        own_receivers = receivers.every(self._connection, gallery_id=old.gallery.id)
                        self._note_chosen_people(record.id, own_receivers)
                        own_cameras = cameras.stored(self._connection, old.gallery.id)
                        erasure.erase_gallery(old, keep_keys=True)
            self._people_ids.clear()
            opened = editing_within(self._connection, record.name, self._actor, create=True)
            edit = self.edits[record.id] = self._stack.enter_context(opened)
            if edit.gallery.people or edit.gallery.strangers:
                raise ConflictError(
                    f"Gallery {record.name} already holds people, so nothing was restored. "
                    "To roll it back to the archive, set `replace`."
                )
            edit.update(
                backend=record.backend, model=record.model, event_pictures=record.event_pictures
            )
            edit.update(require_liveness=record.require_liveness, time_zone=record.time_zone)
            # Even a rate that is no longer offered.
            edit.configure(stranger_rate=record.stranger_rate, share_metadata=record.share_metadata)
            sightings.configure(edit, record.keep_sightings_days, record.keep_unknown_faces)
            receivers.put_back(edit, [vars(one) for one in own_receivers])
            cameras.put_back(edit, own_cameras)
            for model, backend in record.models.items():
                spaces.keep(edit, backend, model)
            edit.record("gallery.restored", [edit.gallery.id])

    def _note_chosen_people(self, gallery: UUID, own: list[receivers.Receiver]) -> None:
        for receiver in own:
            if (names := receivers.chosen_people(self._connection, receiver)) is not None:
                self._chosen.append((gallery, receiver.id, names))

    def choose_people_again(self) -> None:
        """For a replaced gallery's receivers. By name, since the ids may now be other people's."""
        for gallery, receiver_id, names in self._chosen:
            edit = self.edits[gallery]
            ids = people.ids_of(self._connection, edit.gallery.id, names)
            receivers.change(edit, receiver_id, {"person_ids": sorted(ids.values())})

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
                "active": record.active,
                "details": metadata.checked(record.metadata),
                "created_at": record.created_at,
            }
            for record in records
        ]
        self._connection.execute(insert(People), rows)
        self._people_ids.update(record.id for record in records)
        strangers = sum(record.name is None for record in records)
        self._edit.count_people(len(rows) - strangers, strangers)
        highest = {"id": max(record.id for record in records)}
        self._connection.execute(
            text("SELECT setval('people_id_seq', greatest(:id, nextval('people_id_seq')))"), highest
        )

    def _faces(self, records: list[FaceRecord]) -> None:
        if missing := {record.person_id for record in records} - self._people_ids:
            raise InvalidInputError(
                f"The archive has faces of person {min(missing)}, but no line for that person. "
                "Nothing was restored."
            )
        faces = [
            NewFace(person="", **{k: v for k, v in vars(record).items() if k != "person_id"})
            for record in records
        ]
        if any(reading.WARPS in face.embeddings for face in faces):
            spaces.keep(self._edit, reading.WARPS, reading.WARPS)
        new_faces.store(self._edit, faces, [record.person_id for record in records])

    def _distinct_pairs(self, records: list[DistinctRecord]) -> None:
        pairs = (record.people for record in records if record.people <= self._people_ids)
        dismissals.declare_distinct(self._edit, pairs)

    def _sightings(self, records: list[SightingRecord]) -> None:
        """Those of a person whose line has been taken out go with them."""
        gallery = self._edit.gallery
        kept = [
            record
            for record in records
            if gallery.keep_sightings_days
            and (record.entry["person_id"] is None or record.entry["person_id"] in self._people_ids)
        ]
        entries = [record.entry for record in kept]
        bulk.insert_rows(self._connection, Sightings, entries, gallery_id=gallery.id)
        faces = {one.entry["id"]: UnknownFace(**one.face) for one in kept if one.face}
        if faces and gallery.keep_unknown_faces:
            unknown_faces.keep(self._connection, gallery.id, faces)

    def _receivers(self, records: list[ReceiverRecord]) -> None:
        for webhook in (record for record in records if record.kind == receivers.Kind.WEBHOOK):
            webhooks.checked_url(webhook.url)
        receivers.put_back(self._edit, [vars(record) for record in records])

    def _cameras(self, records: list[CameraRecord]) -> None:
        """Switched off, since the service that wrote the archive may still be running them."""
        for record in records:
            cameras.restore(self._edit, record)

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
                record = dataclasses.replace(
                    record, gallery_id=self.edits[record.gallery_id].gallery.id
                )
            events[record.at, record.action, record.subject] = record
        identity = (Events.at, Events.action, Events.subject)
        earlier = select(*identity).where(Events.id <= self._last_event)
        for known in self._connection.execute(earlier.where(tuple_(*identity).in_(events))):
            events.pop(tuple(known), None)
        if events:
            self._connection.execute(insert(Events), [vars(event) for event in events.values()])
