"""The models that Facekeep ships. Nothing outside this package knows one from another."""

from facekeep.settings import Settings
from facekeep.vision.model import Model
from facekeep.vision.models import facenet, rsc


def switched_on(settings: Settings) -> dict[str, Model]:
    """By the name of its backend, the default first."""
    models: dict[str, Model] = {}
    if "facenet" in settings.backends:
        models["facenet"] = facenet.model(settings)
    if "rsc" in settings.backends:
        models["rsc"] = rsc.model(settings, next(iter(models.values()), None))
    return models
