"""Minivision's two Silent Face Anti-Spoofing networks, and one trained on CelebA-Spoof."""

from functools import partial
from pathlib import Path

from facekeep.settings import Settings
from facekeep.vision.liveness import Blend, Recipe, close_view, wide_view
from facekeep.vision.runtime import Part, Runtime
from facekeep.vision.weights import WeightsFile, obtain

HOST = "https://raw.githubusercontent.com"
MINIVISION = f"{HOST}/yakhyo/face-anti-spoofing/c175efef505bc275f7835cc9aa2aecab305ac184/weights"
CELEBA = f"{HOST}/johnraivenolazo/face-antispoof-onnx/2b9830bb0eccafddcf0abcedf5c6ad506f0a1142"


def _file(folder: str, name: str, sha256: str) -> WeightsFile:
    return WeightsFile(name, f"{folder}/{name}", sha256)


NETWORKS = {
    _file(
        MINIVISION,
        "MiniFASNetV2.onnx",
        "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e",
    ): Recipe(partial(wide_view, 2.7), live_class=1, share=0.3),
    _file(
        MINIVISION,
        "MiniFASNetV1SE.onnx",
        "d819a69bac6b9ade2a0f4d9b60b618e1260f7bf3ba1fddff6c5d82131cb1083f",
    ): Recipe(partial(wide_view, 4), live_class=1, share=0.3),
    _file(
        f"{CELEBA}/models/best/98.20",
        "best_model.onnx",
        "af2381b88f38769222ed93379e12444e2a50814575de1c46170de570c55a42b6",
    ): Recipe(close_view, live_class=0, share=0.4),
}


def part(settings: Settings) -> Part[Blend]:
    def files() -> list[Path]:
        return [obtain(file, settings.models_dir) for file in NETWORKS]

    def load(runtime: Runtime) -> Blend:
        sessions = (runtime.session(path) for path in files())
        return Blend(list(zip(sessions, NETWORKS.values(), strict=True)))

    return Part("The check for liveness", load, files)
