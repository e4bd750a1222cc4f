"""The models that Facekeep ships. Nothing outside this package knows one from another."""

from collections.abc import Iterator

from facekeep.settings import Settings
from facekeep.vision.model import EmbeddingModel, Model
from facekeep.vision.models import arcface, facenet, rsc, sface

USUAL = ("sface", "facenet", "rsc")  # arcface is for research alone, so it must be asked for
EMBEDDING = {"sface": sface.model, "arcface": arcface.model, "facenet": facenet.model}
OPTIONAL = {"facenet": (facenet.installed, facenet.NEEDS), "rsc": (rsc.installed, rsc.NEEDS)}


def switched_on(settings: Settings) -> dict[str, Model]:
    """By the name of its backend, the default first."""
    models: dict[str, Model] = {}
    for name in settings.backends or [name for name in USUAL if not _lack(name, settings)]:
        if name in EMBEDDING:
            models[name] = EMBEDDING[name](settings)
        else:  # only the default's detector is sure to be there
            default = next(iter(models.values()), None)
            models[name] = rsc.model(settings, default)
    return models


def embedding(name: str, settings: Settings) -> EmbeddingModel:
    """Whether or not it is on."""
    return EMBEDDING[name](settings)


def why_off(name: str, settings: Settings) -> str:
    if settings.backends is None and (lack := _lack(name, settings)):
        return f"The {name} backend is not installed. {lack}"
    return f"This service runs without {name}: see FACEKEEP_BACKENDS."


def not_installed(settings: Settings) -> Iterator[str]:
    """Why each usual backend that is left out is."""
    if settings.backends is None:
        yield from (why_off(name, settings) for name in USUAL if _lack(name, settings))


def _lack(name: str, settings: Settings) -> str | None:
    if name not in OPTIONAL:
        return None
    installed, needs = OPTIONAL[name]
    return None if installed(settings) else needs
