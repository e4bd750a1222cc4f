"""Networks place all small children near one direction, which must not give one another's name."""

import numpy as np
import pytest

from facekeep.matching.arrays import unit
from facekeep.matching.common_direction import CommonDirection
from tests.support.client import ok
from tests.support.variants import first_in_ci


@pytest.fixture(scope="module")
def toddlers(shared):
    """Each one's photos up to the age of four."""
    people = (sorted(folder.iterdir()) for folder in sorted((shared / "ages").iterdir()))
    young = ([file.read_bytes() for file in own if int(file.name[:2]) < 5] for own in people)
    return [own for own in young if own]


@pytest.fixture(scope="module")
def most_alike(toddlers, vision):
    """Pairs of different children's good photos that the plain similarity takes for one child."""
    seen = [(n, data, vision.observe(data)) for n, own in enumerate(toddlers) for data in own]
    good = [
        (n, data, faces[0].embedding)
        for n, data, faces in seen
        if len(faces) == 1 and not faces[0].flaws
    ]
    pairs = [(a[2] @ b[2], a[1], b[1]) for a in good for b in good if a[0] < b[0]]
    return [pair[1:] for pair in pairs if 0.52 < pair[0] < 0.56][::8]


@pytest.mark.parametrize("seed", range(5))
def test_shrinking_keeps_each_length_and_leaves_other_directions_alone(seed):
    random = np.random.default_rng(seed)
    vector, embeddings = unit(random.normal(size=16)), random.normal(size=(20, 16))
    common = CommonDirection(vector, 0.6)
    plain = embeddings - 0.6 * np.outer(embeddings @ vector, vector)
    lengths = np.linalg.norm(embeddings, axis=1, keepdims=True)
    assert common.shrink(embeddings) == pytest.approx(unit(plain) * lengths)
    assert common.shrink(embeddings[0]) == pytest.approx(common.shrink(embeddings)[0])


@pytest.mark.parametrize("backend", first_in_ci("sface", "arcface", "facenet"))
def test_one_child_among_adults_does_not_lend_their_name_to_others(new_api, toddlers, backend):
    api, (child, *others) = new_api(backend), sorted(toddlers, key=len, reverse=True)
    api.enrol_orl(range(1, 5))
    for photo in child[:2]:
        api.enrol("child", photo, face="center", force=True)
    faces = [face for own in others for photo in own for face in api.identify(photo, face="center")]
    assert len(faces) > 70
    assert [face["person"] for face in faces if face["person"]] == []
    own = [api.identify(photo, face="center")[0] for photo in child[2:]]
    assert {face["candidates"][0]["person"] for face in own} == {"child"}
    assert backend == "facenet" or any(face["person"] for face in own)


def test_two_children_are_two_wherever_faces_are_compared(api, most_alike):
    assert len(most_alike) > 4
    for number, (one, other) in enumerate(most_alike):
        both = [("image", one), ("image", other)]
        assert not ok(api.post("/verify", files={"image": one, "other_image": other}))["match"]
        assert len(ok(api.post("/group", files=both))["groups"]) == 2
        gallery = f"pair-{number}"
        api.enrol("one", one, gallery=gallery)
        tracks = ok(api.post("/track", files=both, data={"gallery": gallery}))["tracks"]
        assert [track["person"] for track in tracks] == ["one", None]
        assert api.enrol("other", other, gallery=gallery)["warnings"] == []
        assert api.read("/review", gallery=gallery)["items"] == []
