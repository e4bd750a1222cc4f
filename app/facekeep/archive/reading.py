"""Reads an archive into checked records. It touches no database."""

import base64
import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, takewhile
from typing import IO, Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from facekeep.archive import FORMAT, VERSION, version_1
from facekeep.errors import InvalidInputError
from facekeep.vision.quality import Flaw
from facekeep.vision.warp.mesh import WARP_SHAPE

MAX_LINE_BYTES = 2**20
WARPS = "rsc"  # the backend, and the model, whose templates they are
UNREADABLE = (
    *(OSError, EOFError, zlib.error),
    *(ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError),
)
Fields = dict[str, Any]

UNCLEAR_IN_VERSION_3 = ("poor_quality", "ambiguous", "name_taken", "gallery_too_small")


@dataclass(frozen=True)
class GalleryRecord:
    id: UUID
    name: str
    stranger_rate: float
    share_metadata: bool
    keep_sightings_days: int
    keep_unknown_faces: bool
    event_pictures: bool
    require_liveness: bool
    time_zone: str
    backend: str | None
    model: str | None
    models: dict[str, str]  # the backend of each that it keeps


@dataclass(frozen=True)
class PersonRecord:
    id: int
    name: str | None  # None for a known stranger
    display_name: str | None
    former_keys: list[str]
    metadata: dict[str, Any]
    expires_at: datetime | None
    active: bool
    created_at: datetime


@dataclass(frozen=True)
class FaceRecord:
    id: UUID
    person_id: int
    digest: bytes
    box: dict[str, int] | None
    flaws: tuple[Flaw, ...]
    confirmed: bool
    reference: str | None
    created_at: datetime
    crop: bytes | None
    landmarks: list[list[float]] | None
    embeddings: dict[str, np.ndarray]  # by model; the rsc backend's is its warp
    settled: dict[str, tuple[float, UUID]]  # by model: h and its rival, as far as they are credible


@dataclass(frozen=True)
class DistinctRecord:
    people: frozenset[int]


@dataclass(frozen=True)
class KeyRecord:
    id: UUID
    digest: bytes
    label: str
    role: str
    galleries: list[str]
    require_liveness: bool
    created_at: datetime


@dataclass(frozen=True)
class EventRecord:
    at: datetime
    actor: str
    action: str
    gallery_id: UUID | None
    subject: str


@dataclass(frozen=True)
class SightingRecord:
    entry: Fields
    face: Fields | None  # of an unknown visitor


@dataclass(frozen=True)
class ReceiverRecord:
    id: UUID
    kind: str
    url: str = field(repr=False)
    secret: str | None = field(repr=False)
    label: str | None
    events: list[str]
    cameras: list[str] | None
    person_ids: list[int] | None
    quiet_minutes: int
    enabled: bool
    created_at: datetime


@dataclass(frozen=True)
class CameraRecord:
    id: UUID
    name: str
    source: str = field(repr=False)
    options: Fields
    created_at: datetime


Record = (
    GalleryRecord
    | PersonRecord
    | FaceRecord
    | DistinctRecord
    | SightingRecord
    | ReceiverRecord
    | CameraRecord
    | KeyRecord
    | EventRecord
)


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
            records: Iterator[Fields] = (
                json.loads(lines.readline(MAX_LINE_BYTES).decode()) for _ in count()
            )
            records = takewhile(lambda fields: fields["type"] != "end", records)
            if header["version"] == 1:
                records = version_1.upgraded(records)
            yield from _consistent(_PARSERS[fields["type"]](fields) for fields in records)
            if lines.read(1):  # reaching the end also checks gzip's checksum
                raise ValueError("more after the end")
    except UNREADABLE as error:
        raise damaged() from error


def _consistent(records: Iterator[Record]) -> Iterator[Record]:
    """Every embedding is of a model that its gallery keeps, and as wide as that model's others."""
    kept: dict[str, str] = {}
    widths: dict[str, int] = {}
    for record in records:
        if isinstance(record, GalleryRecord):
            kept = record.models | {WARPS: WARPS}
        elif isinstance(record, FaceRecord):
            for model, embedding in record.embeddings.items():
                if model not in kept or widths.setdefault(model, len(embedding)) != len(embedding):
                    raise ValueError("not this gallery's embedding")
        yield record


def _gallery(fields: Fields) -> GalleryRecord:
    return GalleryRecord(
        id=UUID(fields["id"]),
        name=_text(fields["name"]),
        stranger_rate=float(fields["stranger_rate"]),
        share_metadata=bool(fields.get("share_metadata")),
        keep_sightings_days=int(fields.get("keep_sightings_days", 0)),
        keep_unknown_faces=bool(fields.get("keep_unknown_faces")),
        event_pictures=bool(fields.get("event_pictures")),
        require_liveness=bool(fields.get("require_liveness")),
        time_zone=ZoneInfo(fields.get("time_zone", "UTC")).key,
        backend=fields["backend"] and _text(fields["backend"]),
        model=fields["model"] and _text(fields["model"]),
        models={_text(model): _text(backend) for model, backend in fields["models"].items()},
    )


def _person(fields: Fields) -> PersonRecord:
    expiry = fields.get("expires_at")
    return PersonRecord(
        id=int(fields["id"]),
        name=_text_if_any(fields["name"]),
        display_name=_text_if_any(fields.get("display_name")),
        former_keys=[_text(key) for key in fields.get("former_keys", [])],
        metadata=dict(fields["metadata"]),
        expires_at=datetime.fromisoformat(expiry) if expiry else None,
        active=bool(fields.get("active", True)),
        created_at=datetime.fromisoformat(fields["created_at"]),
    )


def _distinct(fields: Fields) -> DistinctRecord:
    return DistinctRecord(frozenset([int(fields["person_id"]), int(fields["other_id"])]))


def _face(fields: Fields) -> FaceRecord:
    box, landmarks, by_model = fields["box"], fields["landmarks"], fields["embeddings"]
    embeddings = {model: _embedding(one["vector"]) for model, one in by_model.items()}
    if warp := _bytes(fields["warp"]):
        embeddings[WARPS] = np.frombuffer(warp, np.uint8).reshape(WARP_SHAPE).ravel()
    return FaceRecord(
        id=UUID(fields["id"]),
        person_id=int(fields["person_id"]),
        digest=base64.b64decode(fields["digest"]),
        box=box and {edge: int(box[edge]) for edge in ("x", "y", "width", "height")},
        flaws=tuple(map(Flaw, fields["flaws"])),
        confirmed=bool(fields.get("confirmed")),
        reference=_text_if_any(fields.get("reference")),
        created_at=datetime.fromisoformat(fields["created_at"]),
        crop=_bytes(fields["crop"]),
        landmarks=landmarks and np.asarray_chkfinite(landmarks, float).reshape(5, 2).tolist(),
        embeddings=embeddings,
        settled={
            model: (float(one["threshold"]), UUID(one["rival_id"]))
            for model, one in by_model.items()
            if one["settled"] and one["rival_id"] and _is_similarity(one["threshold"])
        },
    )


def _is_similarity(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1.01


def _embedding(text: str) -> np.ndarray:
    embedding = np.frombuffer(base64.b64decode(text, validate=True), "<f4")
    if not abs(np.linalg.norm(embedding) - 1) < 1e-3:
        raise ValueError("not an embedding")
    return embedding


def _sighting(fields: Fields) -> SightingRecord:
    person, sure, vector = fields["person_id"], fields["confidence"], fields["vector"]
    entry = {
        "id": UUID(fields["id"]),
        "person_id": None if person is None else int(person),
        "confidence": None if sure is None else float(sure),
        "key": _text(fields["key"]),
        "unclear": bool(fields.get("unclear", fields["reason"] in UNCLEAR_IN_VERSION_3)),
        "at": datetime.fromisoformat(fields["at"]),
        "until": datetime.fromisoformat(fields["until"]),
        "camera": _text_if_any(fields["camera"]),
        "reason": _text_if_any(fields["reason"]),
    }
    if not fields["crop"]:
        return SightingRecord(entry, None)
    face = {
        "jpeg": _bytes(fields["crop"]),
        "flawed": bool(fields["flawed"]),
        "model": _text(fields["model"]) if vector else None,
        "vector": _embedding(vector) if vector else None,
    }
    return SightingRecord(entry, face)


def _receiver(fields: Fields) -> ReceiverRecord:
    cameras, people = fields.get("cameras"), fields.get("person_ids")
    return ReceiverRecord(
        id=UUID(fields["id"]),
        kind=fields["type"],
        url=_text(fields["url"]),
        secret=_text(fields["secret"]) if fields["type"] == "webhook" else None,
        label=_text_if_any(fields.get("label")),
        events=[_text(event) for event in fields["events"]],
        cameras=None if cameras is None else [_text(name) for name in cameras],
        person_ids=None if people is None else [int(id) for id in people],
        quiet_minutes=int(fields.get("quiet_minutes", 0)),
        enabled=bool(fields.get("enabled", True)),
        created_at=datetime.fromisoformat(fields["created_at"]),
    )


def _camera(fields: Fields) -> CameraRecord:
    return CameraRecord(
        id=UUID(fields["id"]),
        name=_text(fields["name"]),
        source=_text(fields["source"]),
        options=dict(fields["options"]),
        created_at=datetime.fromisoformat(fields["created_at"]),
    )


def _key(fields: Fields) -> KeyRecord:
    return KeyRecord(
        id=UUID(fields["id"]),
        digest=base64.b64decode(fields["digest"], validate=True),
        label=_text(fields["label"]),
        role=_text(fields["role"]),
        galleries=[_text(name) for name in fields["galleries"]],
        require_liveness=bool(fields.get("require_liveness")),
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


def _text_if_any(value: object) -> str | None:
    return None if value is None else _text(value)


def _bytes(value: str | None) -> bytes | None:
    return None if value is None else base64.b64decode(value, validate=True)


_PARSERS: dict[str, Callable[[Fields], Record]] = {
    "gallery": _gallery,
    "person": _person,
    "face": _face,
    "distinct": _distinct,
    "sighting": _sighting,
    "webhook": _receiver,
    "notifier": _receiver,
    "camera": _camera,
    "key": _key,
    "event": _event,
}
