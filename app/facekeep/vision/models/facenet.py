"""MTCNN → FaceNet, as in Nguyen, Le and Le's paper."""

from importlib.util import find_spec
from pathlib import Path

from facekeep.errors import SetupError
from facekeep.matching.limits import Limits
from facekeep.settings import Settings
from facekeep.vision.alignments import LevelledBox
from facekeep.vision.conversion.cache import converted
from facekeep.vision.detectors.mtcnn import CREDIBLE, MtcnnDetector
from facekeep.vision.detectors.mtcnn_stages import Mtcnn
from facekeep.vision.embedders.facenet import FaceNet
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.models import priors
from facekeep.vision.quality import QualityLimits
from facekeep.vision.runtime import Part, Runtime
from facekeep.vision.weights import WeightsFile, obtain, sha256_of

VGGFACE2 = WeightsFile(
    "20180402-114759-vggface2.pt",
    "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/"
    "20180402-114759-vggface2.pt",
    "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b",
)
CONVERSION = 1  # raise when `from_torch` writes different graphs, so that caches are rebuilt
QUALITY = QualityLimits(
    credible=CREDIBLE,
    min_confidence=0.95,
    min_size=44,
    min_detail=0.445,  # refuses 0.3% of LFW's faces, and all of them once blurred by σ = 3 px
    min_edge_sharpness=1.27,  # refuses 0.2%, and 86% once shaken by 13 px, which detail misses
    max_turn=0.65,
)
LIMITS = Limits(
    look_alike=0.6,
    unlike_own=0.35,
    close=0.75,
    suspect=0.65,
    duplicate=0.76,
    mislabelled_gap=0.25,
    fixed_threshold=0.6,
)


def model(settings: Settings) -> EmbeddingModel:
    own = _own_weights(settings.facenet_weights)
    model_id = f"facenet-{(sha256_of(own) if own else VGGFACE2.sha256)[:12]}"
    folder = settings.models_dir / f"{model_id}-onnx{CONVERSION}"

    def state_dict() -> Path:
        if not find_spec("torch"):
            raise SetupError(
                "Converting FaceNet needs torch. Run `facekeep weights` in a full install, "
                f"and copy its {folder.name} folder to {folder.parent}."
            )
        return own or obtain(VGGFACE2, settings.models_dir)

    def graph(name: str) -> Path:
        return converted(folder, "from_torch", state_dict) / f"{name}.onnx"

    def load_detector(runtime: Runtime) -> MtcnnDetector:
        return MtcnnDetector(Mtcnn(*(runtime.session(graph(n)) for n in ("pnet", "rnet", "onet"))))

    def load_embedder(runtime: Runtime) -> FaceNet:
        name = "facenet" if runtime.on_cpu else "facenet-float32"  # accelerators lack int8 kernels
        return FaceNet(runtime.session(graph(name), fixed_shape=True))

    return EmbeddingModel(
        id=model_id,
        detector=Part("MTCNN", load_detector),
        alignment=LevelledBox(),
        embedder=Part(model_id, load_embedder),
        dimensions=512,
        prior=priors.load("facenet", settings.prior_file),
        quality=QUALITY,
        limits=LIMITS,
    )


def _own_weights(setting: str) -> Path | None:
    if setting == "vggface2":
        return None
    if not (path := Path(setting).expanduser()).is_file():
        raise SetupError(f"FACEKEEP_FACENET_WEIGHTS must be vggface2 or a file; {path} is neither.")
    return path
