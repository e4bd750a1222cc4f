"""The detector that SFace and ArcFace share, and the loading of ONNX files."""

from collections.abc import Callable
from pathlib import Path

from facekeep.settings import Settings
from facekeep.vision.conversion.cache import converted
from facekeep.vision.detectors.yunet import YuNetDetector
from facekeep.vision.detectors.yunet_network import YuNet
from facekeep.vision.embedders.network import NetworkEmbedder, Scaling
from facekeep.vision.quality import QualityLimits
from facekeep.vision.runtime import Part, Runtime
from facekeep.vision.weights import WeightsFile, obtain

YUNET = WeightsFile.on_hugging_face(
    "opencv/face_detection_yunet",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
)
CONVERSION = 2  # raise when `from_onnx` writes different graphs, so that caches are rebuilt
BATCH = 32  # faces, on an accelerator
# On LFW, YuNet's boxes and nose offsets are within a few percent of MTCNN's, and so are the limits.
QUALITY = QualityLimits(
    credible=0.95,
    min_confidence=0.95,
    min_size=44,
    min_detail=0.445,
    min_edge_sharpness=1.27,
    max_turn=0.65,
)


def detector(settings: Settings) -> Part[YuNetDetector]:
    graphs = _graphs(
        settings, f"yunet-{YUNET.sha256[:12]}", lambda: obtain(YUNET, settings.models_dir)
    )

    def load(runtime: Runtime) -> YuNetDetector:
        session = runtime.session(graphs() / "float32.onnx", wide_from=3 * 256 * 256)
        return YuNetDetector(YuNet(session), runtime)

    return Part("YuNet", load, graphs)


def embedder(
    settings: Settings, model_id: str, source: Callable[[], Path], scaling: Scaling
) -> Part[NetworkEmbedder]:
    graphs = _graphs(settings, model_id, source)

    def load(runtime: Runtime) -> NetworkEmbedder:
        name, at_once = ("tuned.onnx", 1) if runtime.on_cpu else ("float32.onnx", BATCH)
        return NetworkEmbedder(runtime.session(graphs() / name), scaling, at_once)

    return Part(model_id, load, graphs)


def _graphs(settings: Settings, name: str, source: Callable[[], Path]) -> Callable[[], Path]:
    return lambda: converted(settings.models_dir / f"{name}-onnx{CONVERSION}", "from_onnx", source)
