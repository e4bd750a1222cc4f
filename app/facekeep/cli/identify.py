"""facekeep identify and verify"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from facekeep import spreadsheets
from facekeep.cli import files, listings, output
from facekeep.cli.commands import connected
from facekeep.cli.connection import REFUSALS, Api
from facekeep.cli.options import (
    FAULTS_FOUND,
    AsJson,
    Backend,
    Face,
    Liveness,
    as_options,
    ending_in,
)
from facekeep.cli.output import Answer
from facekeep.cli.recogniser import Recogniser, recogniser
from facekeep.client import ApiError
from facekeep.errors import FacekeepError
from facekeep.imports.sources.entries import looks_like_clip, looks_like_photo
from facekeep.names import name_key
from facekeep.recognition.workers import in_turn

# Errors with these codes are about one file, and the others may still be asked about.
ABOUT_THE_FILE = {"bad_image", "bad_video", "too_large", "too_many_faces", "no_face", "bad_file"}
Photo = Annotated[Path, Argument(exists=True, dir_okay=False)]


@connected(asks_only=True)
def identify(
    api: Api,
    sources: Annotated[list[Path], Argument(exists=True, help="Photos, clips and folders.")],
    person: Annotated[str | None, Option(help="Keep only the files that show this person.")] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV instead of a table.")] = False,
    out: Annotated[
        Path | None,
        Option(
            dir_okay=False,
            callback=ending_in(".csv", ".json", ".txt"),
            help="Write here, as .csv, .json or .txt.",
        ),
    ] = None,
    face: Face = None,
    annotate: Annotated[
        Path | None, Option(dir_okay=False, help="Also write the photo with boxes and names here.")
    ] = None,
    liveness: Liveness = False,
    backend: Backend = None,
) -> None:
    """Say who is in photos and clips."""
    paths = files.gather(sources, lambda path: looks_like_photo(path) or looks_like_clip(path))
    alone, suffix = len(paths) == 1 and paths == sources, out.suffix.lower() if out else ""
    as_json, as_csv = as_json or suffix == ".json", as_csv or suffix == ".csv"
    if as_json and as_csv:
        raise BadParameter("it writes either JSON or CSV: check --json, --csv and --out")
    if annotate:
        _check_annotate(annotate, paths[0], alone)
    failed: list[Path] = []
    stops: list[Exception] = []
    asked = recogniser(api, backend, liveness)
    with _printing_to(out):
        answers: Iterable[Answer] = _ask(
            asked, paths, face, None if alone else failed, not (face or annotate)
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


@connected(asks_only=True)
def verify(
    api: Api,
    photo: Photo,
    other: Annotated[
        Path | None, Argument(exists=True, dir_okay=False, help="A second photo.")
    ] = None,
    person: Annotated[str | None, Option(help="Compare with this person instead.")] = None,
    face: Face = None,
    liveness: Liveness = False,
    backend: Backend = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a photo shows a given person. The exit status is 0 only if it does."""
    if (other is None) == (person is None):
        raise BadParameter("give either a second photo or --person")
    claim = {"person": person, "other_image": other and files.read(other)}
    answer = api.post(
        "/verify", image=files.read(photo), face=face, liveness=liveness, backend=backend, **claim
    )
    if as_json:
        output.print_json(answer)
    else:
        print("It is a match." if answer["match"] else f"It is no match: {answer['reason']}.")
    if not answer["match"]:
        raise Exit(FAULTS_FOUND)


@contextmanager
def _printing_to(out: Path | None) -> Iterator[None]:
    with ExitStack() as stack:
        if out:
            partial = stack.enter_context(output.replacing(out))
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

    def ask(path: Path) -> Answer:
        try:
            if looks_like_clip(path.name) or (animations and _is_animated(path)):
                return recogniser.track(path)
            return recogniser.identify(files.read(path), face)
        except (FacekeepError, ApiError, OSError) as error:
            code = error.code if isinstance(error, REFUSALS) else "bad_file"
            if failed is None or code not in ABOUT_THE_FILE:
                raise
            return {"error": {"code": code, "reason": as_options(str(error))}}

    with output.progress("Looking", len(paths)) as done:
        answers = zip(paths, in_turn(recogniser.at_once, ask, paths), strict=True)
        for count, (path, answer) in enumerate(answers, 1):
            if "error" in answer and failed is not None:
                failed.append(path)
                files.complain(path, answer["error"]["reason"])
            done(count)
            yield {"path": files.label(path)} | answer


def _is_animated(path: Path) -> bool:
    if path.suffix.lower() not in (".gif", ".webp"):
        return False
    from facekeep.video.animations import is_animated

    return is_animated(path)


def _until_stopped(answers: Iterable[Answer], stops: list[Exception]) -> Iterator[Answer]:
    """An error that ends a long run must not cost the answers so far."""
    some = False
    try:
        for answer in answers:
            some = True
            yield answer
    except REFUSALS as error:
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
    labels = [(Box(**face["box"]), output.who(face)) for face in faces]
    pictures.annotated(decoding.decode(files.read(photo), decoding.PREVIEW_SIDE), labels).save(
        target
    )
