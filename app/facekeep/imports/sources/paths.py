"""The ways in which paths may say whom their files show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from facekeep.imports.sources import file_names
from facekeep.imports.sources.entries import Collection, looks_like_photo
from facekeep.imports.sources.layouts import INNERMOST, Hints, Layout, LayoutKind

Folder = tuple[str, ...]

DATE = re.compile(r"(19|20)\d\d([-_. ]\d\d?){0,2}|(19|20)\d{6}([-_ ].*)?")
COLLECTIVE = re.compile(
    r"(?i)\b(photos?|fotos?|pictures?|pics|images?|faces?|badges|staff|people|members|employees|teams?|dcim|folder)\b"
)
FROM_A_CAMERA = re.compile(
    r"(?i)\d{1,2}|(_?(img|dsc[fn]?|pxl|dji|gopr|mg|image|photo|foto|picture|pic|portrait|face|scan"
    r"|screenshot|whatsapp image)([\W_]*\d.*)?)|(19|20)\d\d-?\d\d-?\d\d\b.*|\d{8}_\d+.*"
)


def layouts(collection: Collection, hints: Hints) -> list[Layout]:
    """Each that makes somebody, the likeliest first."""
    found: dict[tuple[str, ...], Layout] = {}
    for layout, depth, people in _every_way(collection, hints):
        wanted = hints.layout in (None, layout) and hints.depth in (None, depth)
        if wanted and any(people) and tuple(people) not in found:
            entries = [replace(f, person=p) for f, p in zip(collection.files, people, strict=True)]
            found[tuple(people)] = Layout(layout, entries, depth)
    return sorted(found.values(), key=is_odd)


def is_odd(layout: Layout) -> bool:
    """Whether its people are all called by dates, or by words for a collection."""
    return all(DATE.fullmatch(name) or COLLECTIVE.search(name) for name in layout.people)


def is_full_name(name: str) -> bool:
    words = re.split(r"[ _,]+", name)
    return len(words) > 1 and is_plausible(name) and not any(map(str.isdigit, name))


def is_plausible(name: str) -> bool:
    """Whether it looks like a person's name or number."""
    if DATE.fullmatch(name) or COLLECTIVE.search(name):
        return False
    number = re.fullmatch(r"[^\W\d]{0,4}-?\d+", name)
    return bool(number) or (name[0].isalpha() and not name[0].islower())


def _every_way(
    collection: Collection, hints: Hints
) -> Iterator[tuple[LayoutKind, int | None, list[str]]]:
    paths = [file.path for file in collection.files]
    folders = [PurePosixPath(path).parent.parts for path in paths]
    photos = [
        f for f, path in zip(folders, paths, strict=True) if looks_like_photo(path)
    ] or folders
    wrap = _wrapping(photos)
    below = [f[len(wrap) :] if f[: len(wrap)] == wrap else () for f in folders]
    yield "folders", len(wrap) + 1, [folder[0] if folder else "" for folder in below]
    for depth in range(1, 1 + max(map(len, photos), default=0)):
        yield "folders", depth, [f[depth - 1] if len(f) >= depth else "" for f in folders]
    outer = {folder[:end] for folder in photos for end in range(len(folder))} | {()}
    yield "folders", INNERMOST, ["" if folder in outer else folder[-1] for folder in folders]
    if hints.depth == 0 or is_full_name(collection.name):
        yield "folders", 0, [collection.name] * len(paths)
    stems = [PurePosixPath(path).stem if looks_like_photo(path) else "" for path in paths]
    if hints.layout != "files":
        stems = ["" if FROM_A_CAMERA.fullmatch(stem) else stem for stem in stems]
    for names in file_names.ways_to_read(stems):
        yield "files", None, names


def _wrapping(photos: Sequence[Folder]) -> Folder:
    """The folders that hold the whole collection, and are nobody's."""
    wrap: Folder = ()
    while len(tops := {folder[len(wrap)] for folder in photos if len(folder) > len(wrap)}) == 1:
        inner = (*wrap, *tops)
        below = {folder[len(inner)] for folder in photos if len(folder) > len(inner)}
        if len(below) <= photos.count(inner):  # mostly photos, so it is one person's folder
            break
        wrap = inner
    return wrap
