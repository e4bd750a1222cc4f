"""Synthetic people with LFW's covariance, copied straight into a gallery's tables."""

import io
import struct
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, text

from facekeep.matching.arrays import unit

FACES_A_PERSON = 5
FIRST_ID = 10**7  # above every real person's
COPY_HEADER, COPY_TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


class Crowd:
    """Gaussian, between people and within them, in the span of the real embeddings."""

    def __init__(self, embeddings: np.ndarray, people: np.ndarray) -> None:
        owners = np.unique(people, return_inverse=True)[1]
        means = np.array([embeddings[owners == n].mean(axis=0) for n in range(owners.max() + 1)])
        within = np.cov((embeddings - means[owners]).T) * len(owners) / (len(owners) - len(means))
        self._mean, self._random = embeddings.mean(axis=0), np.random.default_rng(0)
        self._between, self._within = _root(np.cov(embeddings.T) - within), _root(within)

    def draw(self, people: int) -> np.ndarray:
        """(people, FACES_A_PERSON, 512)"""
        normal = self._random.standard_normal
        centres = self._mean + normal((people, 512), np.float32) @ self._between
        spread = normal((people * FACES_A_PERSON, 512), np.float32) @ self._within
        return unit(centres[:, None] + spread.reshape(people, FACES_A_PERSON, 512)).astype(
            np.float32
        )


def _root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(values.clip(0))).T.astype(np.float32)


def _vector(values: np.ndarray) -> bytes:
    return struct.pack(">HH", 512, 0) + values.astype(">f4").tobytes()


def _copy(connection: Connection, target: str, rows: list[list[bytes]]) -> None:
    encoded = (
        struct.pack(">h", len(row)) + b"".join(struct.pack(">i", len(v)) + v for v in row)
        for row in rows
    )
    file = io.BytesIO(b"".join([COPY_HEADER, *encoded, COPY_TRAILER]))
    connection.connection.cursor().copy_expert(f"COPY {target} FROM STDIN (FORMAT binary)", file)


def copy_in(
    connection: Connection, gallery: UUID, model: str, first: int, faces: np.ndarray,
    thresholds: np.ndarray, rivals: list[UUID], ids: list[UUID],
) -> None:  # fmt: skip
    """`faces` is as `Crowd.draw` gives it; `first` numbers its first person."""
    bump = "UPDATE galleries SET people = people + :p, faces = faces + :f, revision = revision + :f"
    counts = {"p": len(faces), "f": len(ids), "id": gallery}
    revision = connection.scalar(text(f"{bump} WHERE id = :id RETURNING revision"), counts)
    long, no_flaws = struct.Struct(">q").pack, struct.pack(">iii", 0, 0, 25)
    people = [
        [
            gallery.bytes,
            long(FIRST_ID + n),
            b"x%d" % n,
            b"x%d" % n,
            long(len(own)),
            _vector(own.mean(axis=0)),
            long(revision),
        ]
        for n, own in enumerate(faces, first)
    ]
    _copy(
        connection,
        "people (gallery_id, id, name, name_key, faces, mean_embedding, revision)",
        people,
    )
    rows = [
        [
            *(gallery.bytes, ids[n].bytes, long(FIRST_ID + first + n // FACES_A_PERSON)),
            *(struct.pack(">d", thresholds[n]), rivals[n].bytes, _vector(face)),
            *(model.encode(), b"", no_flaws),
        ]
        for n, face in enumerate(faces.reshape(-1, 512))
    ]
    columns = "gallery_id, id, person_id, threshold, rival_id, embedding, model, digest, flaws"
    _copy(connection, f"faces ({columns})", rows)
