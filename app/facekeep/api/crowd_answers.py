"""What tracking and grouping answer."""

import base64
from collections.abc import Sequence
from typing import Self

from pydantic import Field

from facekeep.api.answers import IdentifiedFace, identified
from facekeep.api.common import Box, Output
from facekeep.vision.looks import Look
from facekeep.vision.quality import Flaw
from facekeep.workflows import group
from facekeep.workflows.track import Followed

CROP = "With `crops`: the face as a JPEG of up to 256 pixels, in base64."


def crop_of(look: Look) -> str | None:
    return base64.b64encode(look.crop).decode() if look.crop else None


class Span(Output):
    start: float
    end: float


class Track(IdentifiedFace):
    """`box`, `flaws` and `crop` are from its best frame."""

    id: int = Field(description="In a live stream, it stays from one answer to the next.")
    start: float = Field(description="Seconds into the clip. For frames, their numbers from 0.")
    end: float
    at: float = Field(description="The time of the best frame.")
    spans: list[Span] = Field(description="When the face was in view.")
    frames: int = Field(description="Of those that were looked at, how many showed it.")
    crop: str | None = Field(description=CROP)

    @classmethod
    def of(cls, one: Followed, crops: bool = False) -> Self:
        spans = [Span(start=round(start, 3), end=round(end, 3)) for start, end in one.spans]
        return cls.model_validate(
            vars(identified(None, one.match))
            | {
                "box": one.look.box,
                "flaws": one.look.flaws,
                "crop": crop_of(one.look) if crops else None,
            }
            | {"start": spans[0].start, "end": spans[-1].end, "at": round(one.look.at, 3)}
            | {"spans": spans, "frames": one.frames, "id": one.id}
        )


class Tracks(Output):
    tracks: list[Track] = Field(description="One for each person, in order of appearance.")
    backend: str
    duration: float = Field(description="The time of the last frame.")


class LiveTracks(Output):
    tracks: list[Track] = Field(description="Those who are in these frames.")
    state: str = Field(description="Send it with the next frames.")
    backend: str


class GroupedFace(Output):
    image: int = Field(description="The photo's number, from 0.")
    index: int = Field(description="Its number among the faces of all the photos, from 0.")
    box: Box
    flaws: list[Flaw]
    crop: str | None = Field(description=CROP)

    @classmethod
    def of(cls, index: int, look: Look) -> Self:
        return cls.model_validate(vars(look) | {"index": index, "crop": crop_of(look)})


class Group(IdentifiedFace):
    """`box` and `flaws` are its best face's."""

    faces: list[GroupedFace] = Field(description="Best first. No two are in one photo.")

    @classmethod
    def of(cls, one: group.Group, looks: Sequence[Look]) -> Self:
        faces = [GroupedFace.of(row, looks[row]) for row in one.rows]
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
