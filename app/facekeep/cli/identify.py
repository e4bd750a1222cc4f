"""facekeep identify"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from facekeep.cli import common
from facekeep.cli.common import AsJson, Face, GalleryName
from facekeep.settings import BackendName

if TYPE_CHECKING:
    from facekeep.backends.interface import Candidate, Match


def identify(
    photo: Annotated[Path, Argument(exists=True, dir_okay=False)],
    backend: Annotated[BackendName | None, Option(help="Default: the gallery's own.")] = None,
    face: Face = None,
    annotate: Annotated[
        Path | None, Option(dir_okay=False, help="Also write the photo with boxes and names here.")
    ] = None,
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """Say who is in a photo."""
    from facekeep.backends.interface import Question
    from facekeep.sources.folders import read_file
    from facekeep.vision import decoding, pictures
    from facekeep.vision.observations import Choice
    from facekeep.workflows.identify import Identifier

    if annotate and annotate.suffix.lower() not in (".jpg", ".jpeg", ".png", ".webp"):
        raise BadParameter("--annotate must end in .jpg, .png or .webp")
    if annotate and annotate.exists() and annotate.samefile(photo):
        raise BadParameter("--annotate would overwrite the photo")
    data = read_file(photo)
    with common.serving(gallery) as (service, scope):
        identifier = Identifier(service, scope, Question(), backend)
        result = common.when_ready(service, scope, lambda: identifier.in_photo(data, Choice(face)))
    assert result.survey
    found = list(zip(result.survey.observations, result.matches, strict=True))
    if annotate:
        labels = [(seen.face.box, _shown(match)) for seen, match in found]
        pictures.annotated(decoding.decode(data, decoding.PREVIEW_SIDE), labels).save(annotate)
    if as_json:
        faces = [
            {"box": asdict(s.face.box), "person": m.person, **asdict(m.verdict), "flaws": s.flaws}
            | {"display_name": m.candidates[0].label.display_name if m.person else None}
            | {"candidates": [_candidate(candidate) for candidate in m.candidates]}
            for s, m in found
        ]
        common.print_json({"faces": faces})
    elif found:
        rows = [
            (
                number,
                _shown(match) or "unknown",
                match.person and f"{match.verdict.confidence:.2%}",
                match.verdict.reason,
                ", ".join(seen.flaws),
                "{x},{y} {width}×{height}".format(**asdict(seen.face.box)),
            )
            for number, (seen, match) in enumerate(found, 1)
        ]
        common.print_table(("Face", "Person", "Confidence", "Why unknown", "Flaws", "Box"), rows)
    else:
        print("No face was found.")


def _shown(match: "Match") -> str | None:
    return match.person and common.shown(match.person, match.candidates[0].label.display_name)


def _candidate(one: "Candidate") -> dict[str, object]:
    names = {"person": one.person, "display_name": one.label.display_name}
    return names | {"similarity": one.similarity, "face_id": one.face_id}
