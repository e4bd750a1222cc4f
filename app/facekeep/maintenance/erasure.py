"""Erasing people and known strangers, with the faces that were kept of them as unknown visitors."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

import numpy as np

from facekeep.access.callers import Caller, Role
from facekeep.errors import BackendOffError, NotFoundError, PreparingError
from facekeep.events import pictures, unknown_faces
from facekeep.gallery import erasure, faces, people, search
from facekeep.gallery.edits import Edit
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.matching import scores
from facekeep.matching.arrays import unit
from facekeep.matching.erasure import matches_erased
from facekeep.names import name_key
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.service import Service
from facekeep.vision.crops import Crop

EXPIRY = Caller("expiry", Role.ADMIN)


def erase_people(service: Service, scope: Scope, names: Collection[str]) -> None:
    """All of them, or nobody."""
    with scope.reading() as (connection, gallery):
        found = [people.find(connection, gallery.id, name) for name in names]
    with _erasing(service, scope, [person.id for person in found if person]) as edit:
        for name in {name_key(name): name for name in names}.values():
            try:
                erasure.erase_person(edit, name)
            except NotFoundError as error:
                if len(names) == 1:
                    raise
                raise NotFoundError(f"Nobody is called {name}, so nobody was erased.") from error


def erase_everyone(service: Service, scope: Scope) -> int:
    """Gives the number of people."""
    with scope.reading() as (connection, gallery):
        everyone = people.all_ids(connection, gallery.id)
    with _erasing(service, scope, everyone) as edit:
        return erasure.erase_everyone(edit)


def erase_stranger(service: Service, scope: Scope, face_id: UUID, undo: bool = False) -> None:
    """With the unknown visitors' faces that are like it, unless this is to `undo` adding it."""
    with scope.reading() as (connection, gallery):
        stranger = faces.get(connection, gallery, face_id, faces.STRANGERS)
    with scope.editing() if undo else _erasing(service, scope, [stranger.person_id]) as edit:
        erasure.erase_stranger(edit, face_id)


def erase_expired(service: Service) -> None:
    with service.database.connect() as connection:
        due = people.expired(connection)
    for gallery, person_id in due:
        scope = Scope(service.database, EXPIRY, gallery)
        # Their expiry may have been put off meanwhile.
        with suppress(NotFoundError), _erasing(service, scope, [person_id]) as edit:
            erasure.erase_expired(edit, person_id)


@contextmanager
def _erasing(service: Service, scope: Scope, person_ids: Collection[int]) -> Iterator[Edit]:
    """The comparison comes first, so that it holds no lock."""
    gallery, theirs = scope.find(), []
    for backend in (
        service.embedding_backends if gallery.keep_unknown_faces or gallery.event_pictures else ()
    ):
        with suppress(BackendOffError, PreparingError):  # an erasure never waits for weights
            theirs += _unknown_faces_of(scope, gallery, backend, person_ids)
    with scope.editing() as edit:
        unknown_faces.erase(edit.connection, edit.gallery.id, theirs)
        pictures.erase(edit.connection, edit.gallery.id, theirs)
        yield edit


def _unknown_faces_of(
    scope: Scope, gallery: Gallery, backend: EmbeddingBackend, person_ids: Collection[int]
) -> list[UUID]:
    """Among those that this backend has embedded. Gives their visits."""
    with scope.database.connect() as connection:
        found = [
            one.embeddings(connection, gallery.id, backend.model_id)
            for one in (unknown_faces, pictures)
        ]
    ids = [id for own, _ in found for id in own]
    if not (ids and (templates := _templates(scope, gallery, backend, person_ids))):
        return []
    limits, kept = backend.model.limits, np.vstack([vectors for own, vectors in found if own])
    nearest = scores.rank(
        limits.comparable(kept), limits.comparable(np.array(templates))
    ).similarities[:, 0]
    return [id for id, near in zip(ids, nearest, strict=True) if matches_erased(near, limits)]


def _templates(
    scope: Scope, gallery: Gallery, backend: EmbeddingBackend, person_ids: Collection[int]
) -> list[np.ndarray]:
    """From their crops where the gallery does not keep this model, as under rsc or after a move."""
    if (space := gallery.space(backend.model_id)) and space.complete:
        with scope.database.connect() as connection:
            means = search.means_of(connection, space, person_ids)
        return [unit(mean) for mean, _ in means.values()]
    templates = []
    for person_id in person_ids:
        with scope.database.connect() as connection:
            crops = faces.crops_of(connection, gallery.id, person_id)
        if own := [backend.pipeline.embed_crop(Crop.from_jpeg(*crop)) for crop in crops]:
            templates.append(scores.template(np.array(own)))
    return templates
