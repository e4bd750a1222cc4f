"""Vectors to and from Postgres."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pgvector.sqlalchemy import Vector
from sqlalchemy import ColumnElement, Dialect, LargeBinary, func


class Embedding(Vector):
    """Written with the nine digits that float32 needs, in a quarter of the library's time."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[np.ndarray | None], str | None]:
        return _as_text


def _as_text(vector: np.ndarray | None) -> str | None:
    if vector is None:
        return None
    return "[" + ",".join(["%.9g"] * len(vector)) % tuple(vector.tolist()) + "]"


def packed(column: Any) -> ColumnElement[bytes]:
    """A vector in pgvector's binary form, which parses far faster than its text."""
    return func.vector_send(column, type_=LargeBinary)


def unpack(values: Sequence[bytes]) -> np.ndarray:
    """→ (n, dimensions) float32. Each value is a 4-byte header and big-endian floats."""
    if not values:
        return np.empty((0, 0), np.float32)
    rows = np.frombuffer(b"".join(values), ">f4").reshape(len(values), -1)
    return rows[:, 1:].astype(np.float32)


def similarity(column: Any, vector: Any) -> ColumnElement[float]:
    return -column.max_inner_product(vector)
