"""Turns facenet-pytorch's networks into ONNX files. Runs as a child process, since it needs torch.

python -m facekeep.vision.conversion.from_torch STATE_DICT OUT_DIR
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import facenet_pytorch
import numpy as np
import torch
from onnxruntime import quantization

from facekeep.vision.crops import BOX_SIDE
from facekeep.vision.models.facenet import SCALING, VGGFACE2
from facekeep.vision.weights import sha256_of

# These files predate torch's safe format, so their checksums vouch for them instead.
TRUSTED = {
    VGGFACE2.sha256,
    "a2a71925e0b9996a42f63e47efc1ca19043e69558b5c523b978d611dfae49c8f",  # pnet.pt
    "bbb937de72efc9ef83b186c49f5f558467a1d7e3453a8ece0d71a886633f6a86",  # rnet.pt
    "165bfbe42940416ccfb977545cf0e976d5bf321f67083ae2aaaa5c764280118d",  # onet.pt
}


def load_state(path: Path) -> dict[str, Any]:
    state = torch.load(path, map_location="cpu", weights_only=sha256_of(path) not in TRUSTED)
    return {name: value for name, value in state.items() if not name.startswith("logits.")}


def export(network: Any, side: int, free_axes: dict[int, str], path: Path) -> None:
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, side, side),),
        path,
        input_names=["pixels"],
        dynamic_axes={"pixels": free_axes},
        opset_version=17,
        dynamo=False,
    )


class Ellipses:
    """Calibration images for int8. Blurred blobs span the same ranges as faces do."""

    def __init__(self, count: int = 48) -> None:
        self._left = count
        self._random = np.random.default_rng(0)

    def get_next(self) -> dict[str, np.ndarray] | None:
        if not self._left:
            return None
        self._left -= 1
        draw = self._random.integers
        image = np.full((BOX_SIDE, BOX_SIDE, 3), draw(0, 256, 3), np.uint8)
        for _ in range(draw(10, 60)):
            centre, axes = draw(0, BOX_SIDE, 2).tolist(), draw(3, 60, 2).tolist()
            colour = np.clip(draw(0, 256) + draw(-50, 50, 3), 0, 255).tolist()
            cv2.ellipse(image, centre, axes, int(draw(180)), 0, 360, colour, -1)
        return {"pixels": SCALING(cv2.GaussianBlur(image, (0, 0), self._random.uniform(0.6, 3)))}


class SplitPReLU(torch.nn.Module):  # type: ignore[misc]
    """PReLU as a·x + (1 − a)·relu(x). ONNX Runtime's own takes as long as the convolutions do."""

    def __init__(self, slopes: Any) -> None:
        super().__init__()
        self.linear, self.rectified = self._scale(slopes), self._scale(1 - slopes)

    @staticmethod
    def _scale(factors: Any) -> Any:
        # As a depthwise convolution it stays in the runtime's blocked memory layout.
        layer = torch.nn.Conv2d(len(factors), len(factors), 1, groups=len(factors), bias=False)
        layer.weight.data = factors.reshape(-1, 1, 1, 1)
        return layer

    def forward(self, x: Any) -> Any:
        return self.linear(x) + self.rectified(torch.relu(x))


def widen(network: Any) -> None:
    """Pads P-Net's 10 channels to 16 with zeros: that layout needs a multiple of 4."""
    pad = torch.nn.functional.pad
    network.conv1.weight.data = pad(network.conv1.weight.data, (0, 0, 0, 0, 0, 0, 0, 6))
    network.conv1.bias.data = pad(network.conv1.bias.data, (0, 6))
    network.prelu1.weight.data = pad(network.prelu1.weight.data, (0, 6))
    network.conv2.weight.data = pad(network.conv2.weight.data, (0, 0, 0, 0, 0, 6))


def convert_mtcnn(out: Path) -> None:
    bundled = Path(facenet_pytorch.__file__).parent / "data"
    for name, stage, side, free_axes in (
        ("pnet", facenet_pytorch.PNet, 12, {2: "height", 3: "width"}),
        ("rnet", facenet_pytorch.RNet, 24, {0: "patches"}),
        ("onet", facenet_pytorch.ONet, 48, {0: "patches"}),
    ):
        network = stage(pretrained=False)
        network.load_state_dict(load_state(bundled / f"{name}.pt"))
        if name == "pnet":
            widen(network)
        for layer in range(1, 5 if name == "onet" else 4):
            slopes = getattr(network, f"prelu{layer}").weight.data
            setattr(network, f"prelu{layer}", SplitPReLU(slopes))
        export(network, side, free_axes, out / f"{name}.onnx")


def convert_facenet(weights: Path, out: Path) -> None:
    network = facenet_pytorch.InceptionResnetV1()
    try:
        network.load_state_dict(load_state(weights))
    except Exception as error:
        raise SystemExit(
            "it is not a state dict for facenet-pytorch's InceptionResnetV1 that torch can "
            f"load safely ({type(error).__name__})."
        ) from error
    exact = out / "facenet-float32.onnx"
    export(network, BOX_SIDE, {}, exact)
    quantization.quantize_static(
        exact,
        out / "facenet.onnx",
        Ellipses(),
        op_types_to_quantize=["Conv", "Relu", "Add", "Mul", "Concat", "MaxPool"],
        per_channel=True,
        reduce_range=True,  # full-range weights overflow on CPUs without VNNI
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )


if __name__ == "__main__":
    convert_facenet(Path(sys.argv[1]), Path(sys.argv[2]))
    convert_mtcnn(Path(sys.argv[2]))
