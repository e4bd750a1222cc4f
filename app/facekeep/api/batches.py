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
from facekeep.api.batch_answers import (
    Group,
    GroupedFace,
    GroupPart,
    Groups,
    LiveTracks,
    Tracks,
    as_text,
)
from facekeep.api.bodies import Allowance, File
from facekeep.api.common import MAX_ARCHIVE_BYTES, PHOTO_ERRORS, AtCamera, OnBackend, failures
from facekeep.api.routing import keyed_router
from facekeep.api.tokens import TokenCipher
from facekeep.events.visit_reporter import VisitReporter
from facekeep.recognition import group
from facekeep.recognition.backends.interface import MatchOptions
from facekeep.recognition.batches import Batch
from facekeep.recognition.identify import Identifier
from facekeep.video import track
from facekeep.video.frames import open_clip
from facekeep.video.stream import Stream
from facekeep.video.track import Decided
from facekeep.vision.inputs import MAX_CLIP_BYTES

T = TypeVar("T")
router = keyed_router("recognition")
FAILURES = (*PHOTO_ERRORS, errors.NotFoundError, errors.TooManyFacesError)
FEW = 16  # photos: a burst of so many does not wait behind clips


class Many(OnBackend):
    candidates: int = Field(3, ge=1, le=50, description="How many people to rank.")
    crops: bool = Field(False, description="Also give pictures of the faces.")


class Footage(Many, AtCamera):
    allowance = Allowance(MAX_CLIP_BYTES, ("image",), track.MAX_FRAMES, bare="video", bulk=True)

    video: File | None = Field(None, description="A clip, such as an MP4, MOV or WebM, or…")
    image: list[File] | None = Field(None, description="…its frames as photos, in order.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.video is None) == (not self.image):
            raise ValueError("send either `video` or `image`")
        return self


class LiveFrames(Many, AtCamera):
    allowance = Allowance(MAX_CLIP_BYTES, ("image", "at"), FEW, bulk=True)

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

    def work(batch: Batch) -> tuple[Decided, float]:
        if form.image:
            return track.in_frames(batch, form.image), len(form.image) - 1.0
        clip = open_clip(io.BytesIO(form.video or b""))
        return track.in_clip(batch, clip), round(clip.seconds, 3)

    decided, duration = await _run(access, form, form.image, work)
    await _place(access, form, decided)
    return await run_in_threadpool(Tracks.of, decided, form.crops, duration)


@router.post("/track/live", name="track_live", responses=failures(*FAILURES))
async def track_stream(access: AnyKey, form: LiveFrames) -> LiveTracks:
    """`/track` for a stream. However often it answers, a visit keeps to the stranger rate."""

    def work(batch: Batch) -> Decided:
        cipher = _cipher(access, batch, "state")
        stream = _decrypted(cipher, form.state, Stream, "state") if form.state else None
        return track.go_on(batch, stream or Stream.begin(endless=True), form.image, form.at)

    decided = await _run(access, form, form.image, work)
    await _place(access, form, decided)
    return LiveTracks.of(decided, form.crops, _cipher(access, decided.batch, "state"))


@router.post("/group", name="group", response_model=Groups, responses=failures(*FAILURES))
async def group_faces(access: AnyKey, form: PhotosOrParts) -> Response:
    """Sorts the faces into people, and names those whom the gallery knows."""

    def work(batch: Batch) -> Response:
        seen = (
            group.analyse(batch, form.image)
            if form.image
            else _joined_parts(access, batch, form.part)
        )
        rest = Groups.model_validate(
            {"groups": [], "skipped": seen.skipped, "backend": batch.backend}
        )
        # One at a time: to write 50,000 at once would hold up every request for seconds.
        groups = []
        for one in group.sort(batch, seen.observations):
            batch.workload.check()
            groups.append(Group.of(one, seen.observations).model_dump_json())
        answer = rest.model_dump_json().replace("[]", f"[{','.join(groups)}]", 1)
        return Response(answer, media_type="application/json")

    return await _run(access, form, form.image, work)


@router.post("/group/parts", name="group_part", responses=failures(*FAILURES))
async def analyse_part(access: AnyKey, form: Photos) -> GroupPart:
    """For more photos than one request holds. Keep each answer's `part`, and group those."""

    def work(batch: Batch) -> GroupPart:
        seen = group.analyse(batch, form.image)
        faces = [GroupedFace.of(*numbered) for numbered in enumerate(seen.observations)]
        token = as_text(_cipher(access, batch, "part").encrypt(seen.without_crops()))
        return GroupPart.model_validate({"part": token, "faces": faces, "skipped": seen.skipped})

    return await _run(access, form, form.image, work)


async def _run(
    access: Access, form: Many, photos: list[bytes] | None, work: Callable[[Batch], T]
) -> T:
    options = MatchOptions(candidates=form.candidates)
    identifier = Identifier(access.service, access.scope(form.gallery), options, form.backend)
    if isinstance(form, AtCamera):
        identifier = replace(identifier, liveness=form.liveness, camera=form.camera)
    crops = {"crops": form.crops, "for_log": isinstance(form, AtCamera) and form.sighting}
    capacity = access.capacity
    queue = capacity.bursts if photos and len(photos) <= FEW else capacity.long
    queue.check()
    # At the usual priority, which the threads of a network that it loads will keep.
    batch = await when_prepared(lambda: run_in_threadpool(Batch.of, identifier, **crops))
    return await queue.run(access.request, lambda: work(batch), batch.workload)


def _cipher(access: Access, batch: Batch, purpose: str) -> TokenCipher:
    return TokenCipher(access.secret, purpose, batch.identifier.scope.gallery, batch.makers)


async def _place(access: Access, form: AtCamera, decided: Decided) -> None:
    identifier = decided.batch.identifier
    reporter = VisitReporter(access.recorder, identifier, form.camera, form.sighting)
    if recording := reporter.of_frames(decided):
        await access.record(identifier.scope, recording)
    else:
        await run_in_threadpool(decided.place)


def _decrypted(cipher: TokenCipher, token: bytes, kind: type[T], field: str) -> T:
    if (content := cipher.decrypt(token, kind)) is None:
        raise errors.InvalidInputError(
            f"`{field}` is damaged, or was made for another gallery, backend, admin key or "
            "choice of `liveness`. Start again without it.",
            stale=field,
        )
    return content


def _joined_parts(access: Access, batch: Batch, tokens: list[bytes] | None) -> group.Part:
    cipher, parts, faces = _cipher(access, batch, "part"), [], 0
    for part in (_decrypted(cipher, one, group.Part, "part") for one in tokens or ()):
        batch.workload.check()
        parts.append(part)
        group.check_count(faces := faces + len(part.observations))
    return group.Part.joined(parts)
