"""MTCNN → FaceNet, as in Nguyen, Le and Le's paper."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from facekeep.errors import SetupError
from facekeep.matching.limits import Limits
from facekeep.settings import Settings
from facekeep.vision.alignments import LevelledBox
from facekeep.vision.conversion.cache import converted
from facekeep.vision.detectors.mtcnn import CREDIBLE, MtcnnDetector
from facekeep.vision.detectors.mtcnn_stages import Mtcnn
from facekeep.vision.embedders.network import NetworkEmbedder, Scaling
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.models import priors
from facekeep.vision.quality import QualityLimits
from facekeep.vision.runtime import Part, Runtime
from facekeep.vision.weights import WeightsFile, obtain, own_file, sha256_of

VGGFACE2 = WeightsFile(
    "20180402-114759-vggface2.pt",
    "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/"
    "20180402-114759-vggface2.pt",
    "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b",
)
COMMON_SHARE = 0.45  # chosen as SFace's is
CONVERSION = 1  # raise when `from_torch` writes different graphs, so that caches are rebuilt
SCALING = Scaling(centre=127.5, span=128)
NEEDS = "It needs the facenet extra, which brings torch: pip install '.[facenet]' in a clone."
QUALITY = QualityLimits(
    credible=CREDIBLE,
    min_confidence=0.95,
    min_size=44,
    min_detail=0.445,  # refuses 0.3% of LFW's faces, and all of them once blurred by σ = 3 px
    min_edge_sharpness=1.27,  # refuses 0.2%, and 86% once shaken by 13 px, which detail misses
    max_turn=0.65,
)
# Chosen as SFace's are, on the CASIA-WebFace weights. The floor must also stop strangers of one
# origin, whom these place close together, and it costs many right names.
LIMITS = Limits(
    floor=0.655,
    floor_step=0.02,
    look_alike=0.6,
    suspect=0.58,
    same=0.62,
    unlike_own=0.3,
    close=0.78,
    fixed_threshold=0.6,
)


def installed(settings: Settings) -> bool:
    """torch only converts the weights, so an install that has them converted can do without."""
    return _can_convert() or any(settings.models_dir.glob(f"facenet-*-onnx{CONVERSION}"))


def _can_convert() -> bool:
    return bool(find_spec("torch") and find_spec("facenet_pytorch"))


def model(settings: Settings) -> EmbeddingModel:
    own = own_file("FACEKEEP_FACENET_WEIGHTS", settings.facenet_weights, usual="vggface2")
    model_id = f"facenet-{(sha256_of(own) if own else VGGFACE2.sha256)[:12]}"

    def state_dict() -> Path:
        if not _can_convert():
            raise SetupError(f"FaceNet's weights cannot be converted. {NEEDS}")
        return own or obtain(VGGFACE2, settings.models_dir)

    def graphs() -> Path:
        folder = settings.models_dir / f"{model_id}-onnx{CONVERSION}"
        return converted(folder, "from_torch", state_dict)

    def load_detector(runtime: Runtime) -> MtcnnDetector:
        stages = (runtime.session(graphs() / f"{name}.onnx") for name in ("pnet", "rnet", "onet"))
        return MtcnnDetector(Mtcnn(*stages))

    def load_embedder(runtime: Runtime) -> NetworkEmbedder:
        name = "facenet" if runtime.on_cpu else "facenet-float32"  # accelerators lack int8 kernels
        session = runtime.session(graphs() / f"{name}.onnx")
        return NetworkEmbedder(session, SCALING)

    prior = priors.load("facenet", model_id, settings.prior_file)
    common = priors.common_direction(model_id, COMMON_SHARE, settings.prior_file)
    return EmbeddingModel(
        id=model_id,
        detector=Part("MTCNN", load_detector, graphs),
        alignment=LevelledBox(),
        embedder=Part(model_id, load_embedder, graphs),
        dimensions=512,
        prior=prior,
        quality=QUALITY,
        limits=replace(LIMITS.cautious() if prior.borrowed else LIMITS, common=common),
    )
