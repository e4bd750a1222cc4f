import numpy as np
import pytest

from facekeep.evaluation.offline import NOBODY, OfflineGallery
from facekeep.evaluation.online import GrowingGallery
from facekeep.matching.decision import Policy, Rule, decide
from tests.support.client import ok
from tests.support.photos import orl


@pytest.mark.parametrize("backend", ["sface", "arcface", "facenet"])
def test_evaluation_decides_as_the_service_does(new_api, pipeline_of, backend):
    api, vision = new_api(backend), pipeline_of(backend)
    model = vision.model

    def embed(photos, field="embedding"):
        return np.array([getattr(vision.observe_one(orl(*p), "center"), field) for p in photos])

    enrolled = [(person, photo) for person in range(1, 16) for photo in (1, 2)]
    asked = [(person, 5) for person in range(1, 41)]
    api.enrol_orl(range(1, 16), photos=(1, 2))
    ok(api.patch("/galleries/default", json={"stranger_rate": 0.01}))
    faces, people, probes = embed(enrolled), np.array(enrolled)[:, 0], embed(asked)
    quality = embed(asked, "quality")
    prior, good = model.prior, np.zeros(40, bool)
    offline, growing = (
        OfflineGallery(faces, people, good[:30], model.limits),
        GrowingGallery(30, model.dimensions, model),
    )
    for face, person in zip(faces, people, strict=True):
        growing.enrol(face, person, False)
    rule = Rule.calibrated(offline.calibrate(prior)["identify"], 0.01, model.limits)
    by_template, by_face = (
        offline.by_template(probes, good, quality),
        offline.by_best_face(probes, good),
    )
    expected = {
        "fixed": by_face.named(Rule(Policy.FIXED, model.limits.fixed_threshold)),
        "paper": by_face.named(Rule(Policy.PAPER)),
        "calibrated": by_template.named(rule),
    }
    online = np.transpose(
        [
            growing.identify(probe, model.limits.fixed_threshold, False, view)
            for probe, view in zip(probes, quality, strict=True)
        ]
    )
    assert (online == list(expected.values())).all()
    for policy, names in expected.items():
        served = [api.identify(orl(*photo), policy=policy, face="center")[0] for photo in asked]
        assert [f["person"] for f in served] == [None if n == NOBODY else f"s{n}" for n in names]
    assert served[0]["threshold"] == pytest.approx(rule.cut, abs=1e-4)
    scores = [decide(evidence, rule).score for evidence in by_template.evidence]
    assert [face["score"] for face in served] == pytest.approx(scores, abs=1e-4)
    assert (expected["calibrated"] == [*range(1, 16), *[NOBODY] * 25]).all()
    assert (expected["paper"][15:] != NOBODY).sum() > 5
