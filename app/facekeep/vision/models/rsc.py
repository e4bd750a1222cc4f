"""Viola-Jones → dlib's landmarks → mesh warp, as in Fontaine, Achanta and Süsstrunk's paper."""

import math
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from facekeep.errors import SetupError
from facekeep.settings import Settings
from facekeep.vision.alignments import WholeCrop
from facekeep.vision.detectors.viola_jones import ViolaJones
from facekeep.vision.model import Model
from facekeep.vision.models import facenet, priors
from facekeep.vision.runtime import Part
from facekeep.vision.warp.mesh import WARP_SHAPE
from facekeep.vision.warp.warper import Warper
from facekeep.vision.weights import WeightsFile, obtain

LANDMARKS = WeightsFile(
    "shape_predictor_68_face_landmarks.dat",
    "https://dlib.net/files/shape_predictor_68_face_landmarks.dat.bz2",
    "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
)
QUALITY = facenet.QUALITY  # Viola-Jones's boxes are brought to the size of MTCNN's

NEEDS = "It needs dlib: pip install dlib-bin."


def installed(settings: Settings) -> bool:
    return bool(find_spec("dlib"))


def model(settings: Settings, lender: Model | None = None) -> Model:
    """Viola-Jones sees only frontal faces, so `lender`'s detector finds the crop if it can."""

    @cache
    def landmarks() -> Path:
        _check_dlib()
        return obtain(LANDMARKS, settings.models_dir)

    return Model(
        id="rsc",
        detector=lender.detector if lender else Part("ViolaJones", lambda _: ViolaJones()),
        alignment=WholeCrop(),
        embedder=Part("warp", lambda _: Warper(landmarks()), landmarks),
        dimensions=math.prod(WARP_SHAPE),
        prior=priors.load("rsc", "rsc", settings.prior_file),
        quality=lender.quality if lender else QUALITY,
    )


def _check_dlib() -> None:
    """In a child process, since dlib's builds kill the one that loads them on a CPU without AVX."""
    child = subprocess.run([sys.executable, "-P", "-c", "import dlib"], capture_output=True)
    if child.returncode < 0:
        raise SetupError("dlib crashes on this CPU. Its builds need AVX.")
    if child.returncode:
        raise SetupError(f"dlib cannot be loaded. {NEEDS}")
