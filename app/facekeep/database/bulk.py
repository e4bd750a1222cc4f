"""Many rows in or out, with as little work in Python for each as can be."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    Text,
    cast,
    column,
    func,
    insert,
    literal,
    select,
)

ISO_8601 = 'YYYY-MM-DD"T"HH24:MI:SS.US"+00:00"'


def as_utc_text(moment: Any) -> ColumnElement[str]:
    """As `isoformat` would write it, to the microsecond. The column keeps its name."""
    return func.to_char(func.timezone("UTC", moment), ISO_8601, type_=Text).label(moment.key)


def insert_rows(connection: Connection, table: Any, rows: Sequence[Any], **same: Any) -> None:
    """Dicts or dataclasses, with all of the table's columns but those that are the `same`."""
    columns = table.__table__.columns
    own = [column(one.name, one.type) for one in columns if one.name not in same]
    text = cast(literal(msgspec.json.encode(rows).decode(), Text), JSON)
    given = func.json_to_recordset(text).table_valued(*own).render_derived(with_types=True)
    constants = (literal(value, columns[name].type) for name, value in same.items())
    connection.execute(
        insert(table).from_select([*given.c.keys(), *same], select(given, *constants))
    )
