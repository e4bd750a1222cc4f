"""facekeep group"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from facekeep.cli import common, connection, files, listings
from facekeep.cli.common import FAULTS_FOUND, AsJson
from facekeep.cli.recogniser import Answer, Recogniser
from facekeep.imports.sources.entries import looks_like_photo
from facekeep.recognition.workers import in_turn
from facekeep.vision.faces import COMPARABLE, Box

PART_FILES, PART_BYTES = 16, 8 * 2**20
SHOWN = 30  # rows of the table
UNKNOWN = ("below_threshold", "empty_gallery", "gallery_too_small", "name_taken")


def group(
    sources: Annotated[list[Path], Argument(exists=True, help="Folders or photos.")],
    out: Annotated[
        Path, Option(file_okay=False, help="Gets a folder of crops for each unknown person.")
    ] = Path("unknown-people"),
    min_photos: Annotated[int, Option(min=1, help="Leave out those who are in fewer photos.")] = 1,
    as_json: AsJson = False,
    backend: connection.Backend = None,
    gallery: connection.Gallery = None,
    url: connection.Url = None,
    key: connection.Key = None,
) -> None:
    """Sort the faces in photos into people. Rename their folders, and give those to enrol."""
    if out.exists() and any(out.iterdir()):
        raise BadParameter(f"{out} is not empty. Choose another --out")
    paths = files.gather(sources, looks_like_photo)
    with connection.recogniser(url, key, gallery, backend, trial=True) as recogniser:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Crops wait on disk, so that memory holds only embeddings.
        with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
            read, parts, skipped = _analyse(recogniser, paths, Path(scratch))
            answer = recogniser.group(parts) if parts else {"groups": [], "skipped": []}
            groups = [one for one in answer["groups"] if len(one["faces"]) >= min_photos]
            _write(recogniser, groups, Path(scratch), out)
    skipped |= {read[one["image"]]: common.as_options(one["reason"]) for one in answer["skipped"]}
    for path, reason in skipped.items():
        files.complain(path, reason)
    if as_json:
        for face in (face for one in groups for face in one["faces"]):
            face["path"] = files.label(read[face["image"]])
        unread = [{"path": files.label(path), "reason": why} for path, why in skipped.items()]
        common.print_json({"groups": groups, "skipped": unread})
    else:
        _report(groups, out)
    if skipped:
        raise Exit(FAULTS_FOUND)


def _analyse(
    recogniser: Recogniser, paths: list[Path], scratch: Path
) -> tuple[list[Path], list[Any], dict[Path, str]]:
    """The photos that could be read, their parts, and what is wrong with the others."""
    read: list[Path] = []
    skipped: dict[Path, str] = {}

    def batches() -> Iterator[list[bytes]]:
        batch: list[bytes] = []
        for path in paths:
            try:
                batch.append(files.read(path))
                read.append(path)
            except files.BadFileError as error:
                skipped[path] = str(error)
            if len(batch) == PART_FILES or sum(map(len, batch)) >= PART_BYTES:
                yield batch
                batch = []
        yield from [batch] if batch else []

    parts, faces = [], 0
    with files.progress(paths) as advance:
        for count, seen in in_turn(
            recogniser.at_once, lambda b: (len(b), recogniser.analyse(b)), batches()
        ):
            parts.append(seen.part)
            for index, crop in enumerate(seen.crops, faces):
                (scratch / str(index)).write_bytes(crop)
            faces += len(seen.crops)
            advance(count)
    return read, parts, skipped


def _write(recogniser: Recogniser, groups: list[Answer], scratch: Path, out: Path) -> None:
    """Only faces that enrolment would take, and nobody whom the gallery may have already."""

    def enrollable(group: Answer) -> list[Path]:
        faces = (face for face in group["faces"] if not (face["flaws"] or face.get("doubtful")))
        crops = (scratch / str(face["index"]) for face in faces)
        return [crop for crop in crops if _is_enrollable(recogniser, crop.read_bytes())]

    for one in groups:
        one["folder"] = None
    unknown = [one for one in groups if one["reason"] in UNKNOWN]
    checked = zip(unknown, in_turn(recogniser.at_once, enrollable, unknown), strict=True)
    kept = [(one, crops) for one, crops in checked if crops]
    for number, (one, crops) in enumerate(kept, 1):
        folder = out / f"unknown-{number:0{len(str(len(kept)))}}"
        folder.mkdir()
        one["folder"] = files.label(folder)
        for place, crop in enumerate(crops, 1):
            crop.rename(folder / f"{place}.jpg")


def _is_enrollable(recogniser: Recogniser, crop: bytes) -> bool:
    """A crop is judged anew: its face may now seem poor, or have a neighbour's beside it."""
    faces = recogniser.identify(crop, None)["faces"]
    sizes = [Box(**face["box"]).size for face in faces]
    alone = len(faces) == 1 or (len(faces) > 1 and sizes[1] < COMPARABLE * sizes[0])
    return alone and not faces[0]["flaws"] and not faces[0]["person"]


def _report(groups: list[Answer], out: Path) -> None:
    listed = [one for one in groups if one["person"] or one["folder"]]
    rows = (
        (len(one["faces"]), listings.who(one) or "unknown", one["folder"]) for one in listed[:SHOWN]
    )
    if listed:
        common.print_table(("Photos", "Person", "Folder"), rows)
    if len(listed) > SHOWN:
        print(f"And {len(listed) - SHOWN:,} more: --json lists everyone.")
    written = sum(bool(one["folder"]) for one in groups)
    print(f"Known people: {len(listed) - written:,}. Unknown people, now in {out}: {written:,}.")
    if left := len(groups) - len(listed):
        print(f"Left out, as too poor to enrol, like someone else, or known strangers: {left:,}.")
    if written:
        print(f"Rename the folders that you want, delete the rest, and run: facekeep enrol {out}")
