"""The `facekeep` command."""

import io
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from facekeep.cli.options import as_options
from facekeep.client import ApiError
from facekeep.errors import FacekeepError

COMMANDS = {  # each one's module in this package, and its function or group there
    "serve": "serve.serve",
    "weights": "serve.weights",
    "enrol": "enrol.enrol",
    "identify": "identify.identify",
    "verify": "identify.verify",
    "group": "group.group",
    "watch": "watch.watch",
    "export": "maintenance.export",
    "restore": "maintenance.restore",
    "check": "maintenance.check",
    "reembed": "maintenance.reembed",
    "purge": "maintenance.purge",
    "audit": "keys.audit",
    "from-compreface": "enrol.from_compreface",
    "evaluate": "evaluate.evaluate",
    "api": "routes.api",
    "people": "people.commands",
    "strangers": "strangers.commands",
    "galleries": "galleries.commands",
    "cameras": "cameras.commands",
    "sightings": "sightings.commands",
    "visitors": "visitors.commands",
    "attendance": "attendance.commands",
    "webhooks": "alerts.webhooks",
    "notifiers": "alerts.notifiers",
    "deliveries": "alerts.deliveries",
    "jobs": "jobs.commands",
    "keys": "keys.commands",
}
cli = typer.Typer(
    help='Face identification that knows when to say "unknown". Commands read the same '
    "FACEKEEP_* settings as the service, and work whether or not it is running. "
    "With --url, they ask a service elsewhere.",
    epilog="Exit status: 0 done; 1 failed; 2 wrong usage; 3 done, but files were skipped or "
    "faults found.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # loading Rich for the help would double the time to start
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"facekeep {version('facekeep')}")
        raise typer.Exit


@cli.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _add_commands(asked: list[str]) -> None:
    """Only the one that is asked for, if it is known. To build them all takes 0.1 s."""
    for name in [name for name in asked if name in COMMANDS] or COMMANDS:
        module, _, attribute = COMMANDS[name].partition(".")
        command = getattr(import_module(f"facekeep.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            cli.add_typer(command, name=name)
        else:
            cli.command(name)(command)


def _end_tidily_on_signals() -> None:
    """So that `kill` or a closed terminal leaves no embedded Postgres and no half-written file."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # nohup has it ignored
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def main() -> None:
    _end_tidily_on_signals()
    _add_commands(sys.argv[1:2])
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli()
    except (FacekeepError, ApiError, OSError) as error:
        sys.exit(f"Error: {as_options(str(error))}")
