"""The `facekeep` command."""

import io
import sys
from typing import Annotated

import typer

from facekeep.cli import (
    alerts,
    attendance,
    cameras,
    enrol,
    evaluate,
    galleries,
    group,
    identify,
    jobs,
    keys,
    maintenance,
    people,
    routes,
    sightings,
    strangers,
    visitors,
    watch,
)
from facekeep.cli.options import as_options
from facekeep.client import ApiError
from facekeep.errors import FacekeepError, SetupError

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


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 listens on every address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the service."""
    from facekeep.api.server import serve
    from facekeep.settings import load_settings

    serve(load_settings(), host, port)


@cli.command()
def weights(
    liveness: Annotated[
        bool, typer.Option("--liveness", help="Also those that check liveness.")
    ] = False,
) -> None:
    """Fetch and convert the weights now, rather than at first start."""
    from facekeep.metrics import Metrics
    from facekeep.settings import load_settings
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
    *(enrol.enrol, identify.identify, identify.verify, group.group, watch.watch),
    *(maintenance.export, maintenance.restore, maintenance.check, maintenance.reembed),
    *(maintenance.purge, keys.audit, enrol.from_compreface, evaluate.evaluate, routes.api),
):
    cli.command()(command)
for name, commands in {
    "people": people.commands,
    "strangers": strangers.commands,
    "galleries": galleries.commands,
    "cameras": cameras.commands,
    "sightings": sightings.commands,
    "visitors": visitors.commands,
    "attendance": attendance.commands,
    "webhooks": alerts.webhooks,
    "notifiers": alerts.notifiers,
    "deliveries": alerts.deliveries,
    "jobs": jobs.commands,
    "keys": keys.commands,
}.items():
    cli.add_typer(commands, name=name)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli()
    except (FacekeepError, ApiError, OSError) as error:
        sys.exit(f"Error: {as_options(str(error))}")
