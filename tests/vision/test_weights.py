import bz2
import functools
import hashlib
import http.server
import threading

import pytest

from facekeep.errors import SetupError
from facekeep.settings import Settings
from facekeep.vision import weights
from facekeep.vision.models import facenet
from facekeep.vision.weights import WeightsFile, obtain, sha256_of
from tests.support.photos import write_tree, zipped

CONTENT = b"weights" * 10_000


@pytest.fixture
def host(tmp_path, monkeypatch):
    """It answers with each of its `failures` first, and notes what was `asked` for."""
    monkeypatch.setattr(weights, "RETRY_PAUSES", (0, 0))
    root = write_tree(
        tmp_path / "host",
        {"w": CONTENT, "w.bz2": bz2.compress(CONTENT), "cut": CONTENT[:99], "cut.zip": b"PK"}
        | {"w.zip": zipped({"other.dat": b"x", "set/model.dat": CONTENT})},
    )

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path[1:])
            return self.send_error(server.failures.pop()) if server.failures else super().do_GET()

    handler = functools.partial(Handler, directory=root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.asked, server.failures = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def hosted(host):
    def at(*names):
        url, *others = (f"http://127.0.0.1:{host.server_port}/{name}" for name in names)
        return WeightsFile("model.dat", url, hashlib.sha256(CONTENT).hexdigest(), tuple(others))

    return at


@pytest.mark.parametrize("first", ["gone", "cut"])
def test_the_next_address_stands_in_for_one_without_the_right_file(hosted, tmp_path, first):
    assert obtain(hosted(first, "w"), tmp_path / "models").read_bytes() == CONTENT


def test_a_passing_failure_is_tried_again_and_a_refusal_is_not(host, hosted, tmp_path):
    host.failures = [429, 503, 404]
    assert obtain(hosted("gone", "w"), tmp_path / "models").read_bytes() == CONTENT
    assert host.asked == ["gone", "w", "w", "w"]


@pytest.mark.parametrize("name", ["w", "w.bz2", "w.zip"])
def test_weights_are_downloaded_once(hosted, tmp_path, name):
    assert obtain(hosted(name), tmp_path / "models").read_bytes() == CONTENT
    assert obtain(hosted("gone"), tmp_path / "models").read_bytes() == CONTENT


@pytest.mark.parametrize("name", ["gone", "cut", "cut.zip"])
def test_a_failed_download_leaves_no_file_and_says_what_to_do(hosted, tmp_path, name):
    with pytest.raises(SetupError) as caught:
        obtain(hosted(name), tmp_path)
    assert hosted(name).url in str(caught.value)
    assert str(tmp_path / "model.dat") in str(caught.value)
    assert "make serve-test-weights" in str(caught.value)
    assert not list(tmp_path.glob("model*"))


def test_a_wrong_file_in_the_folder_is_refused(hosted, tmp_path):
    with pytest.raises(SetupError, match="wrong checksum"):
        obtain(hosted("w"), write_tree(tmp_path, {"model.dat": b"other"}))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_only_a_pinned_checksum_lets_a_checkpoint_be_unpickled(tmp_path, monkeypatch):
    import torch

    from facekeep.vision.conversion import from_torch

    file, sprung = tmp_path / "old.pt", tmp_path / "sprung"
    state = {"last_bn.bias": torch.ones(2), "logits.bias": torch.ones(8631), "x": Trap(sprung)}
    torch.save(state, file, _use_new_zipfile_serialization=False)
    settings = Settings(facenet_weights=str(file), models_dir=tmp_path)
    with pytest.raises(SetupError, match="not a state dict"):
        facenet.model(settings).embedder.prepare()
    assert not sprung.exists()
    assert not list(tmp_path.glob("facenet-*"))
    monkeypatch.setattr(from_torch, "TRUSTED", {sha256_of(file)})
    assert list(from_torch.load_state(file)) == ["last_bn.bias", "x"]
