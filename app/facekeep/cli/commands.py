"""Makes commands of functions. One that takes an `Api` gets the options that say where it is."""

import inspect
import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from itertools import pairwise
from typing import Annotated, Any

from typer import BadParameter, Option, Typer
from typer.core import TyperGroup

from facekeep.cli.connection import Api

Command = Callable[..., None]
DATABASE_SETTINGS = ("FACEKEEP_DATA_DIR", "FACEKEEP_DATABASE_URL")

Url = Annotated[
    str | None,
    Option(help="Ask the service at this address, not the database here. Default: FACEKEEP_URL."),
]
Key = Annotated[str | None, Option(help="A key for that service. Default: FACEKEEP_KEY.")]
Gallery = Annotated[
    str | None, Option("--gallery", "-g", help="Default: default, or the key's only gallery.")
]
AnyGallery = Annotated[str | None, Option("--gallery", "-g", help="Default: every gallery.")]


def connected(
    gallery: object = Gallery, *, create: bool = False, asks_only: bool = False
) -> Callable[[Command], Command]:
    """Replaces a function's first parameter, an `Api`, with --gallery, --url and --key.

    With `gallery` None there is no such option. `asks_only` is for questions about photos.
    """
    options = {"gallery": gallery, "url": Url, "key": Key}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in options.items()
        if kind
    ]

    def decorate(function: Command) -> Command:
        @wraps(function)
        def command(url: str | None, key: str | None, **own: Any) -> None:
            name, url = own.pop("gallery") if gallery else None, service_address(url, asks_only)
            if key and not url:
                raise BadParameter("--key needs --url")
            with ExitStack() as stack:
                function(Api(url, key, name, stack, create), **own)

        _, *parameters = [*inspect.signature(function).parameters.values(), *added]
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {one.name: one.annotation for one in parameters}
        return command

    return decorate


def service_address(url: str | None, asks_only: bool = False) -> str | None:
    """Where the environment names both a service and a database, neither is changed on a guess."""
    if url is None and (url := os.environ.get("FACEKEEP_URL")) and not asks_only:
        for name in filter(os.environ.get, DATABASE_SETTINGS):
            raise BadParameter(
                f'FACEKEEP_URL and {name} are both set. Give --url, or --url "" for the database'
            )
    return url


class _Listing(TyperGroup):
    """Without a subcommand, it lists."""

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        bare = not arguments or (arguments[0].startswith("-") and arguments[0] != "--help")
        options = (one for one in self.commands["list"].params if not getattr(one, "is_flag", True))
        with_values = {name for option in options for name in option.opts}
        for before, word in pairwise(arguments if bare else ()):
            if word in self.commands and before not in with_values:
                raise BadParameter(f"put the subcommand first: {context.command_path} {word} …")
        return super().parse_args(context, ["list"] * bare + arguments)


def group(help: str) -> Typer:
    """Of subcommands, one of which is `list`."""
    return Typer(cls=_Listing, help=help)
