"""A clip gives the picture that a player would show, however it was saved."""

import io
import json

import av
import numpy as np
import pytest

from facekeep.errors import TooLargeError
from facekeep.video.clips import Clip
from tests.support.clips import filmed, shot
from tests.support.photos import orl

WALK = [shot((1, 100 + 10 * step)) for step in range(8)]


def animation(format, frames=WALK, milliseconds=125):
    file = io.BytesIO()
    frames[0].save(file, format, save_all=True, append_images=frames[1:], duration=milliseconds)
    return file.getvalue()


def encoded(frame, options=None, **tags):
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", 8, {"crf": "10"} | (options or {}))
        stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, frame.format.name
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        container.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def first_picture(clip):
    return next(Clip(io.BytesIO(clip)).frames()).photo.pixels.astype(float)


def test_every_kind_of_clip_in_a_folder_is_read_or_reported(api, facekeep, tmp_path):
    api.enrol("s1", orl(1))
    clips = {
        "a.MTS": filmed(WALK, "mpegts"),
        "b.flv": filmed(WALK, "flv"),
        "c.gif": animation("GIF"),
        "d.webp": animation("WEBP"),
        "e.mpg": filmed(WALK, "vob", "mpeg2video", rate=25),
        "f.wmv": filmed(WALK, "asf", "wmv2"),
    }
    (folder := tmp_path / "clips").mkdir()
    for name, data in clips.items():
        (folder / name).write_bytes(data)
    *read, unread = json.loads(facekeep("identify", folder, "--json", status=3))["files"]
    assert [[track["person"] for track in one["tracks"]] for one in read] == [["s1"]] * 5
    assert unread["error"]["code"] == "bad_video"


def test_a_long_animation_is_refused_before_it_is_decoded():
    with pytest.raises(TooLargeError, match="5 minutes"):
        Clip(io.BytesIO(animation("WEBP", milliseconds=60_000)))


def test_interlaced_video_shows_one_moment():
    woven = np.array(WALK[0])
    woven[1::2] = np.asarray(WALK[4])[1::2]
    frame = av.VideoFrame.from_ndarray(woven, "rgb24").reformat(format="yuv420p")
    picture = first_picture(encoded(frame, {"flags": "+ildct+ilme", "x264-params": "tff=1"}))
    assert np.abs(picture - WALK[0]).mean() < np.abs(woven.astype(float) - WALK[0]).mean() / 3


def test_hdr_video_keeps_its_contrast():
    light = ((np.asarray(WALK[0]) / 255) ** 2.4 * 400 / 10_000) ** (2610 / 16384)
    signal = ((3424 / 4096 + 2413 / 128 * light) / (1 + 2392 / 128 * light)) ** (2523 / 32)
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
    frame = frame.reformat(format="yuv420p10le")
    tagged = first_picture(encoded(frame, color_trc=16, color_primaries=9, colorspace=9))
    assert tagged.std() > 1.2 * first_picture(encoded(frame)).std()
