"""facekeep identify"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from facekeep import spreadsheets
from facekeep.cli import common, connection, files, listings
from facekeep.cli.common import FAULTS_FOUND, AsJson, Face
from facekeep.cli.connection import ABOUT_THE_FILE
from facekeep.cli.recogniser import Answer, Recogniser
from facekeep.errors import FacekeepError
from facekeep.imports.sources.entries import looks_like_clip, looks_like_photo
from facekeep.names import name_key
from facekeep.recognition.workers import in_turn


def identify(
    sources: Annotated[list[Path], Argument(exists=True, help="Photos, clips and folders.")],
    person: Annotated[str | None, Option(help="Keep only the files that show this person.")] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV instead of a table.")] = False,
    out: Annotated[
        Path | None, Option(dir_okay=False, help="Write here. A .csv or .json picks that format.")
    ] = None,
    face: Face = None,
    annotate: Annotated[
        Path | None, Option(dir_okay=False, help="Also write the photo with boxes and names here.")
    ] = None,
    backend: connection.Backend = None,
    gallery: connection.Gallery = None,
    url: connection.Url = None,
    key: connection.Key = None,
) -> None:
    """Say who is in photos and clips."""
    paths = files.gather(sources, lambda path: looks_like_photo(path) or looks_like_clip(path))
    alone, suffix = len(paths) == 1 and paths == sources, out.suffix.lower() if out else ""
    if as_json and as_csv:
        raise BadParameter("--json cannot go with --csv")
    as_json, as_csv = (
        as_json or (suffix == ".json" and not as_csv),
        as_csv or (suffix == ".csv" and not as_json),
    )
    if out and (looks_like_photo(out.name) or looks_like_clip(out.name)):
        raise BadParameter("--out takes a list, not a picture: see --annotate")
    if annotate:
        _check_annotate(annotate, paths[0], alone)
    failed: list[Path] = []
    stops: list[FacekeepError] = []
    with connection.recogniser(url, key, gallery, backend) as recogniser, _printing_to(out):
        answers: Iterable[Answer] = _ask(
            recogniser, paths, face, None if alone else failed, not (face or annotate)
        )
        answers = list(answers) if alone else _until_stopped(answers, stops)
        if annotate:
            _annotate(paths[0], next(iter(answers))["faces"], annotate)
        if person is not None:
            answers = _showing(answers, person)
        if as_json:
            listings.print_json(answers, alone)
        elif as_csv:
            sys.stdout.write(spreadsheets.BOM if out else "")
            listings.print_csv(answers)
        else:
            listings.print_table(answers, alone)
    if stops:
        raise FacekeepError(f"{stops[0]}\nThe results are only for the files before that.")
    if failed:
        raise Exit(FAULTS_FOUND)


@contextmanager
def _printing_to(out: Path | None) -> Iterator[None]:
    with ExitStack() as stack:
        if out:
            partial = stack.enter_context(common.replacing(out))
            file = stack.enter_context(partial.open("w", encoding="utf-8", newline=""))
            stack.enter_context(redirect_stdout(file))
        yield


def _ask(
    recogniser: Recogniser,
    paths: list[Path],
    face: str | None,
    failed: list[Path] | None,
    animations: bool,
) -> Iterator[Answer]:
    """Carries on past a bad file if there is a list to note it in.

    With `animations`, an animated picture counts as a clip.
    """

    from facekeep.video.animations import is_animated

    def ask(path: Path) -> Answer:
        try:
            if looks_like_clip(path.name) or (animations and is_animated(path)):
                return recogniser.track(path)
            return recogniser.identify(files.read(path), face)
        except (FacekeepError, OSError) as error:
            code = error.code if isinstance(error, FacekeepError) else "bad_file"
            if failed is None or code not in ABOUT_THE_FILE:
                raise
            return {"error": {"code": code, "reason": common.as_options(str(error))}}

    with files.progress(paths) as advance:
        for path, answer in zip(paths, in_turn(recogniser.at_once, ask, paths), strict=True):
            if "error" in answer and failed is not None:
                failed.append(path)
                files.complain(path, answer["error"]["reason"])
            advance(1)
            yield {"path": files.label(path)} | answer


def _until_stopped(answers: Iterable[Answer], stops: list[FacekeepError]) -> Iterator[Answer]:
    """An error that ends a long run must not cost the answers so far."""
    some = False
    try:
        for answer in answers:
            some = True
            yield answer
    except FacekeepError as error:
        if not some:
            raise
        stops.append(error)


def _showing(answers: Iterable[Answer], person: str) -> Iterator[Answer]:
    def is_them(face: Answer) -> bool:
        names = filter(None, (face["person"], face["display_name"]))
        return name_key(person) in map(name_key, names)

    found = False
    for answer in answers:
        kind = "tracks" if "tracks" in answer else "faces"
        if theirs := [face for face in answer.get(kind, ()) if is_them(face)]:
            found = True
            yield answer | {kind: theirs}
    if not found:
        print(f"No file shows anyone called {person}.", file=sys.stderr)


def _check_annotate(target: Path, photo: Path, alone: bool) -> None:
    if not alone or looks_like_clip(photo.name):
        raise BadParameter("--annotate takes one photo")
    if target.suffix.lower() not in (".jpg", ".jpeg", ".png", ".webp"):
        raise BadParameter("--annotate must end in .jpg, .png or .webp")
    if target.exists() and target.samefile(photo):
        raise BadParameter("--annotate would overwrite the photo")


def _annotate(photo: Path, faces: list[Answer], target: Path) -> None:
    from facekeep.vision import decoding, pictures
    from facekeep.vision.faces import Box

    decoding.set_up_decoders()
    labels = [(Box(**face["box"]), listings.who(face)) for face in faces]
    pictures.annotated(decoding.decode(files.read(photo), decoding.PREVIEW_SIDE), labels).save(
        target
    )
