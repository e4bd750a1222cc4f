"""Priors as files: the one that ships, and those that `facekeep evaluate` measures."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from facekeep.errors import SetupError
from facekeep.matching.arrays import unit
from facekeep.matching.calibration import RATES, Prior
from facekeep.matching.common_direction import CommonDirection

DIRECTIONS = "common_directions"  # by the id of the model


def load(backend: str, model_id: str, own: Path | None = None) -> Prior:
    """From `own` if that file has the backend. One that names other weights counts as borrowed."""
    with _blaming(own):
        fields = (_shipped() | (json.loads(own.read_bytes()) if own else {}))[backend]
        people, curves = np.array(fields["people"], int), np.array(fields["curves"], float)
        if curves.shape != (len(people), len(RATES)) or not (np.diff(curves) > 0).all():
            raise ValueError("each gallery size needs a rising curve")
        rows = tuple(map(tuple, curves.tolist()))
        borrowed = not str(fields.get("measured_on")).endswith(model_id)
        return Prior(tuple(people.tolist()), rows, float(fields["headroom"]), borrowed)


def common_direction(model_id: str, share: float, own: Path | None) -> CommonDirection | None:
    """None for weights that it has not been measured on, since each network has its own."""
    with _blaming(own):
        measured = json.loads(own.read_bytes()).get(DIRECTIONS, {}) if own else {}
        vector = (_shipped()[DIRECTIONS] | measured).get(model_id)
        return CommonDirection(unit(np.array(vector, np.float32)), share) if vector else None


def _shipped() -> dict[str, Any]:
    return json.loads(files("facekeep.vision.models").joinpath("priors.json").read_text())


@contextmanager
def _blaming(own: Path | None) -> Iterator[None]:
    try:
        yield
    except (AttributeError, OSError, ValueError, KeyError, TypeError) as error:
        raise SetupError(
            f"{own} is not a prior from `facekeep evaluate --protocol prior`: {error}"
        ) from error


def as_document(backend: str, prior: Prior, source: str) -> dict[str, object]:
    """`source` ends in the model's id."""
    fields = {"people": prior.people, "curves": prior.curves, "headroom": prior.headroom}
    return {backend: {"measured_on": source, **fields}}
