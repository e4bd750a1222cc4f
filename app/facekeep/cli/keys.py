"""facekeep keys"""

import sys
from dataclasses import asdict
from typing import Annotated
from uuid import UUID

from typer import Option, Typer

from facekeep.access import key_management
from facekeep.access.callers import OPERATOR
from facekeep.access.keys import Role, admin_key
from facekeep.cli import common
from facekeep.cli.common import AsJson
from facekeep.names import DEFAULT_GALLERY
from facekeep.settings import load_settings

commands = Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@commands.command()
def admin() -> None:
    """Print the admin key."""
    print(admin_key(load_settings()))


@commands.command()
def create(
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
    with common.database(create=True) as database:
        key, secret = key_management.create(
            database, OPERATOR, label, role, reach, require_liveness
        )
    print(f"Key {key.id} is made. Its secret is shown only now:", file=sys.stderr)
    print(secret)


@commands.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List keys, without their secrets."""
    with common.database() as database:
        every = key_management.every(database)
    if as_json:
        common.print_json([asdict(key) for key in every])
    else:
        rows = ((key.id, key.label, key.role, ", ".join(key.galleries) or "all") for key in every)
        common.print_table(("Id", "Label", "Role", "Galleries"), rows)


@commands.command()
def revoke(id: UUID) -> None:
    """End a key at once."""
    with common.database() as database:
        key_management.revoke(database, OPERATOR, id)
