"""facekeep keys and audit"""

from collections import deque
from typing import Annotated
from uuid import UUID

from typer import Option

from facekeep.access.callers import Role
from facekeep.cli import output
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson
from facekeep.cli.output import Column, in_utc, tell
from facekeep.names import DEFAULT_GALLERY

commands = group("Create, list and revoke API keys.")
COLUMNS: dict[str, Column] = {
    "Id": "id",
    "Label": "label",
    "Role": "role",
    "Galleries": lambda key: key["galleries"] or "all",
}


@commands.command()
def admin() -> None:
    """Print this machine's admin key."""
    from facekeep.access.keys import admin_key
    from facekeep.settings import load_settings

    print(admin_key(load_settings()))


@commands.command()
@connected(None, create=True)
def create(
    api: Api,
    role: Annotated[Role, Option(help="identify asks about photos; manage also edits galleries.")],
    gallery: Annotated[
        list[str] | None, Option("--gallery", "-g", help="Repeatable. Default: default.")
    ] = None,
    label: Annotated[str, Option(help="What it is for.")] = "",
    require_liveness: Annotated[
        bool, Option("--require-liveness", help="Always check liveness for it.")
    ] = False,
) -> None:
    """Make a key, and print it for the only time."""
    reach = gallery or ([] if role is Role.ADMIN else [DEFAULT_GALLERY])
    made = api.post(
        "/keys", role=role, galleries=reach, label=label, require_liveness=require_liveness
    )
    tell(f"Key {made['id']} is made. Its secret is shown only now:")
    print(made["key"])


@commands.command("list")
@connected(None)
def list_keys(api: Api, as_json: AsJson = False) -> None:
    """List keys, without their secrets."""
    output.print_list(api.get("/keys")["items"], COLUMNS, as_json)


@commands.command()
@connected(None)
def revoke(api: Api, id: UUID) -> None:
    """End a key at once."""
    api.delete(f"/keys/{id}")


@connected(None)
def audit(
    api: Api,
    limit: Annotated[int | None, Option(min=1, help="Only the latest so many.")] = None,
    as_json: AsJson = False,
) -> None:
    """List who enrolled, changed, exported or erased what, oldest first.

    The trail holds no person's name: a subject is the id of a person, a face, a key or the like.
    """
    names = {one["id"]: one["name"] for one in api.get("/galleries")["items"]}
    columns: dict[str, Column] = {
        "At (UTC)": lambda event: in_utc(event["at"]),
        "By": "actor",
        "Action": "action",
        "Gallery": lambda event: names.get(event["gallery_id"], event["gallery_id"]),
        "Subject": "subject",
    }
    output.print_list(deque(api.items("/audit"), limit), columns, as_json)
