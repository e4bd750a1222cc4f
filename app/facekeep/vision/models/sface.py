"""YuNet → SFace (Zhong, Deng, Hu, Zhao, Li and Wen, 2021), as OpenCV publishes them."""

from dataclasses import replace

from facekeep.matching.limits import Limits
from facekeep.settings import Settings
from facekeep.vision.alignments import FivePoints
from facekeep.vision.embedders.network import Scaling
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.models import priors, yunet
from facekeep.vision.weights import WeightsFile, obtain

SFACE = WeightsFile.on_hugging_face(
    "opencv/face_recognition_sface",
    "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
SCALING = Scaling(centre=0, span=1)  # the graph does its own
# The floor passes under 2% of KinFaceW's children as their parent. The others are chosen with
# `facekeep evaluate --protocol review`, and `same` with `--protocol grouping --half 0`.
LIMITS = Limits(
    floor=0.46,
    floor_step=0.02,
    look_alike=0.5,
    suspect=0.44,
    same=0.47,
    unlike_own=0.27,
    close=0.6,
    fixed_threshold=0.363,  # OpenCV's own
)
# With `--protocol children`: about 0.1% of other small children pass, since other sets are harder.
COMMON_SHARE = 0.6
# Nine in ten frontal faces reach it. With more, over 1% of strangers in profile get a name.
GOOD_LENGTH = 10.7


def model(settings: Settings) -> EmbeddingModel:
    model_id = f"sface-{SFACE.sha256[:12]}"
    return EmbeddingModel(
        id=model_id,
        detector=yunet.detector(settings),
        alignment=FivePoints(),
        embedder=yunet.embedder(
            settings, model_id, lambda: obtain(SFACE, settings.models_dir), SCALING
        ),
        dimensions=128,
        prior=priors.load("sface", model_id, settings.prior_file),
        quality=yunet.QUALITY,
        limits=replace(
            LIMITS, common=priors.common_direction(model_id, COMMON_SHARE, settings.prior_file)
        ),
        good_length=GOOD_LENGTH,
    )
