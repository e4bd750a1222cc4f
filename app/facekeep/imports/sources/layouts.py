"""A layout is one way to tell whom a collection's files show. Hints are what its owner has said."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from facekeep.imports.sources.entries import Entry
from facekeep.names import name_key

LayoutKind = Literal["folders", "files", "table"]
INNERMOST = -1  # as a depth


@dataclass(frozen=True)
class Hints:
    layout: LayoutKind | None = None
    depth: int | None = None  # of the people's folders: 1 for the top ones
    table: str | None = None
    photo_column: str | None = None
    person_column: str | None = None  # several are joined by +
    display_column: str | None = None
    encoding: str | None = None

    @property
    def about_a_table(self) -> bool:
        columns = (self.photo_column, self.person_column, self.display_column)
        return self.layout == "table" or bool(self.table or any(columns))


@dataclass(frozen=True)
class Options:
    hints: Hints
    face: str | None = None
    force: bool = False


@dataclass(frozen=True, eq=False)
class Layout:
    kind: LayoutKind
    entries: list[Entry]
    depth: int | None = None
    notes: tuple[str, ...] = ()  # they name no person
    table: str | None = None  # its path among the files

    @cached_property
    def people(self) -> dict[str, int]:
        """How many files each has, under their first spelling."""
        spellings: dict[str, str] = {}
        named = (entry.person for entry in self.entries if entry.person)
        return Counter(spellings.setdefault(name_key(name), name) for name in named)

    @property
    def description(self) -> str:
        if self.kind != "folders":
            return {"files": "files named after people", "table": "a table"}[self.kind]
        if self.depth == INNERMOST:
            return "an innermost folder for each person"
        return f"a folder for each person, at depth {self.depth}"


def known_encoding(name: str | None) -> str | None:
    try:
        b"a".decode(name or "utf-8", "ignore")
    except (LookupError, ValueError) as error:
        raise ValueError("must be an encoding, such as cp866") from error
    return name
