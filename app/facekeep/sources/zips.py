"""A zip of a folder for each person. Nothing is ever extracted to disk."""

import zipfile
import zlib
from functools import partial
from typing import IO

from bs4 import UnicodeDammit

from facekeep.errors import BadImageError, InvalidInputError, TooLargeError
from facekeep.sources.entries import Entry, is_clutter, people_of
from facekeep.vision.decoding import MAX_BYTES, check_size

MAX_FILES = 100_000
MAX_EXPANSION, FREE_BYTES = 20, 128 * 2**20  # photos hardly compress; a bomb does
UTF8_FLAG, ENCRYPTED_FLAG = 0x800, 0x1
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


def entries(file: IO[bytes]) -> list[Entry]:
    size = file.seek(0, 2)
    try:
        archive = zipfile.ZipFile(file)
    except DAMAGED as error:
        raise InvalidInputError("The file is not a zip, or is cut short.") from error
    if len(archive.infolist()) > MAX_FILES:
        raise TooLargeError(f"The zip holds over {MAX_FILES:,} files. Split it.")
    named = zip(_paths(archive.infolist()), archive.infolist(), strict=True)
    kept = [
        (p, m) for p, m in named if not p.endswith("/") and not any(map(is_clutter, p.split("/")))
    ]
    kept.sort(key=lambda pair: pair[0])
    if sum(member.file_size for _, member in kept) > max(FREE_BYTES, MAX_EXPANSION * size):
        raise TooLargeError(f"The zip would expand over {MAX_EXPANSION} times, as photos never do.")
    people = people_of([path for path, _ in kept])
    return [
        Entry(path, person, partial(_read, archive, member))
        for (path, member), person in zip(kept, people, strict=True)
    ]


def _paths(members: list[zipfile.ZipInfo]) -> list[str]:
    """macOS writes UTF-8 names without saying so, and Windows writes its own code page."""
    paths = [member.filename for member in members]
    unmarked = [
        i for i, m in enumerate(members) if not (m.flag_bits & UTF8_FLAG or paths[i].isascii())
    ]
    # Python has read them as code page 437, except where a field of their own gave Unicode.
    unmarked = [
        i for i in unmarked if paths[i] == members[i].orig_filename and "\n" not in paths[i]
    ]
    if unmarked:
        raw = "\n".join(paths[index] for index in unmarked).encode("cp437")
        text = UnicodeDammit(raw, user_encodings=["utf-8", "cp850"]).unicode_markup or ""
        for index, path in zip(unmarked, text.split("\n"), strict=True):
            paths[index] = path
    return [path.replace("\\", "/").lstrip("/") for path in paths]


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
