import numpy as np
import pytest

from facekeep.jobs.worker import work
from tests.support import assets
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact
from tests.support.photos import orl


@pytest.fixture(scope="module")
def other_weights(weights):
    """The maker's shape, with a classifier; and its output in another order, as another model's."""
    path = assets.MODELS / "facenet-shuffled.pt"
    if not path.exists():
        import torch

        state = torch.load(assets.FACENET)
        state |= {name: value.flip(0) for name, value in state.items() if name.startswith("last_")}
        torch.save(
            state | {"logits.weight": torch.zeros(8631, 512), "logits.bias": torch.zeros(8631)},
            path,
        )
    return path


def test_other_weights_never_mix_until_one_job_switches_the_gallery(api, new_api, other_weights):
    ids = [face["id"] for face in api.enrol_orl(range(1, 6), photos=(1, 2))]
    newer = new_api("facenet", other_weights)
    for response in (newer.send("/identify", orl(1)), newer.send("/faces", orl(9), person="s9")):
        assert "facekeep reembed" in problem(response, 409, "model_mismatch")["detail"]
    ready = api.enrol_embedding("no crop", np.ones(512))
    problem(newer.post("/reembeddings"), 409, "conflict")
    ok(api.delete(f"/faces/{ready['id']}"), 204)
    job = ok(newer.post("/reembeddings"), 202)
    assert not work(api.service)
    ids.append(api.enrol("s6", orl(6))["id"])
    assert newer.finish(job)["state"] == "done"
    faces = newer.read("/faces")["items"]
    assert [(f["id"], f["model"]) for f in faces] == [(id, newer.service.model_id) for id in ids]
    assert [newer.who(orl(person, 3)) for person in range(1, 8)] == [
        *(f"s{p}" for p in range(1, 7)),
        None,
    ]
    problem(api.send("/identify", orl(1)), 409, "model_mismatch")
    assert_exact(api.service.database)
