"""Every failure that Facekeep explains to its user. Each `code` is stable."""

import threading
from enum import Enum
from typing import Any, ClassVar


class Advice(Enum):
    """What to do next, as a program is told. The API gives the name too, for other wordings."""

    FORCE = "To enrol it anyway, set `force`."
    SAME_PERSON = "Enrol it under that name, or set `force` if they are two people."
    NAMESAKES = (
        "If they are namesakes, give each a name of their own, such as an employee number, and the "
        "shared one as their display name. If it is them after all, set `force`."
    )
    PICK_FACE = "Pick one with `face`: largest, center, or the x,y of a point in it."
    PICK_BOX = "Pick a point in one of `boxes`."
    FEWER_FACES = "Send it in parts, or pick one with `face`."
    SEND_AS_CLIP = "POST /track and facekeep identify take clips."
    ONE_EXPIRY = "Give both one expiry first, or choose it with `expires_at`."


class FacekeepError(Exception):
    """Says what was wrong and what to do next; `details` are facts a program can act on."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal_error"

    def __init__(self, message: str, advice: Advice | None = None, **details: Any) -> None:
        super().__init__(f"{message} {advice.value}" if advice else message)
        self.details: dict[str, Any] = details | (
            {"fact": message, "advice": advice.name.lower()} if advice else {}
        )

    @staticmethod
    def with_code(code: str, message: str) -> "FacekeepError":
        """One that was stored, and is read back."""
        error = FacekeepError(message)
        vars(error)["code"] = code
        return error


class SetupError(FacekeepError):
    """The service cannot start as it is configured."""

    code = "setup_error"


class MalformedBodyError(FacekeepError):
    """The body cannot be parsed."""

    status, code = 400, "malformed_body"


class UnauthorizedError(FacekeepError):
    """The key is missing, wrong or revoked."""

    status, code = 401, "unauthorized"


class ForbiddenError(FacekeepError):
    """The key's role or galleries do not allow this."""

    status, code = 403, "forbidden"


class NotFoundError(FacekeepError):
    """There is no such gallery, person, face, camera, job or key."""

    status, code = 404, "not_found"


class MethodNotAllowedError(FacekeepError):
    """The route has no such method. `Allow` lists those that it has."""

    status, code = 405, "method_not_allowed"


class UploadTimeoutError(FacekeepError):
    """The upload stalled."""

    status, code = 408, "upload_timeout"


class ConflictError(FacekeepError):
    """The name is taken, or the gallery's state does not allow this."""

    status, code = 409, "conflict"


class ExpiryConflictError(FacekeepError):
    """The two are to be erased at different times, given in `expiries`. Choose `expires_at`."""

    status, code = 409, "expiry_conflict"


class LookAlikeError(FacekeepError):
    """The face is almost surely someone else in the gallery, named in `person`."""

    status, code = 409, "look_alike"


class UnlikePersonError(FacekeepError):
    """The face is plainly not that of the person who has this name."""

    status, code = 409, "unlike_person"


class ModelMismatchError(FacekeepError):
    """The gallery's embeddings come from another model."""

    status, code = 409, "model_mismatch"


class GalleryTooLargeError(FacekeepError):
    """The gallery is larger than this backend serves."""

    status, code = 409, "gallery_too_large"


class TooLargeError(FacekeepError):
    """The upload has too many bytes, pixels, files or seconds."""

    status, code = 413, "too_large"


class UnsupportedMediaError(FacekeepError):
    """The body is not a multipart form, JSON, or a photo where one will do."""

    status, code = 415, "unsupported_media_type"


class InvalidInputError(FacekeepError):
    """A field is missing or has a wrong value."""

    status, code = 422, "invalid_input"


class UnclearLayoutError(FacekeepError):
    """It is not clear whom the photos show. `choices`, `tables` or `columns` say what to pick."""

    status, code = 422, "unclear_layout"


class UnclearEncodingError(FacekeepError):
    """A zip's names are not in the encoding asked for. `encodings` has how others read them."""

    status, code = 422, "unclear_encoding"


class BadImageError(FacekeepError):
    """The file is empty, damaged or not an image."""

    status, code = 422, "bad_image"


class BadVideoError(FacekeepError):
    """The file is empty, damaged, or not a clip of a kind that is read."""

    status, code = 422, "bad_video"


class NoFaceError(FacekeepError):
    """The photo shows no face."""

    status, code = 422, "no_face"


class SeveralFacesError(FacekeepError):
    """The photo shows several faces, listed in `boxes`, and `face` does not pick one."""

    status, code = 422, "several_faces"


class TooManyFacesError(FacekeepError):
    """The photo shows more faces than the limit."""

    status, code = 422, "too_many_faces"


class PoorQualityError(FacekeepError):
    """The face is too poor to be useful; `flaws` says how; see also `look_alike`."""

    status, code = 422, "poor_quality"


class NoPictureError(FacekeepError):
    """The camera gives no picture; `cause` says why. `fingerprint` is of a refused certificate."""

    status, code = 422, "no_picture"


class BackendOffError(FacekeepError):
    """This service runs without the backend, or cannot get its weights."""

    status, code = 422, "backend_off"


class LivenessOffError(BackendOffError):
    """Liveness is to be checked, but its weights cannot be had."""

    code = "liveness_off"


class NotLiveError(FacekeepError):
    """The face seems to be a picture of a face, or cannot be judged. `live` is false or null."""

    status, code = 422, "not_live"


class BusyError(FacekeepError):
    """The queue is full. Retry after `Retry-After` seconds."""

    status, code = 503, "busy"


class NotReadyError(BusyError):
    """The backend's weights or templates are being made. `progress` runs from 0 to 1."""

    code = "not_ready"


class PreparingError(NotReadyError):
    """The backend's weights are being fetched or converted."""

    def __init__(self, message: str, over: threading.Event) -> None:
        super().__init__(message)
        self.over = over  # is set when that ends, for better or worse


class DatabaseUnavailableError(FacekeepError):
    """The database is away, full or read-only. Retry after `Retry-After` seconds."""

    status, code = 503, "database_unavailable"


class DatabaseTimeoutError(DatabaseUnavailableError):
    """The database took too long, or kept a table locked. Nothing was changed."""

    code = "database_timeout"
