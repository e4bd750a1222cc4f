"""Labelled photos: any collection, and the research sets in their own layouts."""

import bz2
import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from facekeep.errors import InvalidInputError
from facekeep.evaluation.name_lists import listed
from facekeep.imports.sources.entries import Entry, looks_like_photo
from facekeep.imports.sources.folders import files_in, read_file
from facekeep.imports.sources.layouts import Hints
from facekeep.imports.sources.opening import layouts, open_collection
from facekeep.names import name_key
from facekeep.vision.crops import to_jpeg
from facekeep.vision.decoding import decode

KIN_PHOTO = re.compile(r"([fm][ds]_\d{3}_[12])\.jpg")
FERET_PHOTO = re.compile(r"(\d{5})_\d{6}_[a-z]{2}(_[a-z])?\.ppm(\.bz2)?")


@contextmanager
def open_dataset(path: Path, encoding: str | None = None) -> Iterator[list[Entry]]:
    if path.is_dir() and (research := _adience(path) or _feret(path) or _kin_face(path)):
        yield research
        return
    with open_collection(path, encoding) as collection:
        hints = Hints(None if collection.beside else "folders", encoding=encoding)
        entries = layouts(collection, hints)[0].entries
        labelled = [entry for entry in entries if entry.person]
        if len({entry.person for entry in labelled}) < 2:
            raise InvalidInputError(
                f"{path} has fewer than two people. Give a folder for each person, "
                "or a CSV of path and person."
            )
        yield [entry for entry in labelled if looks_like_photo(entry.path)] or labelled


def select(entries: list[Entry], without: Path | None, half: int | None) -> list[Entry]:
    """The halves are cut first, so that leaving someone out moves nobody to the other."""
    people = sorted({name_key(entry.person) for entry in entries})
    kept = set(people if half is None else people[half::2])
    if without:
        kept -= listed(without, people)
    return [entry for entry in entries if name_key(entry.person) in kept]


def _kin_face(root: Path) -> list[Entry]:
    """KinFaceW: each file is a person of its own."""
    found = ((path, KIN_PHOTO.fullmatch(path.rpartition("/")[2])) for path in files_in(root))
    return [Entry(path, name[1], partial(_framed, root / path)) for path, name in found if name]


def _framed(path: Path) -> bytes:
    """Its 64×64 crops need doubling, and a border, to pass for photos."""
    doubled = cv2.resize(
        decode(read_file(path)).pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC
    )
    return to_jpeg(np.pad(doubled, [(32, 32), (32, 32), (0, 0)], constant_values=128), quality=100)


def _adience(root: Path) -> list[Entry]:
    """fold_N_data.txt beside `faces` or `aligned`. Only the face's id is read as a label."""
    folder, prefix = ("faces", "coarse_tilt_aligned_face")
    if not (root / folder).is_dir():
        folder, prefix = ("aligned", "landmark_aligned_face")
    people = {}
    for fold in sorted(root.glob("fold_[0-9]_data.txt")):
        for row in csv.DictReader(fold.read_text("utf-8").splitlines(), delimiter="\t"):
            name = f"{prefix}.{row['face_id']}.{row['original_image']}"
            people[f"{folder}/{row['user_id']}/{name}"] = row["face_id"]
    return [Entry(path, person, partial(read_file, root / path)) for path, person in people.items()]


def _feret(root: Path) -> list[Entry]:
    """The first five digits name the person. `smaller` and `thumbnails` repeat `images`."""
    photos: dict[str, Entry] = {}
    for path in files_in(root):
        *folders, name = path.split("/")
        if (match := FERET_PHOTO.fullmatch(name)) and not {"smaller", "thumbnails"} & {*folders}:
            read = partial(_unpack if match[3] else read_file, root / path)
            photos.setdefault(name.removesuffix(".bz2"), Entry(path, match[1], read))
    return list(photos.values())


def _unpack(path: Path) -> bytes:
    try:
        return bz2.decompress(read_file(path))
    except (OSError, ValueError) as error:
        raise InvalidInputError("The file cannot be unpacked.") from error
