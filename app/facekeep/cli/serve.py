"""facekeep serve and weights"""

from typing import Annotated

import typer

from facekeep.errors import SetupError


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 listens on every address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the service."""
    from facekeep.api.server import serve
    from facekeep.settings import load_settings

    serve(load_settings(), host, port)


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
