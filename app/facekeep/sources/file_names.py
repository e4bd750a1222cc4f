"""The person's name in a file's name, such as Ann Lee_2, Ann Lee2 or Ann Lee passport 2021-05."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

_APART = r"[ _.,-]+"
_DATE = r"(?:19|20)\d\d(?:[-_.]?\d\d){0,2}|\d\d?[-_.](?:\d\d?[-_.])?(?:19|20)\d\d"
_LABEL = (
    r"passport|badge|headshot|portrait|selfie|photo|foto|picture|pic|image|img|profile|front"
    r"|cropped|edited|final|copy"
)
COUNTER = re.compile(r"(?i)( - copy| copy)?\s*(\(\d+\)|[ _-]\d{1,4})?$")
JOINED_COUNTER = re.compile(r"(?<=[^\W\d_])\d{1,4}$")
EXTRA = re.compile(
    rf"(?i)^(?:{_DATE}|{_LABEL}){_APART}|{_APART}(?:{_DATE}|(?:{_LABEL})\d*)$|\s*\([^()]*\)$"
)


def ways_to_read(stems: Sequence[str]) -> Iterator[list[str]]:
    """A name for each stem, the likeliest way first. An empty stem gives none."""
    yield (plain := [_without_extras(stem) for stem in stems])
    yield [JOINED_COUNTER.sub("", name) for name in plain]  # as in Ann2
    yield _shared_beginnings(plain)
    yield [COUNTER.sub("", stem) or stem for stem in stems]
    yield list(stems)  # as in E-1001, where the number is no counter


def has_a_remark(names: Collection[str]) -> bool:
    """Whether these seem to hold more than names: Ann Lee gym, or one last word on them all."""
    long = [words for words in map(_words, names) if len(words) > 2]
    if any(words[0].istitle() and words[1].istitle() and words[-1].islower() for words in long):
        return True
    return len(long) == len(names) > 1 and len({words[-1] for words in long}) == 1


def _words(name: str) -> list[str]:
    return re.split("[ _]+", name)


def _without_extras(stem: str) -> str:
    """Takes off dates, counters, and words for a kind of photo, while letters are left."""
    name = stem
    while (shorter := EXTRA.sub("", name, count=1)) != name and any(map(str.isalnum, shorter)):
        name = shorter
    shorter = COUNTER.sub("", name) or name
    if len(_words(shorter)) > 1:  # a single word may be a number with letters, such as E1001
        shorter = JOINED_COUNTER.sub("", shorter)
    return _without_extras(shorter) if shorter != name and EXTRA.search(shorter) else shorter


def _shared_beginnings(names: Sequence[str]) -> list[str]:
    """For Ann Lee beach and Ann Lee office: the most words, two at least, that two share."""

    def beginnings(name: str) -> list[str]:
        return [name[: word.end()] for word in re.finditer(r"[^ _]*[^ _-]", name)][1:]

    counts = Counter(start for name in set(names) for start in beginnings(name))
    shared = ([start for start in beginnings(name) if counts[start] > 1] for name in names)
    return [starts[-1] if starts else name for starts, name in zip(shared, names, strict=True)]
