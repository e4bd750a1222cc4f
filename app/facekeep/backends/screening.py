"""Checks new faces against the gallery, before they can spoil it."""

from collections.abc import Sequence
from dataclasses import dataclass

from facekeep.backends.embedding import EmbeddingBackend
from facekeep.gallery import people, search
from facekeep.gallery.edits import Edit
from facekeep.gallery.new_faces import NewFace
from facekeep.matching.screening import Screen
from facekeep.names import name_key


@dataclass(frozen=True)
class Screening:
    look_alike: str | None = None  # who the face almost surely is instead
    unlike_own: bool = False


def screen(backend: EmbeddingBackend, edit: Edit, faces: Sequence[NewFace]) -> list[Screening]:
    """Under the lock, or one face sent under two names at once would pass twice."""
    connection, gallery = edit.connection, edit.gallery
    ids = people.ids_of(connection, gallery.id, [face.person for face in faces])
    newcomers: dict[int, str] = {}  # under ids below zero, which nobody enrolled has
    for face in faces:
        if name_key(face.person) not in ids:
            ids[name_key(face.person)] = provisional = -1 - len(newcomers)
            newcomers[provisional] = face.person
    examiner = Screen(backend.indexes.current(gallery), backend.model.prior, backend.model.limits)
    suspicions = [
        examiner.examine(face.embeddings[backend.model.id], ids[name_key(face.person)])
        for face in faces
    ]
    names: dict[int | None, str] = {}
    if suspects := {s.look_alike for s in suspicions if s.look_alike is not None}:
        names.update((newcomers | search.names_of(connection, gallery.id, suspects)).items())
    return [Screening(names.get(s.look_alike), s.unlike_own) for s in suspicions]
