"""YuNet → ArcFace (Deng, Guo, Xue and Zafeiriou, 2019): InsightFace's file, or one like it."""

from dataclasses import replace
from pathlib import Path

from facekeep.errors import SetupError
from facekeep.matching.limits import Limits
from facekeep.settings import Settings
from facekeep.vision.alignments import FivePoints
from facekeep.vision.embedders.network import Scaling
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.models import priors, yunet
from facekeep.vision.weights import WeightsFile, obtain, own_file, sha256_of

MOBILE = WeightsFile(
    "w600k_mbf.onnx",
    "https://github.com/deepinsight/insightface/releases/download/v0.7/buffalo_sc.zip",
    "9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
)
SETTING = "FACEKEEP_ARCFACE_WEIGHTS"
SCALING = Scaling(centre=127.5, span=127.5)
# Chosen as SFace's are.
LIMITS = Limits(
    floor=0.385,
    floor_step=0.018,
    look_alike=0.42,
    suspect=0.36,
    same=0.38,
    unlike_own=0.19,
    close=0.52,
    fixed_threshold=0.3,
)
COMMON_SHARE = 0.6
GOOD_LENGTH = 21


def model(settings: Settings) -> EmbeddingModel:
    own = own_file(SETTING, settings.arcface_weights, usual="w600k_mbf")
    model_id = f"arcface-{(sha256_of(own) if own else MOBILE.sha256)[:12]}"

    def source() -> Path:
        return own or obtain(MOBILE, settings.models_dir)

    prior = priors.load("arcface", model_id, settings.prior_file)
    common = priors.common_direction(model_id, COMMON_SHARE, settings.prior_file)
    return EmbeddingModel(
        id=model_id,
        detector=yunet.detector(settings),
        alignment=FivePoints(),
        embedder=yunet.embedder(settings, model_id, source, SCALING),
        dimensions=_dimensions(own) if own else 512,
        prior=prior,
        quality=yunet.QUALITY,
        limits=replace(LIMITS.cautious() if prior.borrowed else LIMITS, common=common),
        good_length=None if own else GOOD_LENGTH,
    )


def _dimensions(file: Path) -> int:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load(file, format="protobuf", load_external_data=False).graph
        [output], pixels = graph.output, graph.input[0]
        takes, gives = (
            [d.dim_value for d in v.type.tensor_type.shape.dim[1:]] for v in (pixels, output)
        )
    except (DecodeError, ValueError, IndexError):
        takes = gives = []
    if takes != [3, FivePoints.SIDE, FivePoints.SIDE] or len(gives) != 1 or not gives[0]:
        raise SetupError(
            f"{SETTING}: {file} is not an ONNX network that takes a 3×112×112 face and gives one "
            "embedding."
        )
    return gives[0]
