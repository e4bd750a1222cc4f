"""Stores a request's visits, their sightings and their events, all in one transaction."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection

from facekeep.database.engine import Database
from facekeep.database.notifications import notify
from facekeep.errors import BusyError, DatabaseTimeoutError
from facekeep.events import outbox, pictures, reports, sightings, unknown_faces, visits
from facekeep.events.mqtt import Broker
from facekeep.events.outbox import Event
from facekeep.events.pictures import PendingPicture
from facekeep.events.reports import Report
from facekeep.events.sightings import Entry
from facekeep.events.unknown_faces import UnknownFace
from facekeep.events.visits import OpenVisit, VisitSettings
from facekeep.gallery import locks
from facekeep.gallery.galleries import Gallery
from facekeep.matching.decision import Outcome, Reason
from facekeep.settings import Settings
from facekeep.video.visits import Visit, Visits


@dataclass(frozen=True)
class PendingCrop:
    """A track's face, which is cut out only if it is to be kept."""

    flawed: bool
    cut: Callable[[], UnknownFace]


@dataclass(frozen=True)
class Arrivals:
    """The decided tracks of one request."""

    place: Callable[[Visits], Mapping[int, Visit]]  # adds them, and gives each one's visit
    people: Collection[int]  # whom they name
    crops: Mapping[int, PendingCrop]  # by track
    pictures: Mapping[int, PendingPicture]  # likewise
    earlier: Sequence[Visit] = ()  # that a stream's caller has held


class Recorder:
    def __init__(self, settings: Settings, database: Database) -> None:
        url = settings.mqtt_url
        self.broker = Broker(url.get_secret_value(), settings) if url else None
        self.gap = timedelta(seconds=settings.visit_gap_seconds)
        self._database = database
        # With their embeddings, and the model that made those. They are never stored.
        self._seen: dict[UUID, tuple[str | None, Visit]] = {}

    @contextmanager
    def connected(self) -> Iterator[None]:
        """To the MQTT broker, if there is one."""
        with ExitStack() as stack:
            if self.broker:
                self.broker.start()
                stack.callback(self.broker.stop)
            yield

    def watches(self, gallery: Gallery) -> bool:
        return gallery.exists and self._is_wanted(gallery)

    def announce(self, gallery: Gallery, camera: str | None) -> None:
        if self.broker and camera:
            self.broker.announce(gallery.name, camera)

    def record(self, report: Report, arrivals: Arrivals) -> bool:
        """False, with nothing placed, if the gallery no longer wants its visits."""
        gallery_id = report.gallery.id
        with self._database.transaction() as connection:
            locks.lock_visits(connection, gallery_id)
            settings = visits.pin_gallery(connection, gallery_id)
            if not (settings and self._is_wanted(settings)):
                return False
            rows = self._under_way(connection, report, arrivals.people)
            own = self._visits(rows.values(), report, arrivals)
            placed = arrivals.place(own)
            changed = dict.fromkeys([*placed.values(), *own.merged.values(), *own.emit(report.now)])
            if own.merged:
                self._drop(connection, gallery_id, list(own.merged))
            after = [reports.row_of(v, rows.get(v.id), report, self.gap) for v in changed]
            self._save(connection, gallery_id, settings, rows, after)
            if settings.event_pictures and (settings.has_receivers or self.broker):
                pictures.keep(connection, gallery_id, _views(after, placed, arrivals))
            wanted = self._faces_wanted(connection, gallery_id, settings, after, placed, arrivals)
        self._seen.update((visit.id, (report.model, visit)) for visit in placed.values())
        self._keep_faces(gallery_id, wanted)
        return True

    def forget(self) -> None:
        """The embeddings of visits that are over, or whose person or gallery has been erased."""
        if held := set(self._seen):
            with self._database.connect() as connection:
                for id in held - visits.ids(connection):
                    del self._seen[id]

    def emit_due_events(self) -> None:
        """Of visits whose hold has run out between two requests. A busy gallery is passed over."""
        now = datetime.now(UTC)
        with self._database.connect() as connection:
            due = visits.galleries_due(connection, now)
        for gallery_id in due:
            with suppress(DatabaseTimeoutError), self._database.transaction() as connection:
                free = locks.try_lock_visits(connection, gallery_id)
                if free and (settings := visits.pin_gallery(connection, gallery_id)):
                    rows = {row.id: row for row in visits.due(connection, gallery_id, now)}
                    told = [
                        replace(row, due=None, told=row.outcome, events=row.events + 1)
                        for row in rows.values()
                    ]
                    self._save(connection, gallery_id, settings, rows, told)

    def _visits(self, rows: Iterable[OpenVisit], report: Report, arrivals: Arrivals) -> Visits:
        earlier, under_way = {visit.id: visit for visit in arrivals.earlier}, []
        for row in rows:
            model, here = self._seen.get(row.id, (None, None))
            seen = earlier.get(row.id) or (here if model == report.model else None)
            under_way.append(reports.visit_of(row, report, seen))
        gap = self.gap.total_seconds() if report.stream else math.inf  # a clip counts as now
        return Visits(under_way, report.limits, gap)

    def _is_wanted(self, by: Gallery | VisitSettings) -> bool:
        return bool(by.keep_sightings_days or by.has_receivers or self.broker)

    def _under_way(
        self, connection: Connection, report: Report, named: Collection[int]
    ) -> dict[UUID, OpenVisit]:
        gallery_id = report.gallery.id
        rows = visits.under_way(connection, gallery_id, report.source, report.at - self.gap)
        people = {row.person_id for row in rows if row.person_id is not None}.union(named)
        present = {None, *visits.pin_people(connection, gallery_id, people)}
        if not present.issuperset(named):
            raise BusyError("The gallery has just changed. Try again.")
        return {row.id: row for row in rows if row.person_id in present}

    def _drop(self, connection: Connection, gallery_id: UUID, ids: Collection[UUID]) -> None:
        unknown_faces.erase(connection, gallery_id, ids)
        sightings.remove(connection, gallery_id, ids)
        visits.end(connection, gallery_id, ids)

    def _save(
        self,
        connection: Connection,
        gallery_id: UUID,
        settings: VisitSettings,
        before: Mapping[UUID, OpenVisit],
        after: Sequence[OpenVisit],
    ) -> None:
        visits.save(connection, gallery_id, after)
        if settings.keep_sightings_days:
            _log(connection, gallery_id, before, after)
        events = []
        for row in after:
            earlier = before.get(row.id)
            if row.events > (earlier.events if earlier else 0):
                corrects = Outcome(earlier.told) if earlier and earlier.told else None
                events.append(Event(_entry(row), row.events, corrects))
        if settings.has_receivers or self.broker:
            outbox.post(connection, gallery_id, events, mqtt=self.broker is not None)
        if events or any(row.id not in before or _is_sooner(row, before[row.id]) for row in after):
            notify(connection)

    def _faces_wanted(
        self,
        connection: Connection,
        gallery_id: UUID,
        settings: VisitSettings,
        rows: Sequence[OpenVisit],
        placed: Mapping[int, Visit],
        arrivals: Arrivals,
    ) -> dict[UUID, PendingCrop]:
        """A visit's face gives way only to a good one, and only if it is flawed."""
        open_ids = {row.id for row in rows if _awaits_a_name(row) and not row.settled}
        faces = sorted(arrivals.crops.items(), key=lambda pair: not pair[1].flawed)
        best = {placed[id].id: face for id, face in faces if id in placed}
        best = {id: face for id, face in best.items() if id in open_ids}
        if not (settings.keep_unknown_faces and best):
            return {}
        flawed = unknown_faces.flawed(connection, gallery_id, list(best))
        return {id: new for id, new in best.items() if id not in flawed or flawed[id] > new.flawed}

    def _keep_faces(self, gallery_id: UUID, wanted: Mapping[UUID, PendingCrop]) -> None:
        """Apart from the rest, so that nobody waits while they are cut out."""
        if not (faces := {id: crop.cut() for id, crop in wanted.items()}):
            return
        with self._database.transaction() as connection:
            locks.lock_visits(connection, gallery_id)
            settings = visits.pin_gallery(connection, gallery_id)
            if settings and settings.keep_unknown_faces:
                unknown_faces.keep(connection, gallery_id, faces)


def _log(
    connection: Connection,
    gallery_id: UUID,
    before: Mapping[UUID, OpenVisit],
    after: Sequence[OpenVisit],
) -> None:
    sightings.add(connection, gallery_id, [_entry(row) for row in after if row.id not in before])
    old = [row for row in after if row.id in before]
    sightings.extend(connection, gallery_id, [_entry(row) for row in old if row.settled])
    sightings.revise(connection, gallery_id, [_entry(row) for row in old if not row.settled])
    found = [row.id for row in old if _awaits_a_name(before[row.id]) and not _awaits_a_name(row)]
    unknown_faces.erase(connection, gallery_id, found)


def _views(
    rows: Sequence[OpenVisit], placed: Mapping[int, Visit], arrivals: Arrivals
) -> Iterator[tuple[UUID, PendingPicture]]:
    """By visit. A name is shown only with a face that has earned it."""
    people = {row.id: row.person_id for row in rows if not row.settled}
    for track, view in arrivals.pictures.items():
        if track in placed and people.get(placed[track].id, -1) == view.person_id:
            yield placed[track].id, view


def _is_sooner(row: OpenVisit, before: OpenVisit) -> bool:
    return row.due is not None and (before.due is None or row.due < before.due)


def _awaits_a_name(row: OpenVisit) -> bool:
    return row.person_id is None and row.reason not in (Reason.KNOWN_STRANGER, Reason.NOT_LIVE)


def _entry(row: OpenVisit) -> Entry:
    said = (row.confidence, row.reason, row.outcome == Outcome.UNCLEAR)
    return Entry(row.id, row.person_id, row.at, row.until, row.camera, row.key, *said)
