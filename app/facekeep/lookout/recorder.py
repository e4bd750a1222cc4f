"""Turns reports into visits, and those into sightings and notifications."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection

from facekeep.database.engine import Database
from facekeep.gallery import galleries, sightings, unknown_faces, visits
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.sightings import Entry
from facekeep.lookout.reports import Report, Seen
from facekeep.matching.decision import Reason
from facekeep.matching.visits import HOLD, POOR_HOLD, Likeness, View, Visit, Visits
from facekeep.notifications import outbox


@dataclass
class _Change:
    """To one visit, over a batch of reports."""

    report: Report  # the first
    best: Seen
    before: View | None  # None for a new visit


class Recorder:
    def __init__(self, database: Database, gap: timedelta, *, mqtt: bool) -> None:
        self._database, self._gap, self._mqtt = database, gap, mqtt
        self._likenesses: dict[UUID, tuple[Likeness, datetime]] = {}  # by visit; never stored

    def watches(self, gallery: Gallery) -> bool:
        return gallery.exists and bool(
            gallery.keep_sightings_days or gallery.has_webhooks or self._mqtt
        )

    def record(self, reports: list[Report]) -> None:
        """Of one gallery and source. If it fails, it may be given the same ones again."""
        with self._database.transaction() as connection:
            changes = self._record(connection, reports)
        self._likenesses |= {v.id: (v.likeness, v.until) for v in changes if v.likeness}
        self._keep_faces(reports[0].gallery, changes)

    def forget(self) -> None:
        """The embeddings of visits that are over, or whose person or gallery has been erased."""
        oldest = datetime.now(UTC) - self._gap
        self._likenesses = {id: own for id, own in self._likenesses.items() if own[1] >= oldest}
        if self._likenesses:
            with self._database.connect() as connection:
                there = visits.ids(connection)
            self._likenesses = {id: own for id, own in self._likenesses.items() if id in there}

    def _keep_faces(self, gallery: Gallery, changes: dict[Visit, _Change]) -> None:
        faces = {
            visit.id: change.best.face()
            for visit, change in changes.items()
            if visit.person is None
            and change.best.face
            and change.best.verdict.reason is not Reason.KNOWN_STRANGER
            and _is_best_yet(change)
        }
        if not faces:
            return
        with self._database.transaction() as connection:
            visits.lock(connection, gallery.id)
            if galleries.find(connection, gallery.name).keep_unknown_faces:
                unknown_faces.keep(connection, gallery.id, faces)

    def _record(self, connection: Connection, reports: list[Report]) -> dict[Visit, _Change]:
        first = reports[0]
        visits.lock(connection, first.gallery.id)
        earlier = visits.under_way(connection, first.gallery.id, first.source, first.at - self._gap)
        people = {one.glimpse.person or 0 for report in reports for one in report.seen}
        people |= {visit.person or 0 for visit in earlier}
        present = {None, *visits.pin(connection, first.gallery.id, people)}
        gallery = galleries.find(connection, first.gallery.name)  # its settings may have changed
        if gallery.id != first.gallery.id or not self.watches(gallery):
            return {}
        for visit in earlier:
            visit.likeness, _ = self._likenesses.get(visit.id, (None, None))
        views = {visit: visit.view for visit in earlier}
        under_way, changes = Visits(earlier, self._gap), dict[Visit, _Change]()
        for report in reports:
            own = under_way.see([one.glimpse for one in report.seen], report.at)
            for visit, one in zip(own, report.seen, strict=True):
                change = changes.setdefault(visit, _Change(report, one, views.get(visit)))
                change.best = max(change.best, one, key=_worth)
        if withdrawn := [visit.id for visit in under_way.withdrawn]:
            sightings.remove(connection, gallery.id, withdrawn)
            visits.end(connection, gallery.id, withdrawn)
        changes = {
            v: c for v, c in changes.items() if v.person in present and v.id not in withdrawn
        }
        visits.save(connection, gallery.id, first.source, list(changes))
        self._log(connection, gallery, changes)
        self._notify(connection, gallery, changes)
        return changes

    def _log(self, connection: Connection, gallery: Gallery, changes: dict[Visit, _Change]) -> None:
        if not gallery.keep_sightings_days:
            return
        entries = [(_entry(visit, change), change.before) for visit, change in changes.items()]
        sightings.add(connection, gallery.id, [e for e, before in entries if before is None])
        sightings.extend(connection, gallery.id, [e for e, before in entries if before is not None])

    def _notify(
        self, connection: Connection, gallery: Gallery, changes: dict[Visit, _Change]
    ) -> None:
        if not (gallery.has_webhooks or self._mqtt):
            return
        new = [
            (_entry(v, change), _hold(v)) for v, change in changes.items() if change.before is None
        ]
        outbox.post(connection, gallery.id, new, mqtt=self._mqtt)
        for visit, change in changes.items():
            if visit.person is None and change.before is not None and _is_best_yet(change):
                outbox.hasten(connection, gallery.id, _entry(visit, change), _hold(visit))


def _worth(seen: Seen) -> tuple[bool, View, float]:
    sure = seen.verdict.confidence or 0 if seen.verdict.named else 0
    return seen.verdict.named, seen.glimpse.view, sure


def _is_best_yet(change: _Change) -> bool:
    return change.before is None or change.best.glimpse.view > change.before


def _hold(visit: Visit) -> timedelta:
    if visit.person is not None:
        return timedelta(0)
    return HOLD if visit.view is View.CLEAR else POOR_HOLD


def _entry(visit: Visit, change: _Change) -> Entry:
    """A confidence or reason of None leaves a sighting's as it is."""
    report, verdict = change.report, change.best.verdict
    confidence = verdict.confidence if verdict.named else None
    reason = verdict.reason if visit.person is None and _is_best_yet(change) else None
    return Entry(
        visit.id, visit.person, visit.at, visit.until, report.camera, report.key, confidence, reason
    )
