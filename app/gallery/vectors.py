"""Vectors to and from Postgres."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pgvector.sqlalchemy import Vector
from sqlalchemy import ColumnElement, Dialect, LargeBinary, func

from app.matching.arrays import DIMENSIONS

_TEXT = "[" + ",".join(["%.9g"] * DIMENSIONS) + "]"


class Embedding(Vector):
    """Written with the nine digits that float32 needs, in a quarter of the library's time."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[np.ndarray | None], str | None]:
        return lambda vector: None if vector is None else _TEXT % tuple(vector.tolist())


def packed(column: Any) -> ColumnElement[bytes]:
    """A vector in pgvector's binary form, which parses far faster than its text."""
    return func.vector_send(column, type_=LargeBinary)


def unpack(values: Iterable[bytes]) -> np.ndarray:
    """→ (n, 512) float32. Each value is a 4-byte header and big-endian floats."""
    rows = np.frombuffer(b"".join(values), ">f4").reshape(-1, DIMENSIONS + 1)
    return rows[:, 1:].astype(np.float32)


def similarity(column: Any, vector: Any) -> ColumnElement[float]:
    return -column.max_inner_product(vector)
