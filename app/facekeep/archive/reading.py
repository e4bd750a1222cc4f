"""Reads an archive into checked records. It touches no database."""

import base64
import gzip
import json
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any
from uuid import UUID

import numpy as np

from facekeep.archive import FORMAT, VERSION
from facekeep.errors import InvalidInputError
from facekeep.vision.quality import Flaw
from facekeep.vision.warp.mesh import WARP_SHAPE

MAX_LINE_BYTES = 2**20
EMBEDDING_NUMBERS = 512  # fixed by the format
UNREADABLE = (
    *(OSError, EOFError, zlib.error),
    *(ValueError, KeyError, TypeError, AttributeError, RecursionError),
)
Fields = dict[str, Any]


@dataclass(frozen=True)
class GalleryRecord:
    id: UUID
    name: str
    stranger_rate: float
    model: str | None


@dataclass(frozen=True)
class PersonRecord:
    id: int
    name: str
    metadata: dict[str, Any]
    created_at: datetime


@dataclass(frozen=True)
class FaceRecord:
    id: UUID
    person_id: int
    digest: bytes
    box: dict[str, int] | None
    flaws: tuple[Flaw, ...]
    created_at: datetime
    crop: bytes | None
    warp: bytes | None
    embedding: np.ndarray | None
    threshold: float | None
    rival_id: UUID | None


@dataclass(frozen=True)
class KeyRecord:
    id: UUID
    digest: bytes
    label: str
    role: str
    galleries: list[str]
    created_at: datetime


@dataclass(frozen=True)
class EventRecord:
    at: datetime
    actor: str
    action: str
    gallery_id: UUID | None
    subject: str


Record = GalleryRecord | PersonRecord | FaceRecord | KeyRecord | EventRecord


def damaged() -> InvalidInputError:
    return InvalidInputError(
        "The file is not a Facekeep archive, or is damaged or cut short. Nothing was restored."
    )


def read(file: IO[bytes]) -> Iterator[Record]:
    try:
        with gzip.open(file) as lines:
            header = json.loads(lines.readline(MAX_LINE_BYTES))
            if header["format"] != FORMAT:
                raise ValueError("another format")
            if header["version"] > VERSION:
                raise InvalidInputError(
                    "A newer Facekeep wrote this archive. Upgrade to restore it."
                )
            while (fields := json.loads(lines.readline(MAX_LINE_BYTES)))["type"] != "end":
                yield _PARSERS[fields["type"]](fields)
            if lines.read(1):  # reaching the end also checks gzip's checksum
                raise ValueError("more after the end")
    except UNREADABLE as error:
        raise damaged() from error


def _gallery(fields: Fields) -> GalleryRecord:
    name, rate = _text(fields["name"]), float(fields["stranger_rate"])
    return GalleryRecord(UUID(fields["id"]), name, rate, fields["model"])


def _person(fields: Fields) -> PersonRecord:
    created_at = datetime.fromisoformat(fields["created_at"])
    return PersonRecord(
        int(fields["id"]), _text(fields["name"]), dict(fields["metadata"]), created_at
    )


def _face(fields: Fields) -> FaceRecord:
    box, warp, raw = fields["box"], _bytes(fields["warp"]), _bytes(fields["embedding"])
    if warp is not None and len(warp) != math.prod(WARP_SHAPE):
        raise ValueError("not a warp")
    return FaceRecord(
        id=UUID(fields["id"]),
        person_id=int(fields["person_id"]),
        digest=base64.b64decode(fields["digest"]),
        box=box and {edge: int(box[edge]) for edge in ("x", "y", "width", "height")},
        flaws=tuple(map(Flaw, fields["flaws"])),
        created_at=datetime.fromisoformat(fields["created_at"]),
        crop=_bytes(fields["crop"]),
        warp=warp,
        embedding=None if raw is None else _embedding(raw),
        threshold=fields["threshold"],
        rival_id=fields["rival_id"] and UUID(fields["rival_id"]),
    )


def _embedding(raw: bytes) -> np.ndarray:
    embedding = np.frombuffer(raw, "<f4").reshape(EMBEDDING_NUMBERS)
    if not abs(np.linalg.norm(embedding) - 1) < 1e-3:
        raise ValueError("not an embedding")
    return embedding


def _key(fields: Fields) -> KeyRecord:
    return KeyRecord(
        id=UUID(fields["id"]),
        digest=base64.b64decode(fields["digest"], validate=True),
        label=_text(fields["label"]),
        role=_text(fields["role"]),
        galleries=[_text(name) for name in fields["galleries"]],
        created_at=datetime.fromisoformat(fields["created_at"]),
    )


def _event(fields: Fields) -> EventRecord:
    return EventRecord(
        at=datetime.fromisoformat(fields["at"]),
        actor=_text(fields["actor"]),
        action=_text(fields["action"]),
        gallery_id=fields["gallery_id"] and UUID(fields["gallery_id"]),
        subject=_text(fields["subject"]),
    )


def _text(value: object) -> str:
    if not isinstance(value, str) or b"\0" in value.encode():
        raise ValueError("not text")
    return value


def _bytes(value: str | None) -> bytes | None:
    return None if value is None else base64.b64decode(value, validate=True)


_PARSERS: dict[str, Callable[[Fields], Record]] = {
    "gallery": _gallery,
    "person": _person,
    "face": _face,
    "key": _key,
    "event": _event,
}
