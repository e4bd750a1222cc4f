"""What may name a person or a gallery, and when two names are one."""

import re
import unicodedata

from facekeep.errors import InvalidInputError

MAX_NAME_LENGTH = 200
GALLERY_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
DEFAULT_GALLERY = "default"


def name_key(name: str) -> str:
    """Equal for names that differ only in case, outer spaces or Unicode form."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return unicodedata.normalize("NFKC", folded).strip()


def mentions(text: str, key: str) -> bool:
    """Whether the name's words stand in `text`, however they are joined: Ada_Byron2.jpg."""
    words = re.findall(r"[^\W_]+", key)
    pattern = r"(?<![^\W\d_])" + r"[\W_]*".join(words) + r"(?![^\W\d_])"
    return bool(words and re.search(pattern, name_key(text)))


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


def check_gallery_name(name: str) -> str:
    if not re.fullmatch(GALLERY_NAME, name):
        raise InvalidInputError(
            "A gallery's name is up to 64 of A-Z, a-z, 0-9, _, . and -, "
            "and starts with a letter or digit."
        )
    return name
