"""Pages that stay stable while rows come and go."""

import base64
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, Row, Select, literal, tuple_

from facekeep.errors import InvalidInputError
from facekeep.names import storable

T = TypeVar("T")
Query = Select[*tuple[Any, ...]]
AnyRow = Row[*tuple[Any, ...]]
Order = Sequence[tuple[Any, Callable[[str], Any]]]


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_cursor: str | None


@dataclass(frozen=True)
class Window:
    limit: int = 100
    cursor: str | None = None


def serial(text: str) -> int:
    if not 0 <= int(text) < 2**63:
        raise ValueError("out of range")
    return int(text)


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def paginate(
    connection: Connection,
    query: Query,
    order: Order,
    window: Window,
    build: Callable[[AnyRow], T],
    *,
    backwards: bool = False,
) -> Page[T]:
    """`order` pairs each sort column, which `query` selects, with its parser from text."""
    columns = [column for column, _ in order]
    if window.cursor:
        try:
            parts = json.loads(base64.urlsafe_b64decode(window.cursor + "=="))
            if not storable("".join(parts)):
                raise ValueError("not text")
            after = [literal(read(p), c.type) for (c, read), p in zip(order, parts, strict=True)]
        except (ValueError, TypeError, RecursionError, OverflowError) as error:
            raise InvalidInputError("`cursor` is not a `next_cursor` of this list.") from error
        place, last_seen = tuple_(*columns), tuple_(*after)
        query = query.where(place < last_seen if backwards else place > last_seen)
    ordered = query.order_by(*(column.desc() if backwards else column for column in columns))
    rows = connection.execute(ordered.limit(window.limit + 1)).all()
    cursor = None
    if len(rows) > window.limit:
        last = [str(getattr(rows[window.limit - 1], column.key)) for column in columns]
        cursor = base64.urlsafe_b64encode(json.dumps(last).encode()).decode().rstrip("=")
    return Page([build(row) for row in rows[: window.limit]], cursor)
