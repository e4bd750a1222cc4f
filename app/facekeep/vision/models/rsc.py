"""Viola-Jones → dlib's landmarks → mesh warp, as in Fontaine, Achanta and Süsstrunk's paper."""

import math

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


def model(settings: Settings, lender: Model | None = None) -> Model:
    """Viola-Jones sees only frontal faces, so `lender`'s detector finds the crop if it can."""
    return Model(
        id="rsc",
        detector=lender.detector if lender else Part("ViolaJones", lambda _: ViolaJones()),
        alignment=WholeCrop(),
        embedder=Part("warp", lambda _: Warper(obtain(LANDMARKS, settings.models_dir))),
        dimensions=math.prod(WARP_SHAPE),
        prior=priors.load("rsc", settings.prior_file),
        quality=lender.quality if lender else QUALITY,
    )
