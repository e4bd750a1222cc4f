"""facekeep people"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from facekeep.cli import faces, output, review
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson, Yes, ask_first, ending_in, given, moment
from facekeep.cli.output import Answer, Column, in_utc, shown
from facekeep.client.connection import segment

commands = group("List, add, rename, merge, describe, export and erase people.")

DisplayName = Annotated[str | None, Option(help='Shown beside the name. "" removes it.')]
Expires = Annotated[
    str | None,
    Option(
        "--expires",
        "--expires-at",
        help="When to erase them, such as 2031-06-30 (at 0:00 UTC); or never.",
    ),
]
ADVICE = {
    "another_photo": "another photo",
    "newer_photo": "a newer photo",
    "side_view": "a view from the side",
    None: "",
}
COLUMNS: dict[str, Column] = {
    "Name": lambda person: shown(person["name"], person["display_name"]),
    "Faces": "faces",
    "Enrolled": lambda person: person["enrolment"]["level"],
    "Would help": lambda person: ADVICE[person["enrolment"]["advice"]],
}


def _path(name: str) -> str:
    return f"/people/{segment(name)}"


def _metadata(text: str | None) -> Answer | None:
    try:
        return None if text is None else dict(json.loads(text).items())
    except (ValueError, AttributeError) as error:
        raise BadParameter('METADATA must be a JSON object, such as {"badge": 7}') from error


def _expiry(text: str | None) -> Answer:
    return {} if text is None else {"expires_at": None if text == "never" else moment(text)}


@commands.command("list")
@connected()
def list_people(
    api: Api,
    search: Annotated[str, Argument(help="A part of the name.")] = "",
    as_json: AsJson = False,
) -> None:
    """List people, in order of name."""
    output.print_list(api.items("/people", search=search), COLUMNS, as_json)


@commands.command()
@connected()
def show(api: Api, name: str, as_json: AsJson = False) -> None:
    """Show a person's metadata and faces."""
    person, own = api.get(_path(name)), list(api.items("/faces", person=name))
    if as_json:
        output.print_json(person | {"faces": own})
        return
    details = json.dumps(person["metadata"], ensure_ascii=False) if person["metadata"] else ""
    print(shown(person["name"], person["display_name"]), details)
    if person["expires_at"]:
        print(f"To be erased at {in_utc(person['expires_at'])} UTC")
    output.print_list(own, faces.COLUMNS, False)


@commands.command()
@connected()
def rename(api: Api, name: str, new_name: str) -> None:
    """Give a person another name."""
    api.patch(_path(name), name=new_name)


@commands.command()
@connected()
def merge(
    api: Api,
    name: str,
    into: str,
    expires_at: Annotated[
        str | None,
        Option(
            "--expires", "--expires-at", help="A date, or never. Needed if their expiries differ."
        ),
    ] = None,
) -> None:
    """Give all of NAME's faces to INTO, and remove NAME."""
    api.post("/merges", person=name, into=into, **_expiry(expires_at))


@commands.command()
@connected(create=True)
def add(
    api: Api,
    name: str,
    metadata: Annotated[str | None, Argument(help="A JSON object.")] = None,
    display_name: DisplayName = None,
    expires: Expires = None,
) -> None:
    """Make a person's record before any photo."""
    fields = given(metadata=_metadata(metadata), display_name=display_name) | _expiry(expires)
    api.post("/people", name=name, **fields)


@commands.command()
@connected()
def describe(
    api: Api,
    name: str,
    metadata: Annotated[
        str | None, Argument(help="A JSON object. It replaces what was there.")
    ] = None,
    merge: Annotated[
        bool, Option("--merge", help="Keep the other fields. Null removes one.")
    ] = False,
    display_name: DisplayName = None,
    expires: Expires = None,
    active: Annotated[
        bool | None, Option("--active/--inactive", help="As when a membership lapses.")
    ] = None,
) -> None:
    """Set a person's metadata, display name or expiry, or make them inactive."""
    details = {"merge_metadata" if merge else "metadata": _metadata(metadata)}
    fields = given(display_name=display_name, active=active, **details) | _expiry(expires)
    if not fields:
        raise BadParameter("give METADATA, --display-name, --expires, --active or --inactive")
    api.patch(_path(name), **fields)


@commands.command()
@connected()
def export(
    api: Api,
    name: str,
    file: Annotated[
        Path, Argument(dir_okay=False, callback=ending_in(".zip"), help="Such as grace.zip.")
    ],
) -> None:
    """Write all that is held about a person, as a zip that they can read."""
    api.save(f"/dossiers/{segment(name)}", file)


@commands.command()
@connected()
def erase(api: Api, names: list[str], yes: Yes = False) -> None:
    """Erase people's names, faces and metadata for good: all of them, or nobody."""
    ask_first(f"Erase {'; '.join(names)} and all their faces{api.place}?", yes)
    api.post("/erasures", people=names)


commands.command("faces")(faces.list_faces)
commands.command("review")(review.list_findings)
for command in (faces.move, faces.split, faces.crop, faces.erase_face, review.dismiss):
    commands.command()(command)
