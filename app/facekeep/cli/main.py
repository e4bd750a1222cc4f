"""The `facekeep` command."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from facekeep.cli import (
    attendance,
    cameras,
    common,
    enrol,
    evaluate,
    galleries,
    group,
    identify,
    keys,
    maintenance,
    people,
    reembed,
    strangers,
    watch,
)
from facekeep.errors import FacekeepError, SetupError
from facekeep.settings import load_settings

cli = typer.Typer(
    help='Face identification that knows when to say "unknown". Commands read the same '
    "FACEKEEP_* settings as the service, and work whether or not it is running.",
    epilog="Exit status: 0 done; 1 failed; 2 wrong usage; 3 done, but files were skipped or "
    "faults found.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"facekeep {version('facekeep')}")
        raise typer.Exit


@cli.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 listens on every address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the service."""
    from facekeep.api.server import serve

    serve(load_settings(), host, port)


@cli.command()
def weights(
    liveness: Annotated[
        bool, typer.Option("--liveness", help="Also those that check liveness.")
    ] = False,
) -> None:
    """Fetch and convert the weights now, rather than at first start."""
    from facekeep.metrics import Metrics
    from facekeep.vision import models
    from facekeep.vision.pipeline import Pipeline
    from facekeep.vision.runtime import Runtime

    settings = load_settings()
    runtime = Runtime(settings, Metrics())
    pipelines = {n: Pipeline(model, runtime) for n, model in models.switched_on(settings).items()}
    if faults := [
        f"{n}: {fault}" for n, pipeline in pipelines.items() if (fault := pipeline.fault())
    ]:
        raise SetupError("\n".join(faults))
    if liveness:
        from facekeep.vision.models.liveness import part

        part(settings).prepare()
    print(f"The weights of {', '.join(pipelines)} are ready in {settings.models_dir}")


for command in (
    *(
        enrol.enrol,
        enrol.from_compreface,
        identify.identify,
        group.group,
        watch.watch,
        reembed.reembed,
    ),
    *(maintenance.export, maintenance.restore, maintenance.check, maintenance.purge),
    evaluate.evaluate,
):
    cli.command()(command)
cli.add_typer(people.commands, name="people")
cli.add_typer(strangers.commands, name="strangers")
cli.add_typer(galleries.commands, name="galleries")
cli.add_typer(cameras.commands, name="cameras")
cli.add_typer(attendance.commands, name="attendance")
cli.add_typer(keys.commands, name="keys")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli()
    except (FacekeepError, OSError) as error:
        sys.exit(f"Error: {common.as_options(str(error))}")
