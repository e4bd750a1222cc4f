"""The person's name in a file's name, such as Ann Lee_2, Ann Lee2 or Ann Lee passport 2021-05."""

import re
from collections.abc import Collection, Iterator, Sequence

_APART = r"[ _.,-]+"
_YEAR = r"(?:19|20)\d\d"
_MONTH = r"jan(?:uary)?|feb(?:ruary)?|march|april|may|june|july|aug(?:ust)?"
_MONTH += r"|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
_DATE = (
    rf"{_YEAR}(?:[-_.]?\d\d){{0,2}}(?:[ _T-]\d\d(?:[-_.]?\d\d){{2}})?"
    rf"|\d\d?[-_.](?:\d\d?[-_.])?{_YEAR}|\d\d\.\d\d\.\d\d"
)
_LABEL = r"passport|badge|headshot|portrait|selfie|photo|foto|picture|image|img|profile|cropped"
_LABEL_OR_SURNAME = r"pic|front|final|edited|copy|visa|id|old|new"
_EXTRA = rf"{_DATE}|(?:{_LABEL}|(?-i:{_LABEL_OR_SURNAME}|ID))\d*"
COUNTER = re.compile(r"(?i)( - copy| copy)?\s*(\(\d+\)|[ _-]\d{1,4})?$")
JOINED_COUNTER = re.compile(r"(?<=[^\W\d_A-Z])\d{1,4}$")  # not the number in A12
DATED = re.compile(rf"(?:{_DATE})$")
EXTRA = re.compile(rf"(?i)^(?:{_EXTRA}){_APART}|{_APART}(?:{_EXTRA})$|\s*\((?:{_EXTRA})\)$")
MAY_BE_A_DATE = re.compile(rf"(?i){_APART}(?:{_MONTH}){_APART}{_YEAR}$")


def ways_to_read(stems: Sequence[str]) -> Iterator[list[str]]:
    """A name for each stem, the likeliest way first. An empty stem gives none."""
    yield (plain := [_without_extras(stem) for stem in stems])
    yield [JOINED_COUNTER.sub("", name) for name in plain]  # as in Ann2
    yield [stem if DATED.search(stem) else COUNTER.sub("", stem) or stem for stem in stems]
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
    undated = MAY_BE_A_DATE.sub("", stem)
    name = undated if len(_words(undated)) > 1 else stem  # Theresa May 2021 keeps her surname
    while (shorter := EXTRA.sub("", name, count=1)) != name and any(map(str.isalnum, shorter)):
        name = shorter
    shorter = COUNTER.sub("", name) or name
    if len(_words(shorter)) > 1:  # a single word may be a number with letters, such as E1001
        shorter = JOINED_COUNTER.sub("", shorter)
    return _without_extras(shorter) if shorter != name and EXTRA.search(shorter) else shorter
