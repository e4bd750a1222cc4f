"""Everything that is stored about one person, and nothing about anyone else."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from facekeep.database.paging import Query
from facekeep.database.tables import (
    Crops,
    Deliveries,
    Embeddings,
    EventPictures,
    Events,
    Faces,
    JobFiles,
    People,
    Sightings,
    Spaces,
    Warps,
)
from facekeep.database.vectors import packed, unpack
from facekeep.events import sightings
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.people import Person
from facekeep.names import name_key

Row = dict[str, Any]


@dataclass(frozen=True)
class PersonalData:
    former_names: list[str]
    faces: list[Row]  # oldest first; `crop` and `warp` are bytes or None
    import_files: list[Row]  # `photo` is bytes while one waits
    events: list[Row]
    sightings: list[Row]
    notifications: list[Row]  # of the last day
    pictures: list[Row]  # of those; `jpeg` is bytes


def of(connection: Connection, gallery: Gallery, person: Person) -> PersonalData:
    def rows(query: Query) -> list[Row]:
        return [dict(row) for row in connection.execute(query).mappings()]

    columns = (Faces.id, Faces.created_at, Faces.reference, Faces.box, Faces.flaws, Faces.confirmed)
    faces = select(
        *columns,
        Faces.digest,
        Crops.landmarks,
        Crops.jpeg.label("crop"),
        Warps.pixels.label("warp"),
    )
    faces = faces.outerjoin_from(Faces, Crops).outerjoin_from(Faces, Warps)
    faces = faces.where(Faces.gallery_id == gallery.id, Faces.person_id == person.id)
    own: dict[object, Row] = {
        face["id"]: face | {"embeddings": {}} for face in rows(faces.order_by(Faces.created_at))
    }
    embeddings = select(Embeddings.face_id, Spaces.model, packed(Embeddings.vector))
    embeddings = embeddings.join_from(Embeddings, Spaces).where(
        Embeddings.gallery_id == gallery.id, Embeddings.person_id == person.id
    )
    for face_id, model, vector in connection.execute(embeddings):
        own[face_id]["embeddings"][model] = unpack([vector])[0].tolist()

    files = select(JobFiles.path, JobFiles.reason, JobFiles.details, JobFiles.photo)
    files = files.filter_by(gallery_id=gallery.id, name_key=name_key(person.name))
    subject = func.split_part(Events.subject, " ", 1)
    events = select(Events.at, Events.action).where(Events.gallery_id == gallery.id)
    events = events.where(subject.in_([str(person.id), *map(str, own)])).order_by(Events.id)
    former = select(People.former_keys).filter_by(gallery_id=gallery.id, id=person.id)
    seen = select(Sightings.at, Sightings.until, Sightings.camera, Sightings.confidence)
    seen = seen.where(sightings.kept(gallery), Sightings.person_id == person.id)
    told = select(Deliveries.at, Deliveries.camera).filter_by(
        gallery_id=gallery.id, person_id=person.id
    )
    pictures = select(EventPictures.at, EventPictures.jpeg).filter_by(
        gallery_id=gallery.id, person_id=person.id
    )
    return PersonalData(
        connection.scalar(former) or [],
        list(own.values()),
        *map(rows, (files, events, seen.order_by(Sightings.at), told, pictures)),
    )
