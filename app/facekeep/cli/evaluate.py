"""facekeep evaluate"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from facekeep.cli.options import Encoding
from facekeep.errors import InvalidInputError, SetupError
from facekeep.matching.stranger_rate import HIGHEST_STRANGER_RATE, LOWEST_STRANGER_RATE


class Protocol(StrEnum):
    VERIFICATION = "verification"
    OPEN_SET = "open-set"
    ONLINE = "online"
    GROUPS = "groups"
    RELATIVES = "relatives"
    PROFILES = "profiles"
    MASKS = "masks"
    CHILDREN = "children"
    REVIEW = "review"
    CAMERAS = "cameras"
    TRACKS = "tracks"
    VISITS = "visits"
    LIVENESS = "liveness"
    GROUPING = "grouping"
    PRIOR = "prior"
    COMMON_DIRECTION = "common-direction"
    RSC_PAPER = "rsc-paper"
    RSC_SERVICE = "rsc-service"
    RSC_OPEN_SET = "rsc-open-set"
    RSC_CAMERAS = "rsc-cameras"
    RSC_PRIOR = "rsc-prior"


def evaluate(
    data: Annotated[
        Path,
        Argument(
            exists=True,
            help="A folder for each person, a zip, a CSV, Adience, Color FERET or KinFaceW.",
        ),
    ],
    protocol: Annotated[
        list[Protocol] | None,
        Option(help="Repeatable. Default: verification, open-set and online."),
    ] = None,
    backend: Annotated[
        Literal["sface", "arcface", "facenet"] | None,
        Option(help="For all but the rsc protocols. Default: the first that is on."),
    ] = None,
    out: Annotated[
        Path, Option(file_okay=False, help="Gets results.json, plots, and cached embeddings.")
    ] = Path("facekeep-report"),
    people: Annotated[list[int] | None, Option(min=1, help="Gallery sizes. Repeatable.")] = None,
    photos: Annotated[list[int] | None, Option(min=1, help="Photos a person. Repeatable.")] = None,
    rate: Annotated[
        list[float] | None,
        Option(
            min=LOWEST_STRANGER_RATE,
            max=HIGHEST_STRANGER_RATE,
            help="Stranger rates to set. Default: 0.01.",
        ),
    ] = None,
    repeats: Annotated[
        int, Option(min=1, help="Splits or shuffles; small galleries get more.")
    ] = 10,
    seed: Annotated[int, Option(min=0)] = 0,
    pairs: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="LFW's pairs.txt. Default: drawn.")
    ] = None,
    half: Annotated[
        int | None, Option(min=0, max=1, help="Use every second person: fit on 0, check on 1.")
    ] = None,
    without: Annotated[
        Path | None,
        Option(
            exists=True, dir_okay=False, help="A text file of people to leave out, such as doubles."
        ),
    ] = None,
    group: Annotated[
        list[Path] | None,
        Option(exists=True, dir_okay=False, help="A text file of one group's people. Repeatable."),
    ] = None,
    relatives: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="A text file with two relatives on each line."),
    ] = None,
    others: Annotated[
        Path | None,
        Option(
            exists=True, help="For visits: a second set, to fill galleries that this one cannot."
        ),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Measure accuracy on labelled photos, with the service's own code. Needs no database."""
    from facekeep.settings import load_settings

    try:
        from facekeep.evaluation.datasets import open_dataset, select
        from facekeep.evaluation.runner import Evaluation, Plan
        from facekeep.imports.sources.opening import open_collection
    except ModuleNotFoundError as error:
        raise SetupError(f"Evaluation needs {error.name}, which this install lacks.") from error
    if pairs and (without or half is not None):
        raise InvalidInputError("--pairs names everyone, so it cannot go with --half or --without.")
    source = data.resolve().name + (f" less {without.name}" if without else "")
    source += "" if half is None else f", half {half}"
    plan = Plan(
        out=out,
        source=source,
        backend=backend,
        people=people or [],
        photos=photos or [],
        rates=rate or [0.01],
        repeats=repeats,
        seed=seed,
        half=half,
        pairs=pairs,
        groups=group or [],
        relatives=relatives,
        others=others,
    )
    implied = [Protocol.GROUPS] * bool(group) + [Protocol.RELATIVES] * bool(
        relatives and Protocol.VISITS not in (protocol or [])
    )
    protocols = list(dict.fromkeys([*(protocol or []), *implied])) or list(Protocol)[:3]
    if Protocol.LIVENESS not in protocols:
        with open_dataset(data, encoding) as entries:
            Evaluation(load_settings(), select(entries, without, half), plan).run(protocols)
    elif len(protocols) > 1 or without or half is not None:
        raise InvalidInputError("The liveness protocol knows no people, and so runs by itself.")
    else:
        with open_collection(data, encoding) as collection:
            Evaluation(load_settings(), collection.files, plan).run(protocols)
    print(f"The report is in {out}")
