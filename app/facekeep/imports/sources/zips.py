"""A zip's files. Nothing is ever extracted to disk."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO

from facekeep.errors import BadImageError, InvalidInputError, TooLargeError, UnclearEncodingError
from facekeep.imports.sources.entries import Collection, Entry, collection, with_slashes
from facekeep.names import printable
from facekeep.vision.inputs import MAX_BYTES, check_size

MAX_FILES = 100_000
MAX_EXPANSION, FREE_BYTES = 20, 128 * 2**20  # photos hardly compress; a bomb does
ENCRYPTED_FLAG = 0x1
# Windows writes names in the code page of its language, and does not say which.
CODE_PAGES = {
    "cp850": "Western European",
    "cp852": "Central European",
    "cp866": "Cyrillic",
    "cp737": "Greek",
    "cp857": "Turkish",
    "cp775": "Baltic",
    "cp862": "Hebrew",
    "cp720": "Arabic",
    "cp932": "Japanese",
    "gbk": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


def of_zip(file: IO[bytes], encoding: str | None = None) -> Collection:
    """`encoding` is that of the names which are not marked as UTF-8."""
    size = file.seek(0, 2)
    try:
        archive = zipfile.ZipFile(file, metadata_encoding=encoding or "utf-8")
    except UnicodeDecodeError as error:
        raise UnclearEncodingError(
            f"The names in the zip are not in {encoding or 'UTF-8'}. Give the `encoding` of the "
            "computer that made it, such as cp850 (Western Europe), cp852 (Central Europe), cp866 "
            "(Cyrillic) or cp932 (Japanese).",
            encodings=list(_as_others_read_it(file)),
        ) from error
    except DAMAGED as error:
        raise InvalidInputError("The file is not a zip, or is cut short.") from error
    if len(archive.infolist()) > MAX_FILES:
        raise TooLargeError(f"The zip holds over {MAX_FILES:,} files. Split it.")
    members = [(with_slashes(member.filename), member) for member in archive.infolist()]
    if sum(member.file_size for _, member in members) > max(FREE_BYTES, MAX_EXPANSION * size):
        raise TooLargeError(f"The zip would expand over {MAX_EXPANSION} times, as photos never do.")
    return collection(
        Entry(path, "", partial(_read, archive, member))
        for path, member in members
        if not path.endswith("/")
    )


def _as_others_read_it(file: IO[bytes]) -> Iterator[dict[str, object]]:
    for encoding, label in CODE_PAGES.items():
        with suppress(*DAMAGED):
            paths = zipfile.ZipFile(file, metadata_encoding=encoding).namelist()
            parts = (part for path in paths for part in path.split("/") if not part.isascii())
            names = [printable(name) for name in dict.fromkeys(parts)][:3]
            yield {"encoding": encoding, "label": label, "names": names}


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_size(member.file_size)
    if member.flag_bits & ENCRYPTED_FLAG:
        raise InvalidInputError("The file is encrypted. Zip it without a password.")
    # Python bounds what these two expand to, whatever the header claims, but not bzip2 or LZMA.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInputError("The file has an unusual compression. Zip it with Deflate.")
    try:
        with archive.open(member) as file:
            return file.read(MAX_BYTES + 1)
    except DAMAGED as error:
        raise BadImageError("The file is damaged within the zip.") from error
