"""facekeep attendance"""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
from typer import BadParameter, Context, Option, Typer

from facekeep.attendance import check_ins, report, sheets
from facekeep.cli import common
from facekeep.cli.common import AsJson, GalleryName
from facekeep.names import DEFAULT_GALLERY

commands = Typer(help="Say who was there on which day, or check someone in by hand.")
DAY, MOMENT = ["%Y-%m-%d"], ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S%z"]


@commands.callback(invoke_without_command=True)
def show(
    context: Context,
    since: Annotated[datetime | None, Option(formats=DAY, help="The first day.")] = None,
    until: Annotated[datetime | None, Option(formats=DAY, help="The last. Default: today.")] = None,
    person: Annotated[str | None, Option(help="Only this person.")] = None,
    absent: Annotated[bool, Option("--absent", help="List who did not come.")] = False,
    out: Annotated[Path | None, Option(dir_okay=False, help="Write this CSV file.")] = None,
    as_json: AsJson = False,
    gallery: GalleryName = DEFAULT_GALLERY,
) -> None:
    if context.invoked_subcommand:
        if gallery != DEFAULT_GALLERY:
            raise BadParameter(f"put --gallery after {context.invoked_subcommand}")
        return
    if out and (as_json or out.suffix.lower() != ".csv"):
        raise BadParameter("--out takes a .csv file, and cannot go with --json")
    question = report.Question(since and since.date(), until and until.date(), person, absent)
    with common.scope(gallery) as scope:
        if out:
            with common.replacing(out) as file:
                file.write_bytes(sheets.as_csv(scope, question).encode())
            return
        found = report.of(scope, question)
    if found.since < found.complete_from:
        print(f"The log is complete only from {found.complete_from}.", file=sys.stderr)
    if as_json:
        common.print_json(msgspec.to_builtins(report.described(found)))
    else:
        _print_table(found)


@commands.command()
def check_in(
    name: str,
    at: Annotated[
        datetime | None, Option(formats=MOMENT, help="In the gallery's time zone. Default: now.")
    ] = None,
    gallery: GalleryName = DEFAULT_GALLERY,
) -> None:
    """Check someone in by hand."""
    with common.scope(gallery) as scope:
        check_ins.check_in(scope, name, at)


def _print_table(found: report.Report) -> None:
    def cells(row: report.Row) -> list[object]:
        who = common.shown(*row.member[:2]) + ("" if row.member.active else ", inactive")
        times = (
            one and f"{one.astimezone(found.time_zone):%H:%M}" for one in (row.first, row.last)
        )
        return [row.day, who, *times, row.visits, row.by_hand or None]

    common.print_table(
        ("Day", "Person", "First", "Last", "Visits", "By hand"), map(cells, found.rows)
    )
