"""ONNX Runtime sessions for MTCNN and FaceNet, from a cache that a child process fills once."""

import importlib.util
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import onnxruntime as ort
from filelock import FileLock

from app.errors import SetupError
from app.vision.weights import VGGFACE2, obtain, sha256_of

NAMES = ("pnet", "rnet", "onet", "facenet")
CONVERSION = 1  # raise when `conversion` writes different graphs, so that caches are rebuilt


@dataclass(frozen=True)
class Networks:
    folder: Path
    model: str  # names the weights; embeddings compare only within one model

    def session(self, name: str, provider: str, threads: int = 1) -> ort.InferenceSession:
        if provider not in ort.get_available_providers():
            offered = ", ".join(ort.get_available_providers())
            raise SetupError(f"ONNX Runtime has no {provider} here. It offers: {offered}.")
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = name == "facenet"  # one plan is kept for each input shape
        # Accelerators lack most int8 kernels.
        exact = "-float32" if name == "facenet" and provider != "CPUExecutionProvider" else ""
        return ort.InferenceSession(
            self.folder / f"{name}{exact}.onnx", options, providers=[provider]
        )


def prepare(weights: str, models_dir: Path) -> Networks:
    """Converted networks for `weights`: "vggface2", or the path of a state dict."""
    own = None if weights == "vggface2" else Path(weights).expanduser()
    if own and not own.is_file():
        raise SetupError(f"FACEKEEP_FACENET_WEIGHTS must be vggface2 or a file; {own} is neither.")
    model = f"facenet-{(sha256_of(own) if own else VGGFACE2.sha256)[:12]}"
    folder = models_dir / f"{model}-onnx{CONVERSION}"
    if not folder.exists():
        source = own or obtain(VGGFACE2, models_dir)
        try:
            models_dir.mkdir(parents=True, exist_ok=True)
            with FileLock(models_dir / ".convert.lock"):
                if not folder.exists():
                    _convert(source, folder)
        except OSError as error:
            raise SetupError(f"Cannot write converted networks to {models_dir}: {error}") from error
    return Networks(folder, model)


def _convert(source: Path, folder: Path) -> None:
    if not importlib.util.find_spec("torch"):
        raise SetupError(
            f"Converting {source.name} needs torch. Run `facekeep weights` in a full install, "
            f"and copy its {folder.name} folder to {folder.parent}."
        )
    print(f"Converting {source.name} for ONNX Runtime. This happens once.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        out = Path(scratch, "networks")
        out.mkdir()
        # -P: a folder named `app` where the user stands must not shadow this package.
        command = [sys.executable, "-P", "-m", "app.vision.conversion", str(source), str(out)]
        child = subprocess.run(command, capture_output=True, text=True)
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
            raise SetupError(f"Cannot convert {source}: {cause}")
        out.rename(folder)
