"""facekeep keys and facekeep galleries"""

import sys
from dataclasses import asdict
from typing import Annotated
from uuid import UUID

from typer import Argument, Option, Typer

from app.commands import common
from app.commands.common import ACTOR, AsJson, Yes
from app.gallery import changes, galleries, keys
from app.gallery.edits import editing
from app.gallery.keys import Role
from app.settings import load_settings

key_commands = Typer(help="Create, list and revoke API keys.", no_args_is_help=True)
gallery_commands = Typer(help="List, configure and erase galleries.", no_args_is_help=True)


@key_commands.command()
def admin() -> None:
    """Print the admin key."""
    print(keys.admin_key(load_settings()))


@key_commands.command()
def create(
    role: Annotated[Role, Option(help="identify asks about photos; manage also edits galleries.")],
    gallery: Annotated[
        list[str] | None, Option("--gallery", "-g", help="Repeatable. Default: default.")
    ] = None,
    label: Annotated[str, Option(help="What it is for.")] = "",
) -> None:
    """Make a key, and print it for the only time."""
    reach = gallery or ([] if role is Role.ADMIN else ["default"])
    with common.database() as database, database.transaction() as connection:
        key, secret = keys.create(connection, ACTOR, label, role, reach)
    print(f"Key {key.id} is made. Its secret is shown only now:", file=sys.stderr)
    print(secret)


@key_commands.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List keys, without their secrets."""
    with common.database() as database, database.connect() as connection:
        every = keys.every(connection)
    if as_json:
        common.print_json([asdict(key) for key in every])
    else:
        rows = ((key.id, key.label, key.role, ", ".join(key.galleries) or "all") for key in every)
        common.print_table(("Id", "Label", "Role", "Galleries"), rows)


@key_commands.command()
def revoke(id: UUID) -> None:
    """End a key at once."""
    with common.database() as database, database.transaction() as connection:
        keys.revoke(connection, ACTOR, id)


@gallery_commands.command("list")
def list_galleries(as_json: AsJson = False) -> None:
    """List galleries."""
    with common.database() as database, database.connect() as connection:
        every = galleries.every(connection)
    if as_json:
        common.print_json([asdict(gallery) for gallery in every])
    else:
        rows = ((g.name, g.people, g.faces, g.stranger_rate, g.model) for g in every)
        common.print_table(("Name", "People", "Faces", "Stranger rate", "Model"), rows)


@gallery_commands.command("set")
def configure(
    name: str,
    stranger_rate: Annotated[float, Argument(help="The share of strangers that may be named.")],
) -> None:
    """Set a gallery's stranger rate, making the gallery if need be."""
    with common.database() as database, editing(database, name, ACTOR, create=True) as edit:
        changes.set_stranger_rate(edit, stranger_rate)


@gallery_commands.command()
def erase(name: str, yes: Yes = False) -> None:
    """Erase a gallery and everyone in it for good."""
    common.confirm(f"Erase gallery {name} and everyone in it?", yes)
    with common.database() as database, editing(database, name, ACTOR) as edit:
        changes.erase_gallery(edit)
