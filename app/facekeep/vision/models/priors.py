"""Priors as files: the one that ships, and those that `facekeep evaluate` measures."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np

from facekeep.errors import SetupError
from facekeep.matching.calibration import RATES, Prior


def load(backend: str, model_id: str, own: Path | None = None) -> Prior:
    """From `own` if that file has the backend. One that names other weights counts as borrowed."""
    priors = json.loads(files("facekeep.vision.models").joinpath("priors.json").read_text())
    try:
        fields = (priors | (json.loads(own.read_bytes()) if own else {}))[backend]
        people, curves = np.array(fields["people"], int), np.array(fields["curves"], float)
        if curves.shape != (len(people), len(RATES)) or not (np.diff(curves) > 0).all():
            raise ValueError("each gallery size needs a rising curve")
        rows = tuple(map(tuple, curves.tolist()))
        borrowed = not str(fields.get("measured_on")).endswith(model_id)
        return Prior(tuple(people.tolist()), rows, float(fields["headroom"]), borrowed)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SetupError(
            f"{own} is not a prior from `facekeep evaluate --protocol prior`: {error}"
        ) from error


def as_document(backend: str, prior: Prior, source: str) -> dict[str, object]:
    """`source` ends in the model's id."""
    fields = {"people": prior.people, "curves": prior.curves, "headroom": prior.headroom}
    return {backend: {"measured_on": source, **fields}}
