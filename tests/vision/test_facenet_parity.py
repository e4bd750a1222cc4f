"""Our MTCNN and our int8 FaceNet, held against facenet-pytorch's own."""

import numpy as np
import pytest

from facekeep.vision.decoding import decode
from facekeep.vision.models.facenet import SCALING
from tests.support import assets
from tests.support.photos import lfw_people, opened, orl, overlap, saved, scene
from tests.support.variants import first_in_ci


@pytest.fixture(scope="module", params=first_in_ci("orl", "lfw"))
def photos(request):
    if request.param == "lfw":
        people = lfw_people(request.getfixturevalue("shared"))
        return [own[0].read_bytes() for own in list(people.values())[::19]]
    pairs = (
        ((orl(n), 20 + n, 40, 1 + n / 50), (orl(41 - n, 2), 240, 90, 0.8)) for n in range(1, 41)
    )
    return [saved(scene((340, 260), *placed)) for placed in pairs]


def test_mtcnn_finds_the_same_boxes(pipeline_of, photos):
    import facenet_pytorch

    stock, pipeline = facenet_pytorch.MTCNN(min_face_size=40), pipeline_of("facenet")
    ours, same = pipeline.runtime.get(pipeline.model.detector)._mtcnn, []
    for data in photos:
        found = ours.detect(np.asarray(opened(data)), 40).boxes
        expected = stock.detect(opened(data))[0].astype(float)
        same += [any(overlap(a, b) > 0.9 for b in found) for a in expected]
        same += [False] * (len(found) - len(expected))
    assert len(same) >= len(photos)
    assert np.mean(same) >= 0.995


def test_facenet_in_int8_gives_the_same_embeddings(pipeline_of, photos):
    import facenet_pytorch
    import torch

    network, pipeline = facenet_pytorch.InceptionResnetV1(), pipeline_of("facenet")
    network.eval().load_state_dict(torch.load(assets.FACENET))
    for data in photos[:40]:
        seen = pipeline.observe_one(data, "largest")
        aligned = pipeline.model.alignment.cut(decode(data), seen.face)
        with torch.no_grad():
            expected = network(torch.from_numpy(SCALING(aligned)))[0].numpy()
        assert seen.embedding @ expected >= 0.99
