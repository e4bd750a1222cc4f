"""The `facekeep` command."""

import sys
from typing import Annotated

import typer

from app.commands import access, evaluate, maintenance, people, photos
from app.errors import FacekeepError
from app.settings import load_settings

cli = typer.Typer(
    help='Face identification that knows when to say "unknown". Commands read the same '
    "FACEKEEP_* settings as the service, and work whether or not it is running.",
    epilog="Exit status: 0 done; 1 failed; 2 wrong usage; 3 done, but files were skipped or "
    "faults found.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 listens on every address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the service."""
    from app.main import serve

    serve(load_settings(), host, port)


@cli.command()
def weights() -> None:
    """Fetch and convert the weights now, rather than at first start."""
    from app.metrics import Metrics
    from app.vision.pipeline import Vision

    settings = load_settings()
    Vision(settings, Metrics())
    print(f"The weights are ready in {settings.models_dir}")


for command in (
    *(photos.enrol, photos.from_compreface, photos.identify, photos.reembed),
    *(maintenance.export, maintenance.restore, maintenance.check, evaluate.evaluate),
):
    cli.command()(command)
cli.add_typer(people.commands, name="people")
cli.add_typer(access.gallery_commands, name="galleries")
cli.add_typer(access.key_commands, name="keys")


def main() -> None:
    try:
        cli()
    except (FacekeepError, OSError) as error:
        sys.exit(f"Error: {error}")
