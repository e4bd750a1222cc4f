"""Giving faces to another person: some, or all of them in a merge."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import update

from facekeep.database.tables import Faces
from facekeep.errors import InvalidInputError
from facekeep.gallery import dismissals, faces, people, sightings, thresholds
from facekeep.gallery.edits import Edit
from facekeep.gallery.faces import PLAIN, View


def move_faces(edit: Edit, face_ids: Collection[UUID], name: str, view: View = PLAIN) -> None:
    owners = {faces.get(edit.connection, edit.gallery, id, view).person_id for id in face_ids}
    [target] = people.ensure(edit, [name]).values()
    _reassign(edit, face_ids, owners, target, confirmed=False)
    for owner in owners:
        if people.is_blank(edit, owner):  # whoever was seen under that name was this face
            sightings.hand_over(edit, owner, target)
        people.drop_if_blank(edit, owner)
    edit.record("face.moved", [f"{face_id} to {target}" for face_id in face_ids])


def merge(edit: Edit, name: str, into: str) -> None:
    """`into` gets the faces, and the display name and metadata fields that it lacks."""
    source, target = (people.get(edit.connection, edit.gallery.id, n) for n in (name, into))
    if source.id == target.id:
        raise InvalidInputError("Both names are the same person, so there is nothing to merge.")
    _reassign(edit, people.face_ids(edit, source.id), [source.id], target.id)
    dismissals.hand_over(edit, source.id, target.id)
    sightings.hand_over(edit, source.id, target.id)
    shown, metadata = target.display_name or source.display_name, source.metadata | target.metadata
    people.describe(edit, target, {"display_name": shown, "metadata": metadata})
    people.succeed(edit, source, target)
    edit.drop_people([source.id])
    edit.record("person.merged", [f"{source.id} into {target.id}"])


def _reassign(
    edit: Edit, face_ids: Collection[UUID], owners: Collection[int], target: int, **values: bool
) -> None:
    moved = update(Faces).where(Faces.gallery_id == edit.gallery.id, Faces.id.in_(face_ids))
    with thresholds.resettling(edit, face_ids):
        edit.connection.execute(moved.values(person_id=target, **values))
    edit.touch([*owners, target], len(face_ids))
