"""Whether a request's faces are judged for liveness. Whoever requires it cannot be overruled."""

from functools import partial

from sqlalchemy import select

from facekeep.database.tables import Cameras
from facekeep.errors import BackendOffError, LivenessOffError
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.matching.liveness import Liveness
from facekeep.names import name_key
from facekeep.recognition.service import Service
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection
from facekeep.vision.liveness import Blend, Judge
from facekeep.vision.models import liveness


def is_required(scope: Scope, gallery: Gallery, camera: str | None = None) -> bool:
    if gallery.require_liveness or scope.caller.require_liveness:
        return True
    if not camera:
        return False
    wish = select(Cameras.options["require_liveness"].as_boolean())
    with scope.database.connect() as connection:
        return bool(
            connection.scalar(wish.filter_by(gallery_id=gallery.id, name_key=name_key(camera)))
        )


def judge(service: Service) -> Judge:
    """Fetches and loads the networks, if this is their first use."""
    try:
        return partial(_timed, service, service.runtime.get(liveness.part(service.settings)))
    except BackendOffError as error:
        raise LivenessOffError(
            f"Liveness cannot be checked, so nobody is named. {error}"
        ) from error


def _timed(service: Service, blend: Blend, photo: Photo, face: Detection) -> Liveness:
    with service.runtime.stage("liveness"):
        return blend.judge(photo, face)
