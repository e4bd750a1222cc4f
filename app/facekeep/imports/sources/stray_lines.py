"""Tells a table's row for someone without a photo from a line that is about nobody."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

MOST_WORDS = 10
NOT_IN_A_NAME = re.compile(r"^[\W_]+(?<!['’ʻ])|[:=`<>|*#!?]")
FOOTER = re.compile(
    r"(?i)((grand |sub)?totals?|sum|count|end)\W*\d*|\d+ (rows?|records?|people|members)\b.*"
    r"|(exported|generated|printed|updated|created) (on|at|by|from|with|\d)\b.*|page \d.*"
    r"|(end of|total) .*"
)


def may_be_a_name(text: str) -> bool:
    return len(text.split()) <= MOST_WORDS and not (
        NOT_IN_A_NAME.search(text) or FOOTER.fullmatch(text)
    )


@dataclass(frozen=True)
class Shape:
    digits: bool
    several_words: bool
    ends_in_lower_case: bool

    @classmethod
    def of(cls, name: str) -> Self:
        words = name.split()
        return cls(any(map(str.isdigit, name)), len(words) > 1, words[-1].islower())


class StrayLines:
    def __init__(self, names: Iterable[str]) -> None:
        """`names` are those of the rows that have a photo."""
        self._shapes = {Shape.of(name) for name in names if name}

    def holds(self, name: str, *, misshapen_at_the_end: bool) -> bool:
        """A line below the last photo that is not shaped like a row must look like the names."""
        if not may_be_a_name(name):
            return True
        return not name or (
            misshapen_at_the_end and bool(self._shapes) and Shape.of(name) not in self._shapes
        )
