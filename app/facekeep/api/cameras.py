"""The cameras that the service runs."""

from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from fastapi import Query, Response
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Access, Admin, Manager
from facekeep.api.answers import IdentifiedFace, identified
from facekeep.api.batch_answers import as_text
from facekeep.api.common import BODY_ERRORS, AnyGallery, InGallery, Input, Items, Output, failures
from facekeep.api.routing import keyed_router
from facekeep.cameras import cameras, management
from facekeep.cameras.faults import Cause
from facekeep.cameras.health import Status
from facekeep.cameras.previews import Previews
from facekeep.cameras.watcher import Snapshot
from facekeep.vision import crops

router = keyed_router("cameras")
MISSING = failures(errors.NotFoundError)
CHANGE_ERRORS = failures(errors.NotFoundError, errors.ConflictError, *BODY_ERRORS)
PICTURE_QUALITY = 80
SourceText = Annotated[
    str,
    Field(
        max_length=2000,
        examples=["rtsp://user:password@camera.invalid:554/stream"],
        description="An rtsp, rtsps, http or https address. Only its host is ever shown again.",
    ),
]


class CameraArea(Input):
    """A rectangle. The picture's width and height count as 1, from its top left corner."""

    x: float
    y: float
    width: float
    height: float


class CameraOptions(InGallery):
    watch_areas: list[CameraArea] = Field([], description="None means the whole picture.")
    ignore_areas: list[CameraArea] = Field([], description="A face counts where its centre is.")
    min_face: int = Field(0, description="Smaller faces are ignored. In pixels of the picture.")
    aspect_ratio: str | None = Field(
        None, examples=["16:9"], description="For a picture that arrives squeezed."
    )
    rotation: int = Field(0, description="Turns the picture clockwise: 0, 90, 180 or 270.")
    fingerprint: str | None = Field(
        None, description="The SHA-256 of the one certificate that is to be trusted."
    )
    require_liveness: bool = Field(
        False, description="Also for any request that names this camera."
    )

    @property
    def given(self) -> dict[str, object]:
        return self.model_dump(exclude_unset=True, exclude={"gallery"})


class CameraTrial(CameraOptions):
    source: SourceText


class NewCamera(CameraTrial):
    name: str = Field(examples=["Front door"])
    enabled: bool = True


class CameraChange(CameraOptions):
    """What is left out stays as it is."""

    name: str = ""
    source: SourceText = ""
    enabled: bool = True


class Camera(Output):
    id: UUID
    gallery: str
    name: str
    source: str = Field(description="Without its login and path.")
    enabled: bool
    watch_areas: list[CameraArea]
    ignore_areas: list[CameraArea]
    min_face: int
    aspect_ratio: str | None
    rotation: int
    fingerprint: str | None
    require_liveness: bool
    status: Status
    last_error: str | None = Field(description="Why it is offline, in words.")
    cause: Cause | None = Field(description="The same, for programs.")
    offered_fingerprint: str | None = Field(description="Of a certificate that was refused.")
    last_frame_at: datetime | None
    frame_rate: float | None = Field(description="Frames a second that arrive.")
    width: int | None = Field(description="Of the picture that is searched.")
    height: int | None
    faces_too_small: bool = Field(description="Most of the latest faces were too small to name.")
    created_at: datetime

    @classmethod
    def of(cls, camera: cameras.Camera) -> Self:
        return cls.model_validate(management.described(camera))


class CameraPicture(Output):
    image: str = Field(description="A JPEG, in base64.")
    width: int
    height: int
    faces: list[IdentifiedFace]

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        height, width, _ = snapshot.pixels.shape
        image = as_text(crops.to_jpeg(snapshot.pixels, PICTURE_QUALITY))
        faces = [identified(observation, match) for observation, match in snapshot.faces]
        return cls(image=image, width=width, height=height, faces=faces)


@router.post("/cameras", status_code=201, responses=CHANGE_ERRORS)
def add_camera(access: Admin, form: NewCamera) -> Camera:
    """The service connects to it at once, and again after each restart."""
    return Camera.of(management.add(access.scope(form.gallery), form.given))


@router.post(
    "/cameras/test", responses=failures(errors.NotFoundError, errors.NoPictureError, *BODY_ERRORS)
)
def try_camera(access: Admin, form: CameraTrial) -> CameraPicture:
    """Connects once, and saves nothing."""
    setup = management.changed(cameras.Setup("test", ""), form.given)
    gallery = access.scope(form.gallery).known()
    return CameraPicture.of(_previews(access).of_setup(gallery.name, setup))


@router.get("/cameras", responses=failures())
def list_cameras(access: Manager, query: Annotated[AnyGallery, Query()]) -> Items[Camera]:
    every = management.every(access.service.database, access.caller, query.gallery)
    return Items[Camera](items=[Camera.of(camera) for camera in every])


@router.get(
    "/cameras/{name:path}/picture",
    responses=failures(errors.NotFoundError, errors.ConflictError, errors.NoPictureError),
)
def camera_picture(
    access: Manager, name: str, query: Annotated[InGallery, Query()], response: Response
) -> CameraPicture:
    """What the camera sees now, and who that is. Nothing is stored."""
    response.headers["Cache-Control"] = "no-store"
    camera = management.get(access.scope(query.gallery), name)
    return CameraPicture.of(_previews(access).of_camera(camera))


@router.get("/cameras/{name:path}", responses=MISSING)
def get_camera(access: Manager, name: str, query: Annotated[InGallery, Query()]) -> Camera:
    return Camera.of(management.get(access.scope(query.gallery), name))


@router.patch("/cameras/{name:path}", responses=CHANGE_ERRORS)
def change_camera(access: Admin, name: str, form: CameraChange) -> Camera:
    """The service then connects anew, even after a refused password."""
    return Camera.of(management.change(access.scope(form.gallery), name, form.given))


@router.delete("/cameras/{name:path}", status_code=204, responses=MISSING)
def remove_camera(access: Admin, name: str, query: Annotated[InGallery, Query()]) -> None:
    """Its sightings stay in the log."""
    management.remove(access.scope(query.gallery), name)


def _previews(access: Access) -> Previews:
    return access.request.app.state.previews
