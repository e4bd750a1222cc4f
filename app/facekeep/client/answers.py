"""What the client gives back. The fields are the API's, and `/docs` on a service explains each."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from msgspec import Struct

Outcome = Literal["named", "unknown", "unclear"]


class Answer(Struct, frozen=True):
    """Fields that a newer service adds are passed over."""


class Box(Answer, frozen=True):
    """In pixels of the photo as it is displayed."""

    x: int
    y: int
    width: int
    height: int


class Candidate(Answer, frozen=True):
    """One of the nearest people. Even a stranger has some, so this is not a match."""

    person: str
    display_name: str | None
    similarity: float
    face_id: UUID | None


class Decision(Answer, frozen=True):
    """What was decided about one face, and why."""

    outcome: Outcome
    reason: str | None
    display_name: str | None
    active: bool | None
    metadata: dict[str, Any] | None
    confidence: float | None
    similarity: float | None
    score: float | None
    threshold: float | None
    live: bool | None
    liveness_score: float | None
    box: Box | None
    flaws: list[str]


class IdentifiedFace(Decision, frozen=True):
    """Act only on `person`. It is None unless `outcome` is "named"."""

    person: str | None
    candidates: list[Candidate]


class Identification(Answer, frozen=True):
    """`faces` has the largest first, and is empty if the photo shows none."""

    faces: list[IdentifiedFace]
    backend: str
    policy: str


class Seen(Answer, frozen=True):
    box: Box | None
    flaws: list[str]


class Verification(Decision, frozen=True):
    """Act only on `match`."""

    match: bool
    other: Seen | None
    stranger_rate: float
    backend: str


class Span(Answer, frozen=True):
    start: float
    end: float


class Track(IdentifiedFace, frozen=True):
    """One person's visit. Times are in seconds, or for frames their numbers from 0."""

    id: int
    visit: UUID | None
    start: float
    end: float
    at: float
    last_box: Box
    spans: list[Span]
    frames: int
    crop: str | None


class Ignored(Answer, frozen=True):
    """A fixed picture or a screen, whose faces are nobody's visit."""

    kind: str
    box: Box


class Tracks(Answer, frozen=True):
    tracks: list[Track]
    ignored: list[Ignored]
    duration: float
    backend: str


class VisitEvent(Answer, frozen=True):
    """What has been decided about a visit. With `corrects`, it replaces an earlier one."""

    id: UUID
    outcome: Outcome
    corrects: Outcome | None
    person: str | None
    display_name: str | None
    active: bool | None
    confidence: float | None
    reason: str | None


class LiveTracks(Answer, frozen=True):
    """While `pending` is true, more may soon be decided, so go on sending frames."""

    events: list[VisitEvent]
    tracks: list[Track]
    ignored: list[Ignored]
    pending: bool
    backend: str
    state: str


class Face(Answer, frozen=True):
    """An enrolled face."""

    id: UUID
    person: str
    display_name: str | None
    reference: str | None
    box: Box | None
    threshold: float | None
    rival_face_id: UUID | None
    rival_person: str | None
    rival_display_name: str | None
    model: str | None
    flaws: list[str]
    created_at: datetime


class EnrolledFace(Face, frozen=True):
    warnings: list[str]
    further_face_ids: list[UUID]
    live: bool | None
    liveness_score: float | None


class Coverage(Answer, frozen=True):
    """How well a person is enrolled, and what would help."""

    level: str
    advice: str | None


class Person(Answer, frozen=True):
    id: int
    name: str
    display_name: str | None
    faces: int
    metadata: dict[str, Any]
    expires_at: datetime | None
    active: bool
    cover_face_id: UUID | None
    last_seen: datetime | None
    created_at: datetime
    enrolment: Coverage


class Sighting(Answer, frozen=True):
    """One visit in a gallery's log."""

    id: UUID
    outcome: Outcome
    person: str | None
    display_name: str | None
    at: datetime
    until: datetime
    camera: str | None
    key: str
    key_label: str | None
    confidence: float | None
    reason: str | None
    has_crop: bool


class Receiver(Answer, frozen=True):
    """A webhook."""

    id: UUID
    gallery: str
    url: str
    label: str | None
    events: list[str]
    cameras: list[str] | None
    people: list[str] | None
    quiet_minutes: int
    enabled: bool
    waiting: int
    last_error: str | None
    created_at: datetime


class NewWebhook(Receiver, frozen=True):
    """Keep `secret` for `verified_event`. No other call shows it."""

    secret: str


class Delivery(Answer, frozen=True):
    """An event on its way to a webhook or a notifier, or one that has arrived."""

    id: UUID
    receiver_id: UUID
    gallery: str
    type: str
    at: datetime
    camera: str | None
    person: str | None
    display_name: str | None
    state: str
    tries: int
    error: str | None


class EventData(Answer, frozen=True):
    id: UUID
    gallery: str
    outcome: Outcome | None
    corrects: Outcome | None
    person: str | None
    display_name: str | None
    active: bool | None
    camera: str | None
    key: str
    key_label: str | None
    confidence: float | None
    reason: str | None
    detail: str | None
    picture_url: str | None = None


class WebhookEvent(Answer, frozen=True):
    """`type` is such as "person.seen", "unknown.seen" or "camera.offline"."""

    type: str
    timestamp: datetime
    data: EventData
