"""Opens a clip or a stream, with the codecs that are allowed, under each release of PyAV."""

from typing import Any, BinaryIO

import av
from av.container import InputContainer

INTERVAL = 0.25  # seconds between the frames that are looked at: a walker's face moves its width
MAX_PIXELS = 4096 * 2304
CODECS = "h264,hevc,vp8,vp9,libdav1d,mjpeg,mpeg4,mpeg2video,flv,gif"
DECODING = {"max_pixels": str(2 * MAX_PIXELS)}  # with room for a codec's padding
# For bytes that we hand over. No playlist is among these, and FFmpeg can open nothing by itself.
SAFE = DECODING | {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,live_flv,gif,mjpeg,jpeg_pipe,mpjpeg",
    "protocol_whitelist": "none",
    "codec_whitelist": CODECS,
}
# Before release 19, a title that is not UTF-8 makes the whole file unreadable unless this is set.
LENIENT: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


def open_container(
    source: str | BinaryIO,
    options: dict[str, str],
    driver: str | None = None,
    timeout: float | None = None,
) -> InputContainer:
    return av.open(source, "r", driver, options, timeout=timeout, **LENIENT)
