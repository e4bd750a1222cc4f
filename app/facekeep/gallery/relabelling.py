"""Giving faces to another person: some, or all of them in a merge."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import update

from facekeep.database.tables import Faces
from facekeep.errors import ExpiryConflictError, InvalidInputError
from facekeep.gallery import dismissals, faces, people, sightings, thresholds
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
        if people.is_bare(edit, owner) and not sightings.any_named_before(edit, owner, enrolled):
            sightings.hand_over(edit, owner, target)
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
    sightings.hand_over(edit, source.id, target.id)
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
        f"{told}. Nothing was merged. Give both one expiry first, or choose it with `expires_at`.",
        expiries=dates,
    )


def _reassign(
    edit: Edit, face_ids: Collection[UUID], owners: Collection[int], target: int, **values: bool
) -> None:
    moved = update(Faces).where(Faces.gallery_id == edit.gallery.id, Faces.id.in_(face_ids))
    with thresholds.resettling(edit, face_ids):
        edit.connection.execute(moved.values(person_id=target, **values))
    edit.touch([*owners, target], len(face_ids))
