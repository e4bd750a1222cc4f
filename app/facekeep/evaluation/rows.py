"""The shape in which a protocol gives its results."""

from typing import Any

Rows = list[dict[str, Any]]  # a table: each row by its columns
