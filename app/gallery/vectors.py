"""Vectors to and from Postgres."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, LargeBinary, func

from app.matching.arrays import DIMENSIONS


def packed(column: Any) -> ColumnElement[bytes]:
    """A vector in pgvector's binary form, which parses far faster than its text."""
    return func.vector_send(column, type_=LargeBinary)


def unpack(values: Iterable[bytes]) -> np.ndarray:
    """→ (n, 512) float32. Each value is a 4-byte header and big-endian floats."""
    rows = np.frombuffer(b"".join(values), ">f4").reshape(-1, DIMENSIONS + 1)
    return rows[:, 1:].astype(np.float32)


def similarity(column: Any, vector: Any) -> ColumnElement[float]:
    return -column.max_inner_product(vector)
