"""What tracking and grouping answer."""

import base64
from collections.abc import Sequence
from typing import Self
from uuid import UUID

from pydantic import Field

from facekeep.api.answers import IdentifiedFace, identified, labelled
from facekeep.api.common import Box, Output
from facekeep.api.tokens import TokenCipher
from facekeep.matching.decision import Outcome, Reason
from facekeep.recognition import group
from facekeep.video import track_results
from facekeep.video.background import Kind
from facekeep.video.track import Decided
from facekeep.video.track_results import StreamEvent, VisitResult
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

CROP = "With `crops`: the face as a JPEG of up to 256 pixels, in base64."


def as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def crop_of(observation: Observation) -> str | None:
    return as_text(observation.crop) if observation.crop else None


class Span(Output):
    start: float
    end: float


class Track(IdentifiedFace):
    """`box`, `flaws` and `crop` are from its best frame."""

    id: int = Field(description="In a live stream, it stays from one answer to the next.")
    visit: UUID | None = Field(
        description="The id of its sighting and its events. Null in a live stream, for a face that "
        "has been there from the start and has not moved."
    )
    start: float = Field(description="Seconds into the clip. For frames, their numbers from 0.")
    end: float
    at: float = Field(description="The time of the best frame.")
    last_box: Box = Field(description="Where the face was seen last.")
    spans: list[Span] = Field(description="When the face was in view.")
    frames: int = Field(description="Of those that were looked at, how many showed it.")
    crop: str | None = Field(description=CROP)

    @classmethod
    def of(cls, one: VisitResult, crops: bool = False) -> Self:
        spans = [Span(start=round(start, 3), end=round(end, 3)) for start, end in one.spans]
        return cls.model_validate(
            vars(identified(None, one.match))
            | {
                "box": one.observation.box,
                "flaws": one.observation.flaws,
                "crop": crop_of(one.observation) if crops else None,
            }
            | {"start": spans[0].start, "end": spans[-1].end, "at": round(one.observation.at, 3)}
            | {
                "spans": spans,
                "frames": one.frames,
                "id": one.id,
                "visit": one.visit,
                "last_box": one.last_box,
            }
        )


class Ignored(Output):
    kind: Kind = Field(description="A fixed picture, or a screen on which faces come and go.")
    box: Box


class Following(Output):
    tracks: list[Track] = Field(description="One for each person, in order of appearance.")
    ignored: list[Ignored] = Field(description="Places whose faces are nobody's visit.")
    backend: str

    @staticmethod
    def fields_of(decided: Decided, crops: bool) -> dict[str, object]:
        return {
            "tracks": [Track.of(one, crops) for one in track_results.visit_results(decided)],
            "ignored": decided.stream.background.ignored(decided.since),
            "backend": decided.batch.backend,
        }


class Tracks(Following):
    duration: float = Field(description="The time of the last frame.")

    @classmethod
    def of(cls, decided: Decided, crops: bool, duration: float) -> Self:
        return cls.model_validate(cls.fields_of(decided, crops) | {"duration": duration})


class VisitEvent(Output):
    id: UUID = Field(description="The visit's.")
    outcome: Outcome
    corrects: Outcome | None = Field(description="What an earlier event said of this visit.")
    person: str | None
    display_name: str | None
    active: bool | None
    confidence: float | None
    reason: Reason | None

    @classmethod
    def of(cls, event: StreamEvent) -> Self:
        label = event.label
        return cls.model_validate(vars(event) | labelled(label) | {"person": label and label.name})


class LiveTracks(Following):
    events: list[VisitEvent] = Field(description="What has been decided since the last answer.")
    pending: bool = Field(description="More may be decided soon, so go on sending frames.")
    state: str = Field(description="Send it with the next frames.")

    @classmethod
    def of(cls, decided: Decided, crops: bool, cipher: TokenCipher) -> Self:
        stream, fields = decided.stream, cls.fields_of(decided, crops)
        fields["events"] = [VisitEvent.of(one) for one in track_results.events(decided)]
        stream.forget(decided.gap)
        state = as_text(cipher.encrypt(stream))
        return cls.model_validate(fields | {"pending": stream.pending, "state": state})


class GroupedFace(Output):
    image: int = Field(description="The photo's number, from 0.")
    index: int = Field(description="Its number among the faces of all the photos, from 0.")
    box: Box
    flaws: list[Flaw]
    crop: str | None = Field(description=CROP)
    doubtful: bool = Field(description="It is also like an earlier group. False in a part.")

    @classmethod
    def of(cls, index: int, observation: Observation, doubtful: bool = False) -> Self:
        return cls.model_validate(
            vars(observation)
            | {
                "box": observation.box,
                "index": index,
                "doubtful": doubtful,
                "crop": crop_of(observation),
            }
        )


class Group(IdentifiedFace):
    """`box` and `flaws` are its best face's."""

    faces: list[GroupedFace] = Field(description="Best first. No two are in one photo.")

    @classmethod
    def of(cls, one: group.Group, observations: Sequence[Observation]) -> Self:
        faces = [GroupedFace.of(row, observations[row], row in one.doubtful) for row in one.rows]
        best = {"box": faces[0].box, "flaws": faces[0].flaws, "faces": faces}
        return cls.model_validate(vars(identified(None, one.match)) | best)


class Unread(Output):
    image: int
    code: str = Field(description="As `POST /identify` would have answered.")
    reason: str


class Groups(Output):
    groups: list[Group] = Field(description="Those who are in most photos first.")
    skipped: list[Unread] = Field(description="Files that could not be read.")
    backend: str


class GroupPart(Output):
    part: str = Field(description="For `POST /group`. It holds the faces' embeddings.")
    faces: list[GroupedFace] = Field(description="Numbered within this part.")
    skipped: list[Unread]
