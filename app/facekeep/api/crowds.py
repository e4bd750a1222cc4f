"""Questions about a clip, a burst of frames, or many photos. No upload is written anywhere."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Self, TypeVar

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, model_validator

from facekeep import errors
from facekeep.api.access import Access, AnyKey, when_prepared
from facekeep.api.bodies import Allowance, File
from facekeep.api.common import MAX_ARCHIVE_BYTES, PHOTO_ERRORS, OnBackend, Witnessed, failures
from facekeep.api.crowd_answers import (
    Group,
    GroupedFace,
    GroupPart,
    Groups,
    LiveTracks,
    Track,
    Tracks,
)
from facekeep.api.routing import keyed_router
from facekeep.api.seals import Seal
from facekeep.backends.interface import Question
from facekeep.vision import clips
from facekeep.workflows import group, live, track
from facekeep.workflows.crowds import Crowd
from facekeep.workflows.identify import Identifier

T = TypeVar("T")
router = keyed_router("recognition")
FAILURES = (*PHOTO_ERRORS, errors.NotFoundError, errors.TooManyFacesError)
FEW = 16  # photos: a burst of so many does not wait behind clips


class Many(OnBackend):
    candidates: int = Field(3, ge=1, le=50, description="How many people to rank.")
    crops: bool = Field(False, description="Also give pictures of the faces.")


class Footage(Many, Witnessed):
    allowance = Allowance(clips.MAX_BYTES, ("image",), track.MAX_FRAMES, bare="video", bulk=True)

    video: File | None = Field(None, description="An MP4, MOV, WebM, MKV or MJPEG clip, or…")
    image: list[File] | None = Field(None, description="…its frames as photos, in order.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.video is None) == (not self.image):
            raise ValueError("send either `video` or `image`")
        return self


class LiveFrames(Many, Witnessed):
    allowance = Allowance(clips.MAX_BYTES, ("image", "at"), FEW, bulk=True)

    image: list[File] = Field(min_length=1, max_length=FEW)
    at: list[Annotated[float, Field(ge=0, le=1e10)]] = Field(
        description="Each one's time, in seconds."
    )
    state: File | None = Field(None, description="From the previous answer.")


class Photos(Many):
    allowance = Allowance(MAX_ARCHIVE_BYTES, ("image",), group.MAX_PHOTOS, bulk=True)

    image: list[File] = Field(min_length=1)


class PhotosOrParts(Many):
    allowance = Allowance(MAX_ARCHIVE_BYTES, ("image", "part"), group.MAX_PHOTOS, bulk=True)

    image: list[File] | None = Field(None, description="The photos, or…")
    part: list[File] | None = Field(None, description="…what `/group/parts` gave, in order.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.image) == bool(self.part):
            raise ValueError("send either `image` or `part`")
        return self


@router.post("/track", name="track", responses=failures(*FAILURES, errors.BadVideoError))
async def track_faces(access: AnyKey, form: Footage) -> Tracks:
    """Follows each face, and decides once for each person, from the best of their frames."""

    def work(crowd: Crowd) -> Tracks:
        if form.image:
            found, duration = track.in_frames(crowd, form.image), len(form.image) - 1.0
        else:
            clip = clips.Clip(io.BytesIO(form.video or b""))
            found, duration = track.in_clip(crowd, clip), round(clip.seconds, 3)
        tracks = [Track.of(one, form.crops) for one in found]
        return Tracks(tracks=tracks, backend=crowd.backend, duration=duration)

    return await _run(access, form, form.image, work)


@router.post("/track/live", name="track_live", responses=failures(*FAILURES))
async def track_stream(access: AnyKey, form: LiveFrames) -> LiveTracks:
    """`/track` for a stream. However often it answers, a track keeps to the stranger rate."""

    def work(crowd: Crowd) -> LiveTracks:
        seal = _seal(access, crowd, "state")
        stream = live.Stream.of(seal.open(form.state, "state")) if form.state else live.Stream()
        tracks = [
            Track.of(one, form.crops) for one in live.go_on(crowd, stream, form.image, form.at)
        ]
        return LiveTracks(tracks=tracks, state=seal.close(stream), backend=crowd.backend)

    return await _run(access, form, form.image, work)


@router.post("/group", name="group", response_model=Groups, responses=failures(*FAILURES))
async def group_faces(access: AnyKey, form: PhotosOrParts) -> Response:
    """Sorts the faces into people, and names those whom the gallery knows."""

    def work(crowd: Crowd) -> Response:
        seen = group.survey(crowd, form.image) if form.image else _opened(access, crowd, form.part)
        rest = Groups.model_validate(
            {"groups": [], "skipped": seen.skipped, "backend": crowd.backend}
        )
        # One at a time: to write 50,000 at once would hold up every request for seconds.
        groups = []
        for one in group.sort(crowd, seen.looks):
            crowd.task.check()
            groups.append(Group.of(one, seen.looks).model_dump_json())
        answer = rest.model_dump_json().replace("[]", f"[{','.join(groups)}]", 1)
        return Response(answer, media_type="application/json")

    return await _run(access, form, form.image, work)


@router.post("/group/parts", name="group_part", responses=failures(*FAILURES))
async def survey_part(access: AnyKey, form: Photos) -> GroupPart:
    """For more photos than one request holds. Keep each answer's `part`, and group those."""

    def work(crowd: Crowd) -> GroupPart:
        seen = group.survey(crowd, form.image)
        faces = [GroupedFace.of(*numbered) for numbered in enumerate(seen.looks)]
        sealed = _seal(access, crowd, "part").close(seen)
        return GroupPart.model_validate({"part": sealed, "faces": faces, "skipped": seen.skipped})

    return await _run(access, form, form.image, work)


async def _run(
    access: Access, form: Many, photos: list[bytes] | None, work: Callable[[Crowd], T]
) -> T:
    question = Question(candidates=form.candidates)
    identifier = Identifier(access.service, access.scope(form.gallery), question, form.backend)
    if isinstance(form, Witnessed):
        identifier = replace(identifier, sighting=form.sighting, camera=form.camera)
    capacity = access.capacity
    queue = capacity.bursts if photos and len(photos) <= FEW else capacity.long
    queue.check()
    # At the usual priority, which the threads of a network that it loads will keep.
    crowd = await when_prepared(lambda: run_in_threadpool(Crowd.of, identifier, crops=form.crops))
    return await queue.run(access.request, lambda: work(crowd), crowd.task)


def _seal(access: Access, crowd: Crowd, purpose: str) -> Seal:
    return Seal(access.secret, purpose, crowd.identifier.scope.gallery, crowd.makers)


def _opened(access: Access, crowd: Crowd, sealed: list[bytes] | None) -> group.Part:
    seal, parts, faces = _seal(access, crowd, "part"), [], 0
    for fields in (seal.open(one, "part") for one in sealed or ()):
        crowd.task.check()
        skipped = [group.Unread(**one) for one in fields["skipped"]]
        parts.append(group.Part(fields["photos"], fields["looks"], skipped))
        group.check_count(faces := faces + len(fields["looks"]))
    return group.Part.joined(parts)
