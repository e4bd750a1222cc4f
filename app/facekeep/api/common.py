"""Shapes and documented errors that many routes share."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from facekeep import errors
from facekeep.api.bodies import Allowance
from facekeep.api.problems import documented
from facekeep.database.paging import Window
from facekeep.names import GALLERY_NAME, BackendName, clean_text
from facekeep.vision.inputs import MAX_BYTES, SELECTOR

T = TypeVar("T")
GalleryName = Annotated[str, Field(pattern=GALLERY_NAME, examples=["default"])]
Selector = Annotated[
    str | None,
    Field(
        pattern=SELECTOR,
        examples=["largest"],
        description="Picks one face: `largest`, `center`, or a point `x,y`.",
    ),
]
Backend = Annotated[BackendName | None, Field(description="Default: the gallery's own.")]
# As an enum, since client generators stumble over `const` in a union.
JustGallery = Annotated[Literal["gallery"], WithJsonSchema({"type": "string", "enum": ["gallery"]})]
Existing = Annotated[
    bool | JustGallery,
    Field(
        description="Answer 404, instead of making the person or gallery, if it is gone. "
        "With `gallery`, a person may still be made."
    ),
]
ExistingGallery = Annotated[
    JustGallery | None, Field(description="Answer 404 instead of making the gallery.")
]
DisplayName = Annotated[
    str | None, Field(description="Shown beside the name, which may then be an employee number.")
]
Camera = Annotated[
    str | None,
    Field(max_length=64, description="Where it was taken, for the log and notifications."),
    AfterValidator(lambda text: clean_text(text, "camera")),
]
MAX_ARCHIVE_BYTES = 256 * 2**20
ONE_PHOTO, TWO_PHOTOS = Allowance(MAX_BYTES, bare="image"), Allowance(2 * MAX_BYTES, bare="image")
BODY_ERRORS = (
    errors.MalformedBodyError,
    errors.UploadTimeoutError,
    errors.TooLargeError,
    errors.UnsupportedMediaError,
)
BACKEND_ERRORS = (
    errors.BackendOffError,
    errors.LivenessOffError,
    errors.ModelMismatchError,
    errors.GalleryTooLargeError,
    errors.NotReadyError,
)
PHOTO_ERRORS = (*BODY_ERRORS, *BACKEND_ERRORS, errors.BadImageError, errors.NoFaceError)


def _from_json(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str | bytes) else value
    except (ValueError, RecursionError) as error:
        raise ValueError('must be a JSON object, such as {"badge": 7}') from error


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("is out of range") from error


Moment = Annotated[datetime, AfterValidator(_in_utc)]
Metadata = Annotated[dict[str, Any] | None, BeforeValidator(_from_json)]  # as text, in a form


def failures(*own: type[errors.FacekeepError]) -> dict[int | str, dict[str, Any]]:
    """A keyed route's error responses."""
    always = (errors.UnauthorizedError, errors.ForbiddenError, errors.InvalidInputError)
    return documented(
        *always,
        errors.BusyError,
        errors.DatabaseUnavailableError,
        errors.DatabaseTimeoutError,
        *own,
    )


class Input(BaseModel):
    """Unknown fields are refused: a misspelt `gallery` must not act on the default one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    allowance: ClassVar[Allowance] = Allowance()


class InGallery(Input):
    gallery: GalleryName | None = Field(
        None, description="Default: `default`, or the key's only gallery.", examples=["default"]
    )


class AnyGallery(Input):
    gallery: GalleryName | None = Field(None, description="Default: all that the key reaches.")


class OnBackend(InGallery):
    backend: Backend = None


class Judged(Input):
    liveness: bool = Field(
        False,
        description="Also tell a live face from a picture of one. If the gallery, the camera or "
        "the key requires that, it is done in any case.",
    )


class AtCamera(Judged):
    camera: Camera = None
    sighting: bool = Field(
        True, description="False keeps it out of the gallery's log and notifications."
    )


class Paged(Input):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The previous page's `next_cursor`.")

    @property
    def window(self) -> Window:
        return Window(self.limit, self.cursor)


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Items(Output, Generic[T]):
    items: list[T]


class PageOf(Items[T], Generic[T]):
    next_cursor: str | None = Field(description="Null on the last page.")


class Box(Output):
    """In pixels of the photo as it is displayed, after its EXIF orientation."""

    x: int = Field(examples=[82])
    y: int = Field(examples=[64])
    width: int = Field(examples=[93])
    height: int = Field(examples=[121])
