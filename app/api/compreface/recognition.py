"""Recognition, detection and verification."""

from collections.abc import Sequence

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.compreface.collection import find_face
from app.api.compreface.protocol import (
    Asking,
    Call,
    Managing,
    Options,
    ProtocolError,
    image_in,
    parse,
)
from app.api.compreface.shapes import UNKNOWN, Json, Scene, similarity, subjects
from app.backends import identifying
from app.backends.interface import Question
from app.errors import SeveralFacesError
from app.gallery.keys import Role
from app.vision.pipeline import Sighting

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

    def work() -> Json:
        scene, backend = Scene(call, data, options), service.default_backend
        matches = identifying.identify(
            service, call.gallery, backend, scene.sightings, _question(options)
        )
        found = zip(scene.sightings, matches, strict=True)
        result = [
            scene.describe(seen) | {"subjects": subjects(call, match)} for seen, match in found
        ]
        return {"result": result} | scene.versions

    return await call.infer(work)


@router.post("/detection/detect")
async def detect(call: Asking) -> Json:
    fields = await call.fields(files=1)
    options, data = parse(Options, fields), image_in(fields)

    def work() -> Json:
        scene = Scene(call, data, options)
        return {"result": [scene.describe(seen) for seen in scene.sightings]} | scene.versions

    return await call.infer(work)


@router.post("/recognition/faces/{image_id}/verify")
async def verify_against_face(call: Asking, image_id: str) -> Json:
    fields = await call.fields(files=1)
    options, data = parse(Options, fields), image_in(fields)

    def work() -> Json:
        (person, claimed), scene = _enrolled(call, image_id), Scene(call, data, options)
        result = []
        for seen in scene.sightings:
            shown, accepted = _compare(call, seen, claimed)
            hidden = call.caller.role is Role.IDENTIFY and not accepted
            answer = {"subject": UNKNOWN if hidden else person, "similarity": shown}
            result.append(scene.describe(seen) | answer)
        return {"result": result} | scene.versions

    return await call.infer(work)


@router.post("/verification/verify")
async def verify_two_photos(call: Asking) -> Json:
    fields = await call.fields(files=2)
    options = parse(Options, fields)
    photos = [image_in(fields, name) for name in ("source_image", "target_image")]

    def work() -> Json:
        source, target = (Scene(call, data, options) for data in photos)
        [face, *others] = source.sightings
        if others:
            raise SeveralFacesError("")
        claimed = call.service.vision.embed(face)
        matches = [
            target.describe(seen)
            | {"similarity": _compare(call, seen, claimed, bool(face.flaws))[0]}
            for seen in target.sightings
        ]
        answer = {"source_image_face": source.describe(face), "face_matches": matches}
        return {"result": [answer | source.versions]}

    return await call.infer(work)


@router.post("/recognition/embeddings/recognize")
async def recognize_embeddings(call: Asking) -> Json:
    form = parse(Embeddings, await call.fields())

    def one(values: list[float]) -> Json:
        probes, question = [_accept(call, values)], _question(form)
        [match] = identifying.match(
            call.service, call.gallery, "facenet", probes, [False], question
        )
        return {"embedding": values, "similarities": subjects(call, match)}

    return await call.infer(lambda: {"result": [one(values) for values in form.embeddings]})


@router.post("/recognition/embeddings/faces/{image_id}/verify")
async def verify_embeddings_against_face(call: Managing, image_id: str) -> Json:
    """Not for identify-only keys: 512 chosen probes would spell out the stored embedding."""
    form = parse(Embeddings, await call.fields())
    return await call.infer(lambda: _ranked(call, _enrolled(call, image_id)[1], form.embeddings))


@router.post("/verification/embeddings/verify")
async def verify_embeddings(call: Asking) -> Json:
    form = parse(EmbeddingPairs, await call.fields())
    return await call.infer(lambda: _ranked(call, _accept(call, form.source), form.targets))


def _question(options: Options) -> Question:
    return Question(candidates=min(options.prediction_count, MAX_CANDIDATES))


def _accept(call: Call, values: Sequence[float]) -> np.ndarray:
    return call.service.facenet.accept(values, call.service.facenet.model)


def _enrolled(call: Call, image_id: str) -> tuple[str, np.ndarray]:
    call.service.open(call.gallery, "facenet")
    if not (face := find_face(call, image_id, embedding=True)):
        raise ProtocolError(44, "Image Id is incorrect", 404)
    return face.person, np.array(face.embedding, np.float32)


def _compare(
    call: Call, probe: Sighting | np.ndarray, claimed: np.ndarray, flawed: bool = False
) -> tuple[float, bool]:
    if isinstance(probe, Sighting):
        flawed |= bool(probe.flaws)
        probe = call.service.vision.embed(probe)
    gallery = call.service.open(call.gallery, "facenet")
    verdict = identifying.verify(call.service, gallery, probe, claimed, flawed)
    if call.caller.role is Role.IDENTIFY:
        verdict = verdict.discreet()
    return similarity(verdict.score or 0, verdict.named), verdict.named


def _ranked(call: Call, claimed: np.ndarray, probes: list[list[float]]) -> Json:
    scored = [(_compare(call, _accept(call, values), claimed)[0], values) for values in probes]
    return {"result": [{"embedding": v, "similarity": s} for s, v in sorted(scored, reverse=True)]}
