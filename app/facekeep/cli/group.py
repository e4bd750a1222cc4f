"""facekeep group"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from facekeep.cli import files, output
from facekeep.cli.commands import connected
from facekeep.cli.connection import Api
from facekeep.cli.options import FAULTS_FOUND, AsJson, Backend, as_options
from facekeep.cli.output import Answer
from facekeep.cli.recogniser import Recogniser, recogniser
from facekeep.imports.sources.entries import looks_like_photo
from facekeep.recognition.workers import in_turn

PART_FILES, PART_BYTES = 16, 8 * 2**20
CHECKED_AT_ONCE = 15_000  # crops; with their neighbours' faces they must fit into one grouping
SHOWN = 30  # rows of the table
UNKNOWN = ("below_threshold", "empty_gallery", "gallery_too_small", "name_taken")


@connected(asks_only=True)
def group(
    api: Api,
    sources: Annotated[list[Path], Argument(exists=True, help="Folders or photos.")],
    out: Annotated[
        Path, Option(file_okay=False, help="Gets a folder of crops for each unknown person.")
    ] = Path("unknown-people"),
    min_photos: Annotated[int, Option(min=1, help="Leave out those who are in fewer photos.")] = 1,
    as_json: AsJson = False,
    backend: Backend = None,
) -> None:
    """Sort the faces in photos into people. Rename their folders, and give those to enrol."""
    if out.exists() and any(out.iterdir()):
        raise BadParameter(f"{out} is not empty. Choose another --out")
    paths = files.gather(sources, looks_like_photo)
    api.trial = True
    asked = recogniser(api, backend)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Crops wait on disk, so that memory holds only embeddings.
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
        read, parts, skipped = _analyse(asked, paths, Path(scratch))
        answer = asked.group(parts) if parts else {"groups": [], "skipped": []}
        groups = [one for one in answer["groups"] if len(one["faces"]) >= min_photos]
        _write(asked, groups, Path(scratch), out)
    skipped |= {read[one["image"]]: as_options(one["reason"]) for one in answer["skipped"]}
    for path, reason in skipped.items():
        files.complain(path, reason)
    if as_json:
        for face in (face for one in groups for face in one["faces"]):
            face["path"] = files.label(read[face["image"]])
        unread = [{"path": files.label(path), "reason": why} for path, why in skipped.items()]
        output.print_json({"groups": groups, "skipped": unread})
    else:
        _report(groups, out)
    if skipped:
        raise Exit(FAULTS_FOUND)


def _analyse(
    recogniser: Recogniser, paths: list[Path], scratch: Path | None = None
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

    parts, faces, photos = [], 0, 0
    with output.progress("Looking", len(paths)) as done:
        for count, seen in in_turn(
            recogniser.at_once, lambda b: (len(b), recogniser.analyse(b)), batches()
        ):
            parts.append(seen.part)
            for index, crop in enumerate(seen.crops, faces):
                if scratch:
                    (scratch / str(index)).write_bytes(crop)
            faces += len(seen.crops)
            done(photos := photos + count)
    return read, parts, skipped


def _write(recogniser: Recogniser, groups: list[Answer], scratch: Path, out: Path) -> None:
    """Only faces that enrolment would take, and nobody whom the gallery may have already."""
    for one in groups:
        one["folder"] = None
    unknown = [one for one in groups if one["reason"] in UNKNOWN]
    owners = {
        scratch / str(face["index"]): number
        for number, one in enumerate(unknown)
        for face in one["faces"]
        if not face["flaws"]
    }
    kept, every = defaultdict(list), list(owners)
    for start in range(0, len(every), CHECKED_AT_ONCE):
        for crop in _enrollable(recogniser, every[start : start + CHECKED_AT_ONCE], owners):
            kept[owners[crop]].append(crop)
    for number, (owner, crops) in enumerate(kept.items(), 1):
        folder = out / f"unknown-{number:0{len(str(len(kept)))}}"
        folder.mkdir()
        unknown[owner]["folder"] = files.label(folder)
        for place, crop in enumerate(crops, 1):
            crop.rename(folder / f"{place}.jpg")


def _enrollable(recogniser: Recogniser, crops: list[Path], owners: dict[Path, int]) -> list[Path]:
    """Groups the crops again, since enrolment judges a crop and not the photo that it came from.

    Its face may now seem poor, have a neighbour's beside it, or be like another folder's.
    """
    from facekeep.vision.faces import COMPARABLE, Box

    read, parts, _ = _analyse(recogniser, crops)
    found: dict[Path, list[tuple[float, bool]]] = defaultdict(list)
    for one in recogniser.group(parts)["groups"]:
        usual, _votes = Counter(owners[read[face["image"]]] for face in one["faces"]).most_common(
            1
        )[0]
        for face in one["faces"]:
            crop, doubts = read[face["image"]], one["person"] or face["flaws"] or face["doubtful"]
            found[crop].append((Box(**face["box"]).size, owners[crop] == usual and not doubts))

    def passes(faces: list[tuple[float, bool]]) -> bool:
        (largest, good), *others = sorted(faces, reverse=True)
        return good and all(size < COMPARABLE * largest for size, _ in others)

    return [crop for crop in crops if crop in found and passes(found[crop])]


def _report(groups: list[Answer], out: Path) -> None:
    listed = [one for one in groups if one["person"] or one["folder"]]
    rows = (
        (len(one["faces"]), output.who(one) or "unknown", one["folder"]) for one in listed[:SHOWN]
    )
    if listed:
        output.print_table(("Photos", "Person", "Folder"), rows)
    if len(listed) > SHOWN:
        print(f"And {len(listed) - SHOWN:,} more: --json lists everyone.")
    written = sum(bool(one["folder"]) for one in groups)
    print(f"Known people: {len(listed) - written:,}. Unknown people, now in {out}: {written:,}.")
    if left := len(groups) - len(listed):
        print(f"Left out, as too poor to enrol, like someone else, or known strangers: {left:,}.")
    if written:
        print(f"Rename the folders that you want, delete the rest, and run: facekeep enrol {out}")
