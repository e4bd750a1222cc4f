"""SFace and ArcFace, held against their makers' own pipelines on the same files."""

import cv2
import numpy as np
import pytest

from facekeep.matching.arrays import unit
from facekeep.vision.decoding import decode
from facekeep.vision.faces import Detection
from tests.support import assets
from tests.support.photos import lfw_people, opened, orl, overlap, saved, scene
from tests.support.variants import first_in_ci


@pytest.fixture(scope="module", params=first_in_ci("orl", "lfw"))
def photos(request, weights):
    if request.param == "lfw":
        people = lfw_people(request.getfixturevalue("shared"))
        return [own[0].read_bytes() for own in list(people.values())[::150]]
    return [saved(scene((256, 256), (orl(n), 55 + n % 9, 40, 1.5))) for n in range(1, 41)]


def bgr(data):
    return np.ascontiguousarray(np.asarray(opened(data))[..., ::-1])


def embedding_at(pipeline, data, landmarks):
    face = Detection(0, 0, 0, 0, 1, None, landmarks=landmarks.reshape(5, 2).astype(float))
    aligned = pipeline.model.alignment.cut(decode(data), face)
    return unit(pipeline.runtime.get(pipeline.model.embedder).embed([aligned])[0])


def assert_agreement(pipeline, photos, theirs):
    """`theirs` holds each central face's (left, top, right, bottom), landmarks and embedding."""
    whole = []
    for data, (edges, landmarks, embedding) in zip(photos, theirs, strict=True):
        embedding = embedding.ravel() / np.linalg.norm(embedding)
        assert embedding_at(pipeline, data, landmarks) @ embedding > 0.99  # ours is partly in int8
        ours = pipeline.observe_one(data, "center")
        x, y, width, height = vars(ours.face.box).values()
        assert overlap(np.array([x, y, x + width, y + height]), edges) > 0.65
        whole.append(ours.embedding @ embedding)
    # The landmarks differ a little, since ours come from a second, level look.
    assert np.median(whole) > 0.93
    assert min(whole) > 0.7


def test_yunet_gives_the_numbers_that_opencv_does(pipeline_of, photos):
    pipeline = pipeline_of("sface")
    network = pipeline.runtime.get(pipeline.model.detector)._network
    for data in photos:
        detector = cv2.FaceDetectorYN.create(str(assets.YUNET), "", opened(data).size, 0.6)
        x, y, width, height, *landmarks, score = detector.detect(bgr(data))[1][0]
        hits = network.run([np.asarray(opened(data))], 0.6)
        best = hits.scores.argmax()
        assert hits.scores[best] == pytest.approx(score, abs=1e-3)
        assert hits.centres[best] == pytest.approx([x + width / 2, y + height / 2], abs=0.05)
        assert hits.landmarks[best].ravel() == pytest.approx(landmarks, abs=0.05)


def test_sface_agrees_with_opencv(pipeline_of, photos):
    recogniser, theirs = cv2.FaceRecognizerSF.create(str(assets.SFACE), ""), []
    for data in photos:
        detector = cv2.FaceDetectorYN.create(str(assets.YUNET), "", opened(data).size, 0.6)
        face = min(detector.detect(bgr(data))[1], key=lambda f: abs(f[:2] + f[2:4] / 2 - 125).sum())
        embedding = recogniser.feature(recogniser.alignCrop(bgr(data), face)).copy()
        theirs.append((np.r_[face[:2], face[:2] + face[2:4]], face[4:14], embedding))
    assert_agreement(pipeline_of("sface"), photos, theirs)


def test_arcface_agrees_with_insightface(pipeline_of, photos):
    analysis = assets.insightface()
    faces = [
        min(analysis.get(bgr(data)), key=lambda f: abs((f.bbox[:2] + f.bbox[2:]) / 2 - 125).sum())
        for data in photos
    ]
    assert_agreement(pipeline_of("arcface"), photos, [(f.bbox, f.kps, f.embedding) for f in faces])
