"""Deleting, moving and merging: the changes that can lower an h."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import delete, select, update

from app.errors import InvalidInputError, NotFoundError
from app.gallery import faces, keys, people, thresholds
from app.gallery.edits import Edit
from app.gallery.galleries import HIGHEST_STRANGER_RATE, LOWEST_STRANGER_RATE
from app.gallery.names import name_key, storable
from app.gallery.tables import Faces, Galleries, Jobs, People


def delete_face(edit: Edit, face_id: UUID, *, keep_person: bool = False) -> faces.Face:
    face = faces.get(edit.connection, edit.gallery.id, face_id)
    _delete(edit, face.person_id, [face_id])
    edit.record("face.erased", [face_id])
    if not keep_person:
        _drop_if_blank(edit, face.person_id)
    return face


def erase_person(edit: Edit, name: str) -> int:
    """Gives the number of faces. Also erases someone known only from an import's files."""
    if person := people.find(edit.connection, edit.gallery.id, name):
        _delete(edit, person.id, _face_ids(edit, person.id))
        edit.drop_people([person.id])
        edit.record("person.erased", [person.id])
        return person.faces
    if not (storable(name) and edit.forget_names([name_key(name)])):
        raise NotFoundError("Nobody of that name is in this gallery. GET /people lists them.")
    return 0


def erase_everyone(edit: Edit) -> int:
    """Gives the number of people. The gallery and its setting stay."""
    everyone = edit.connection.scalars(
        select(People.id).filter_by(gallery_id=edit.gallery.id)
    ).all()
    edit.connection.execute(delete(Jobs).where(Jobs.gallery_id == edit.gallery.id))
    edit.drop_people(everyone)
    edit.touch([], edit.gallery.faces, net_faces=-edit.gallery.faces)
    edit.record("person.erased", everyone)
    return len(everyone)


def set_stranger_rate(edit: Edit, rate: float) -> None:
    if not LOWEST_STRANGER_RATE <= rate <= HIGHEST_STRANGER_RATE:
        raise InvalidInputError(
            f"The stranger rate is a share from {LOWEST_STRANGER_RATE} to {HIGHEST_STRANGER_RATE}; "
            "0.01 means 1%."
        )
    edit.update(stranger_rate=rate)
    edit.record("gallery.configured", [edit.gallery.id])


def erase_gallery(edit: Edit) -> None:
    if not edit.gallery.exists:
        raise NotFoundError("There is no such gallery. GET /galleries lists them.")
    edit.connection.execute(delete(Galleries).where(Galleries.id == edit.gallery.id))
    keys.withdraw(edit.connection, edit.actor, edit.gallery.name)
    edit.record("gallery.erased", [edit.gallery.id])


def move_face(edit: Edit, face_id: UUID, name: str) -> None:
    face = faces.get(edit.connection, edit.gallery.id, face_id)
    [target] = people.ensure(edit, [name]).values()
    _reassign(edit, [face_id], face.person_id, target)
    _drop_if_blank(edit, face.person_id)
    edit.record("face.moved", [f"{face_id} to {target}"])


def merge(edit: Edit, name: str, into: str) -> None:
    """`into` gets the faces, and the metadata fields that it lacks."""
    source, target = (people.get(edit.connection, edit.gallery.id, n) for n in (name, into))
    if source.id == target.id:
        raise InvalidInputError("Both names are the same person, so there is nothing to merge.")
    _reassign(edit, _face_ids(edit, source.id), source.id, target.id)
    if source.metadata:
        people.set_metadata(edit, target, source.metadata | target.metadata)
    people.redirect_job_files(edit, source.name, target.name)
    edit.drop_people([source.id])
    edit.record("person.merged", [f"{source.id} into {target.id}"])


def _face_ids(edit: Edit, person_id: int) -> list[UUID]:
    own = select(Faces.id).where(Faces.gallery_id == edit.gallery.id, Faces.person_id == person_id)
    return list(edit.connection.scalars(own))


def _delete(edit: Edit, person_id: int, face_ids: Collection[UUID]) -> None:
    connection, gallery_id = edit.connection, edit.gallery.id
    orphans = thresholds.set_by(connection, gallery_id, face_ids)
    connection.execute(delete(Faces).where(Faces.gallery_id == gallery_id, Faces.id.in_(face_ids)))
    thresholds.settle(connection, gallery_id, orphans)
    edit.touch([person_id], len(face_ids), net_faces=-len(face_ids))


def _reassign(edit: Edit, face_ids: Collection[UUID], source: int, target: int) -> None:
    connection, gallery_id = edit.connection, edit.gallery.id
    moved = update(Faces).where(Faces.gallery_id == gallery_id, Faces.id.in_(face_ids))
    connection.execute(moved.values(person_id=target))
    affected = {*face_ids, *thresholds.set_by(connection, gallery_id, face_ids)}
    thresholds.settle(connection, gallery_id, affected)
    edit.touch([source, target], len(face_ids))


def _drop_if_blank(edit: Edit, person_id: int) -> None:
    """A name does not outlive its last face, unless metadata would be lost with it."""
    row = select(People.details).where(People.gallery_id == edit.gallery.id, People.id == person_id)
    if not _face_ids(edit, person_id) and not edit.connection.scalar(row):
        edit.drop_people([person_id], keep_waiting_files=True)
