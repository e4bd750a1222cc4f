"""Giving faces to another person: some, or all of them in a merge."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from sqlalchemy import func, select, update

from facekeep.database.tables import Deliveries, EventPictures, Faces, Receivers, Sightings, Visits
from facekeep.errors import Advice, ExpiryConflictError, InvalidInputError
from facekeep.gallery import dismissals, faces, locks, people, thresholds
from facekeep.gallery.edits import Edit
from facekeep.gallery.faces import PLAIN, View
from facekeep.gallery.people import Description, Person


def move_faces(edit: Edit, face_ids: Collection[UUID], name: str, view: View = PLAIN) -> None:
    moved = [faces.get(edit.connection, edit.gallery, id, view) for id in face_ids]
    owners = {face.person_id for face in moved}
    [target] = people.ensure(edit, [name]).values()
    _reassign(edit, face_ids, owners, target, confirmed=False)
    for owner in owners:
        enrolled = min(face.created_at for face in moved if face.person_id == owner)
        # Whoever was seen under that name was these faces, unless it had others before them.
        if people.is_bare(edit, owner) and not _any_named_before(edit, owner, enrolled):
            _hand_over_visits(edit, owner, target)
        people.drop_if_blank(edit, owner)
    edit.record("face.moved", [f"{face_id} to {target}" for face_id in face_ids])


def merge(edit: Edit, name: str, into: str, chosen: Description | None = None) -> None:
    """`into` gets the faces, and the display name and metadata fields that it lacks.

    Where their expiries differ, `chosen` must say which holds.
    """
    source, target = (people.get(edit.connection, edit.gallery.id, n) for n in (name, into))
    if source.id == target.id:
        raise InvalidInputError("Both names are the same person, so there is nothing to merge.")
    if source.expires_at != target.expires_at and "expires_at" not in (chosen or {}):
        raise _differing_expiries(source, target)
    _reassign(edit, people.face_ids(edit, source.id), [source.id], target.id)
    dismissals.hand_over(edit, source.id, target.id)
    _hand_over_visits(edit, source.id, target.id)
    description: Description = {
        "display_name": target.display_name or source.display_name,
        "metadata": source.metadata | target.metadata,
    }
    people.describe(edit, target, description | (chosen or {}))
    people.succeed(edit, source, target)
    edit.drop_people([source.id])
    edit.record("person.merged", [f"{source.id} into {target.id}"])


def _differing_expiries(*both: Person) -> ExpiryConflictError:
    dates = {one.name: one.expires_at and one.expires_at.isoformat() for one in both}
    told = ", and ".join(
        f"{name} is to be erased at {date}" if date else f"{name} has no expiry"
        for name, date in dates.items()
    )
    return ExpiryConflictError(
        f"{told}. Nothing was merged.",
        Advice.ONE_EXPIRY,
        expiries=dates,
    )


def _reassign(
    edit: Edit, face_ids: Collection[UUID], owners: Collection[int], target: int, **values: bool
) -> None:
    moved = update(Faces).where(Faces.gallery_id == edit.gallery.id, Faces.id.in_(face_ids))
    with thresholds.resettling(edit, face_ids):
        edit.connection.execute(moved.values(person_id=target, **values))
    edit.touch([*owners, target], len(face_ids))


def _any_named_before(edit: Edit, person_id: int, moment: datetime) -> bool:
    """Whether the service itself gave this person's name to someone before then."""
    own = select(Sightings.id).filter_by(gallery_id=edit.gallery.id, person_id=person_id)
    earlier = own.where(Sightings.confidence.is_not(None), Sightings.at < moment)
    return bool(edit.connection.scalar(earlier.limit(1)))


def _hand_over_visits(edit: Edit, old: int, new: int) -> None:
    """For a person who has turned out to be another."""
    locks.lock_visits(edit.connection, edit.gallery.id)
    for table in (Sightings, Visits, Deliveries, EventPictures):
        own = update(table).filter_by(gallery_id=edit.gallery.id, person_id=old)
        edit.connection.execute(own.values(person_id=new))
    chosen = update(Receivers).filter_by(gallery_id=edit.gallery.id)
    edit.connection.execute(
        chosen.values(person_ids=func.array_replace(Receivers.person_ids, old, new))
    )


def set_reference(edit: Edit, face_id: UUID, reference: str | None) -> None:
    face = update(Faces).filter_by(gallery_id=edit.gallery.id, id=face_id)
    edit.connection.execute(face.values(reference=reference))
    edit.record("face.described", [face_id])
