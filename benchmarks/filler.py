"""Synthetic people with LFW's covariance, copied straight into a gallery's tables."""

import io
import struct
from uuid import UUID, uuid4

import numpy as np
from sqlalchemy import Connection, text

from facekeep.gallery.galleries import Space
from facekeep.matching import adaptive
from facekeep.matching.arrays import unit

FACES_A_PERSON = 5
FIRST_ID = 10**7  # above every real person's
COPY_HEADER, COPY_TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
NO_FLAWS = struct.pack(">iii", 0, 0, 25)  # an empty array of text
_long = struct.Struct(">q").pack


class Crowd:
    """Gaussian, between people and within them, in the span of the real embeddings."""

    def __init__(self, embeddings: np.ndarray, people: np.ndarray) -> None:
        owners = np.unique(people, return_inverse=True)[1]
        means = np.array([embeddings[owners == n].mean(axis=0) for n in range(owners.max() + 1)])
        within = np.cov((embeddings - means[owners]).T) * len(owners) / (len(owners) - len(means))
        self._mean, self._random = embeddings.mean(axis=0), np.random.default_rng(0)
        self._between, self._within = _root(np.cov(embeddings.T) - within), _root(within)

    def draw(self, people: int) -> np.ndarray:
        """(people, FACES_A_PERSON, dimensions)"""
        normal, width = self._random.standard_normal, len(self._mean)
        centres = self._mean + normal((people, width), np.float32) @ self._between
        spread = normal((people * FACES_A_PERSON, width), np.float32) @ self._within
        faces = centres[:, None] + spread.reshape(people, FACES_A_PERSON, width)
        return unit(faces).astype(np.float32)


def _root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(values.clip(0))).T.astype(np.float32)


def _vector(values: np.ndarray) -> bytes:
    return struct.pack(">HH", len(values), 0) + values.astype(">f4").tobytes()


def _copy(
    connection: Connection, space: Space, table: str, columns: dict[str, list[bytes]]
) -> None:
    gallery = struct.pack(">hi", 1 + len(columns), 16) + space.gallery_id.bytes
    encoded = (
        gallery + b"".join(struct.pack(">i", len(value)) + value for value in row)
        for row in zip(*columns.values(), strict=True)
    )
    file = io.BytesIO(b"".join([COPY_HEADER, *encoded, COPY_TRAILER]))
    statement = f"COPY {table} (gallery_id, {', '.join(columns)}) FROM STDIN (FORMAT binary)"
    connection.connection.cursor().copy_expert(statement, file)


def _rivals(flat: np.ndarray) -> tuple[list[int], list[float]]:
    """Each face's rival and h among these faces alone."""
    best, values = [], []
    for at in range(0, len(flat), 200):
        similarities = flat[at : at + 200] @ flat.T
        first_own = np.arange(at, at + len(similarities)) // FACES_A_PERSON * FACES_A_PERSON
        own = first_own[:, None] + np.arange(FACES_A_PERSON)
        np.put_along_axis(similarities, own, adaptive.NO_RIVAL, axis=1)
        best += similarities.argmax(axis=1).tolist()
        values += similarities[np.arange(len(similarities)), best[at:]].tolist()
    return best, values


def copy_in(connection: Connection, space: Space, first: int, faces: np.ndarray) -> None:
    """`faces` is as `Crowd.draw` gives it; `first` numbers its first person."""
    flat = faces.reshape(-1, faces.shape[-1])
    ids: list[UUID] = [uuid4() for _ in flat]
    bump = "UPDATE galleries SET people = people + :p, faces = faces + :f, revision = revision + :f"
    counts = {"p": len(faces), "f": len(flat), "id": space.gallery_id}
    revision = connection.scalar(text(f"{bump} WHERE id = :id RETURNING revision"), counts)
    numbers = range(first, first + len(faces))
    people, names = [_long(FIRST_ID + n) for n in numbers], [b"x%d" % n for n in numbers]
    sizes = [_long(FACES_A_PERSON)] * len(faces)
    owners = [person for person in people for _ in range(FACES_A_PERSON)]
    face_ids, (rivals, thresholds) = [face.bytes for face in ids], _rivals(flat)
    tables = {
        "people": {"id": people, "name": names, "name_key": names, "faces": sizes}
        | {"revision": [_long(revision)] * len(faces)},
        "templates": {"person_id": people, "space_id": [_long(space.id)] * len(faces)}
        | {"faces": sizes, "mean": [_vector(own.mean(axis=0)) for own in faces]},
        "faces": {"id": face_ids, "person_id": owners}
        | {"digest": [b""] * len(flat), "flaws": [NO_FLAWS] * len(flat)},
        "embeddings": {"face_id": face_ids, "space_id": [_long(space.id)] * len(flat)}
        | {"person_id": owners, "settled": [b"\1"] * len(flat)}
        | {"threshold": [struct.pack(">d", value) for value in thresholds]}
        | {"rival_id": [face_ids[row] for row in rivals], "vector": [_vector(f) for f in flat]},
    }
    for table, columns in tables.items():
        _copy(connection, space, table, columns)
