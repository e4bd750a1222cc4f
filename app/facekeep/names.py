"""What may name a person, a gallery or a backend, and when two names are one."""

import re
import unicodedata
import zoneinfo
from typing import Literal

from facekeep.errors import InvalidInputError

BackendName = Literal["sface", "arcface", "facenet", "rsc"]
MAX_NAME_LENGTH = 200
GALLERY_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
DEFAULT_GALLERY = "default"
MAX_SORT_KEY = 600  # characters: an index entry holds 2,700 bytes
# Letters that Unicode does not take apart.
PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th"} | dict(zip("øłđðħı", "olddhi", strict=True))
)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, outer spaces or Unicode form."""
    parts = re.split("[ßẞ]", unicodedata.normalize("NFKC", name))  # Weiß is not Weiss
    return unicodedata.normalize("NFKC", "ß".join(part.casefold() for part in parts)).strip()


def unaccented(text: str) -> str:
    """As people type a name into a search, and expect it in a list."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name_key(text)))
    return unicodedata.normalize("NFC", bare).translate(PLAIN_LETTERS)


def sort_key(name: str, display_name: str | None) -> str:
    """What a person is sorted by, and searched in."""
    return unaccented(f"{display_name or ''} {name}")[:MAX_SORT_KEY]


def mentions(text: str, key: str) -> bool:
    """Whether the name's words stand in `text`, in any order, or joined up: Byron, Ada2.jpg."""
    words, text = re.findall(r"[^\W_]+", unaccented(key)), unaccented(text)

    def stands(word: str) -> bool:
        edge = r"\d" if word.isdigit() else r"[^\W\d_]"
        return bool(re.search(rf"(?<!{edge}){word}(?!{edge})", text))

    return bool(words) and (all(map(stands, words)) or stands("".join(words)))


def is_named_after(path: str, key: str) -> bool:
    """Whether a folder or the file itself has just that name, and perhaps a counter."""
    parts = re.sub(r"([ _-]?\(?\d{1,2}\)?)?\.\w+$", "", path).split("/")
    return any(mentions(part, key) and mentions(key, part) for part in parts)


def storable(text: str) -> bool:
    return not any(unicodedata.category(character) in ("Cc", "Cs") for character in text)


def printable(text: str) -> str:
    """For a report: what Postgres or a terminal would choke on becomes U+FFFD."""
    return "".join(character if storable(character) else "\ufffd" for character in text)


def clean_name(name: str) -> str:
    name, key = name.strip(), name_key(name)
    if not key:
        raise InvalidInputError("The person's name is empty.")
    if len(name) > MAX_NAME_LENGTH or len(key) > 3 * MAX_NAME_LENGTH:
        raise InvalidInputError(f"The person's name is over {MAX_NAME_LENGTH} characters long.")
    if not storable(name):
        raise InvalidInputError("The person's name has a control character or a broken letter.")
    if name in (".", ".."):
        raise InvalidInputError("A person cannot be named . or .., which no URL can hold.")
    return name


def clean_text(text: str | None, field: str) -> str | None:
    """A display name or a reference. None if it is blank."""
    text = (text or "").strip()
    if len(text) > MAX_NAME_LENGTH or not storable(text):
        raise InvalidInputError(
            f"`{field}` is over {MAX_NAME_LENGTH} characters long, or has a control character."
        )
    return text or None


def check_time_zone(name: str) -> str:
    if name not in zoneinfo.available_timezones() - {"localtime"}:
        raise InvalidInputError("The time zone must be a name such as Europe/Berlin, or UTC.")
    return name


def check_gallery_name(name: str) -> str:
    if not re.fullmatch(GALLERY_NAME, name):
        raise InvalidInputError(
            "A gallery's name is up to 64 of A-Z, a-z, 0-9, _, . and -, "
            "and starts with a letter or digit."
        )
    return name
