"""Why a camera gives no picture. No message quotes its address, which may hold a password."""

from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    UNREACHABLE = "unreachable"
    LOGIN = "login"
    WRONG_PATH = "wrong_path"
    CERTIFICATE = "certificate"
    NOT_VIDEO = "not_video"
    SILENT = "silent"
    DECODER = "decoder"
    SERVICE = "service"  # the camera may be well, but nobody is recognised


@dataclass(frozen=True)
class Fault:
    cause: Cause
    message: str
    fingerprint: str | None = None  # of a certificate that was refused


class CameraLostError(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


NO_HOST = Fault(Cause.UNREACHABLE, "Its host name is not known. Try the camera's IP address.")
REFUSED = Fault(Cause.UNREACHABLE, "It refuses the connection. Check the port in the address.")
UNREACHABLE = Fault(
    Cause.UNREACHABLE, "It does not answer. Check the address, and that the camera is on."
)
NO_WEBCAM = Fault(Cause.UNREACHABLE, "That webcam is missing or busy, or may not be opened.")
WRONG_LOGIN = Fault(Cause.LOGIN, "It refuses the user name or password in the address.")
NEEDS_LOGIN = Fault(
    Cause.LOGIN, "It needs a user name and password. Put user:password@ before the host."
)
TURNED_AWAY = Fault(Cause.UNREACHABLE, "It has refused a login that worked a moment ago.")
WRONG_PATH = Fault(Cause.WRONG_PATH, "It has no stream at that path. Check the end of the address.")
REDIRECTED = Fault(Cause.WRONG_PATH, "It points to another host. Give that address instead.")
NO_TLS = Fault(
    Cause.CERTIFICATE, "No encrypted connection can be made. Check the port, or try without TLS."
)
NOT_VIDEO = Fault(
    Cause.NOT_VIDEO,
    "It answers, but not with video. A page, a playlist or a file will not do: give the address of "
    "the stream itself, or of a JPEG snapshot.",
)
CODEC = Fault(Cause.NOT_VIDEO, "Its codec is not read. Set the camera to H.264, H.265 or MJPEG.")
SILENT = Fault(Cause.SILENT, "It has stopped sending pictures.")
UNDECODABLE = Fault(Cause.NOT_VIDEO, "It sends no picture that can be decoded.")
ENDED = Fault(Cause.SILENT, "Its stream has ended.")
CRASHED = Fault(Cause.DECODER, "Its decoder has stopped, and is being started again.")
NOT_RUN = Fault(Cause.SERVICE, "No Facekeep service is running this camera.")
