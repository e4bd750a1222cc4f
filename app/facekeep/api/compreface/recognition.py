"""Recognition, detection and verification."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facekeep.api.compreface.protocol import (
    Asking,
    Call,
    Managing,
    Options,
    ProtocolError,
    image_in,
    parse,
)
from facekeep.api.compreface.shapes import UNKNOWN, Json, Scene, similarity, subjects
from facekeep.errors import NotFoundError, SeveralFacesError
from facekeep.events.visit_reporter import Recording, VisitReporter
from facekeep.matching.decision import Probe, Verdict, unless_live
from facekeep.recognition import photos
from facekeep.recognition.backends.interface import MatchOptions
from facekeep.recognition.identify import Identifier
from facekeep.recognition.inputs import ReadyEmbedding
from facekeep.recognition.verify import Verifier

router = APIRouter()
MAX_CANDIDATES = 50


class Embeddings(Options):
    embeddings: list[list[float]] = Field(min_length=1)


class EmbeddingPairs(BaseModel):
    source: list[float]
    targets: list[list[float]] = Field(min_length=1)


@router.post("/recognition/recognize")
async def recognize(call: Asking) -> Json:
    fields = await call.fields(files=1)
    options, data, service = parse(Options, fields), image_in(fields), call.service

    embeds = options.wants("calculator")
    identifier = Identifier(service, call.scope, _match_options(options), needs_embeddings=embeds)
    reporter = VisitReporter(call.access.recorder, identifier)

    def work() -> tuple[Json, Recording | None]:
        found = identifier.in_photo(data, options.choice)
        assert found.analysis
        scene = Scene(found.analysis, options)
        result = [
            scene.describe(seen) | {"subjects": subjects(call, match)}
            for seen, match in zip(scene.observations, found.matches, strict=True)
        ]
        return {"result": result} | scene.versions, reporter.of_photo(found, data)

    answer, recording = await call.infer(work)
    await call.access.record(call.scope, recording)
    return answer


@router.post("/detection/detect")
async def detect(call: Asking) -> Json:
    fields = await call.fields(files=1)
    options, data = parse(Options, fields), image_in(fields)

    def work() -> Json:
        analysis = photos.detect(
            call.service, call.scope, data, options.choice, embed=options.wants("calculator")
        )
        scene = Scene(analysis, options)
        return {"result": [scene.describe(seen) for seen in scene.observations]} | scene.versions

    return await call.infer(work)


@router.post("/recognition/faces/{image_id}/verify")
async def verify_against_face(call: Asking, image_id: str) -> Json:
    fields = await call.fields(files=1)
    options, data = parse(Options, fields), image_in(fields)

    def work() -> Json:
        verifier = Verifier(call.service, call.scope)
        person, claimed = _enrolled(verifier, image_id)
        scene, result = Scene(verifier.analyse(data, options.choice), options), []
        for seen in scene.observations:
            verdict = verifier.compare(seen.probe, claimed, enrolled=True)
            hidden = not verdict.named and (
                call.scope.caller.restricted or unless_live(verdict.liveness)
            )
            answer = {"subject": UNKNOWN if hidden else person, "similarity": _shown(call, verdict)}
            result.append(scene.describe(seen) | answer)
        return {"result": result} | scene.versions

    return await call.infer(work)


@router.post("/verification/verify")
async def verify_two_photos(call: Asking) -> Json:
    fields = await call.fields(files=2)
    options = parse(Options, fields)
    files = [image_in(fields, name) for name in ("source_image", "target_image")]

    def work() -> Json:
        verifier = Verifier(call.service, call.scope)
        source, target = (Scene(verifier.analyse(data, options.choice), options) for data in files)
        [face, *others] = source.observations
        if others:
            raise SeveralFacesError("")
        matches = [
            target.describe(seen)
            | {"similarity": _shown(call, verifier.compare(seen.probe, face.probe))}
            for seen in target.observations
        ]
        answer = {"source_image_face": source.describe(face), "face_matches": matches}
        return {"result": [answer | source.versions]}

    return await call.infer(work)


@router.post("/recognition/embeddings/recognize")
async def recognize_embeddings(call: Asking) -> Json:
    form = parse(Embeddings, await call.fields())

    identifier = Identifier(call.service, call.scope, _match_options(form))
    reporter = VisitReporter(call.access.recorder, identifier)

    def one(values: list[float]) -> tuple[Json, Recording | None]:
        found = identifier.by_embedding(ReadyEmbedding(values))
        answer = {"embedding": values, "similarities": subjects(call, found.matches[0])}
        return answer, reporter.of_embedding(found)

    answers = await call.infer(lambda: [one(values) for values in form.embeddings])
    for _, recording in answers:
        await call.access.record(call.scope, recording)
    return {"result": [answer for answer, _ in answers]}


@router.post("/recognition/embeddings/faces/{image_id}/verify")
async def verify_embeddings_against_face(call: Managing, image_id: str) -> Json:
    """Not for identify-only keys: chosen probes would spell out the stored embedding."""
    form = parse(Embeddings, await call.fields())

    def work() -> Json:
        verifier = Verifier(call.service, call.scope)
        return _ranked(
            call, verifier, _enrolled(verifier, image_id)[1], form.embeddings, enrolled=True
        )

    return await call.infer(work)


@router.post("/verification/embeddings/verify")
async def verify_embeddings(call: Asking) -> Json:
    form = parse(EmbeddingPairs, await call.fields())

    def work() -> Json:
        verifier = Verifier(call.service, call.scope)
        return _ranked(call, verifier, verifier.accept(form.source), form.targets)

    return await call.infer(work)


def _match_options(options: Options) -> MatchOptions:
    return MatchOptions(candidates=min(options.prediction_count, MAX_CANDIDATES))


def _enrolled(verifier: Verifier, image_id: str) -> tuple[str, Probe]:
    try:
        return verifier.enrolled(UUID(image_id))
    except (ValueError, NotFoundError):
        raise ProtocolError(44, "Image Id is incorrect", 404) from None


def _shown(call: Call, verdict: Verdict) -> float:
    verdict = verdict.restricted() if call.scope.caller.restricted else verdict
    return similarity(verdict.score or 0, verdict.named)


def _ranked(
    call: Call,
    verifier: Verifier,
    claimed: Probe,
    probes: list[list[float]],
    *,
    enrolled: bool = False,
) -> Json:
    verdicts = (verifier.compare(verifier.accept(v), claimed, enrolled=enrolled) for v in probes)
    scored = [(_shown(call, verdict), v) for verdict, v in zip(verdicts, probes, strict=True)]
    return {"result": [{"embedding": v, "similarity": s} for s, v in sorted(scored, reverse=True)]}
