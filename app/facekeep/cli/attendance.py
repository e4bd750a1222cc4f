"""facekeep attendance"""

from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from typer import BadParameter, Option

from facekeep.cli import output
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson, ending_in
from facekeep.cli.output import Column, tell, who

commands = group("Say who was there on which day, or check someone in by hand.")
DAY, MOMENT = ["%Y-%m-%d"], ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S%z"]


@commands.command("list")
@connected()
def list_days(
    api: Api,
    since: Annotated[datetime | None, Option(formats=DAY, help="The first day.")] = None,
    until: Annotated[datetime | None, Option(formats=DAY, help="The last. Default: today.")] = None,
    person: Annotated[str | None, Option(help="Only this person.")] = None,
    absent: Annotated[bool, Option("--absent", help="List who did not come.")] = False,
    out: Annotated[
        Path | None, Option(dir_okay=False, callback=ending_in(".csv"), help="Write this CSV file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List each person's first and last time, for each day. This is the default."""
    if out and as_json:
        raise BadParameter("--out cannot go with --json")
    days = {"since": since and since.date(), "until": until and until.date()}
    if out:
        api.save("/attendance/export", out, person=person, absent=absent, **days)
        return
    report = api.get("/attendance", person=person, absent=absent, **days)
    if report["since"] < report["complete_from"]:
        tell(f"The log is complete only from {report['complete_from']}.")
    if as_json:
        output.print_json(report)
    else:
        output.print_list(report["items"], _columns(ZoneInfo(report["time_zone"])), False)


@commands.command()
@connected()
def check_in(
    api: Api,
    name: str,
    at: Annotated[
        datetime | None, Option(formats=MOMENT, help="In the gallery's time zone. Default: now.")
    ] = None,
) -> None:
    """Check someone in by hand."""
    api.post("/attendance", person=name, at=at and at.isoformat())  # the service knows the zone


def _columns(zone: ZoneInfo) -> dict[str, Column]:
    def clock(moment: str | None) -> str | None:
        return moment and f"{datetime.fromisoformat(moment).astimezone(zone):%H:%M}"

    return {
        "Day": "day",
        "Person": lambda row: f"{who(row)}{'' if row['active'] else ', inactive'}",
        "First": lambda row: clock(row["first"]),
        "Last": lambda row: clock(row["last"]),
        "Visits": "visits",
        "By hand": lambda row: row["by_hand"] or None,
    }
