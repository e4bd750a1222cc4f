"""What is made from stored crops: missing templates, and a new model's embeddings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.tables import Calibrations, Crops, Faces, People, StagedEmbeddings, Warps
from facekeep.gallery import thresholds
from facekeep.gallery.edits import Edit

BATCH = 64


def _crops(connection: Connection, gallery_id: UUID, condition: Any) -> dict[UUID, bytes]:
    query = select(Crops.face_id, Crops.jpeg).join_from(Crops, Faces)
    query = query.where(Crops.gallery_id == gallery_id, condition).limit(BATCH)
    return dict(connection.execute(query).all())


def _of_face(table: Any) -> Any:
    return (table.gallery_id == Faces.gallery_id) & (table.face_id == Faces.id)


def _owners(edit: Edit, face_ids: Any, *conditions: Any) -> dict[UUID, int]:
    """Leaves out faces that were erased while their crops were being worked on."""
    query = select(Faces.id, Faces.person_id).where(Faces.gallery_id == edit.gallery.id)
    return dict(edit.connection.execute(query.where(Faces.id.in_(face_ids), *conditions)).all())


def unembedded_crops(connection: Connection, gallery_id: UUID) -> dict[UUID, bytes]:
    return _crops(connection, gallery_id, Faces.model.is_(None))


def add_embeddings(edit: Edit, model: str, embeddings: Mapping[UUID, np.ndarray]) -> None:
    edit.gallery.require_model(model)
    if owners := _owners(edit, list(embeddings), Faces.model.is_(None)):
        for face_id in owners:
            face = update(Faces).where(Faces.gallery_id == edit.gallery.id, Faces.id == face_id)
            edit.connection.execute(face.values(embedding=embeddings[face_id], model=model))
        thresholds.settle(edit.connection, edit.gallery.id, list(owners))
        edit.update(model=model)
        edit.touch(owners.values(), len(owners))


def unwarped_crops(connection: Connection, gallery_id: UUID) -> dict[UUID, bytes]:
    return _crops(connection, gallery_id, ~exists().where(_of_face(Warps)))


def add_warps(edit: Edit, warps: Mapping[UUID, bytes]) -> None:
    if owners := _owners(edit, list(warps)):
        rows = [{"gallery_id": edit.gallery.id, "face_id": f, "pixels": warps[f]} for f in owners]
        edit.connection.execute(insert(Warps).on_conflict_do_nothing(), rows)
        edit.touch(owners.values(), len(owners))


def warps(
    connection: Connection, gallery_id: UUID, since: int
) -> Iterator[tuple[np.ndarray, Sequence[bytes]]]:
    """Blocks of people and their warped faces, for those changed after revision `since`."""
    query = select(Faces.person_id, Warps.pixels).join_from(Warps, Faces).join(People)
    query = query.where(Warps.gallery_id == gallery_id, People.revision > since)
    for rows in connection.execute(query.execution_options(yield_per=1024)).partitions():
        people, pixels = zip(*rows, strict=True)
        yield np.array(people), pixels


def _unstaged(model: str) -> Any:
    return ~exists().where(_of_face(StagedEmbeddings), StagedEmbeddings.model == model)


def unstaged_crops(connection: Connection, gallery_id: UUID, model: str) -> dict[UUID, bytes]:
    return _crops(connection, gallery_id, _unstaged(model))


def count_cropless(connection: Connection, gallery_id: UUID) -> int:
    query = select(func.count()).select_from(Faces).where(Faces.gallery_id == gallery_id)
    return connection.execute(query.where(~exists().where(_of_face(Crops)))).scalar_one()


def stage(edit: Edit, model: str, embeddings: Mapping[UUID, np.ndarray]) -> int:
    common = {"gallery_id": edit.gallery.id, "model": model}
    owners = _owners(edit, list(embeddings), _unstaged(model))
    if rows := [common | {"face_id": face, "embedding": embeddings[face]} for face in owners]:
        edit.connection.execute(insert(StagedEmbeddings), rows)
    return len(rows)


def switch_over(edit: Edit, model: str) -> None:
    """Replaces every embedding with its staged one. The caller has seen that none is missing."""
    connection, gallery_id = edit.connection, edit.gallery.id
    staged = (_of_face(StagedEmbeddings), StagedEmbeddings.model == model)
    switched = update(Faces).where(Faces.gallery_id == gallery_id, *staged)
    switched = switched.values(
        embedding=StagedEmbeddings.embedding, model=model, threshold=None, rival_id=None
    )
    owners = dict(connection.execute(switched.returning(Faces.id, Faces.person_id)).all())
    connection.execute(delete(StagedEmbeddings).where(StagedEmbeddings.gallery_id == gallery_id))
    connection.execute(delete(Calibrations).where(Calibrations.gallery_id == gallery_id))
    thresholds.settle(connection, gallery_id, list(owners))
    edit.update(model=model)
    edit.touch(owners.values(), len(owners))
    edit.record("gallery.reembedded", [gallery_id])
