"""Which frames are picked, on a clock that the test plays."""

import io

import av
import numpy as np
import pytest

from facekeep.cameras.areas import Area, Areas
from facekeep.cameras.capture import Packet, Video
from facekeep.cameras.sampling import Sampler
from facekeep.video.frames import Shape
from tests.support.clips import filmed, shot

RATE = 8


def sampled(clip, areas=None, shape=None, short_of_time=False):
    sampler = Sampler(shape or Shape(), areas or Areas())
    sampler.short_of_time = short_of_time
    with av.open(io.BytesIO(clip)) as container:
        video = Video(container.streams.video[0].codec_context, 0)
        video.decoder.thread_count = 1
        packets = (data for data in container.demux() if data.size)
        timed = (Packet(video, data, 1 + n / RATE, 0) for n, data in enumerate(packets))
        return [frame for packet in timed for frame in sampler.frames(packet)]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_visit_between_two_key_frames_after_a_long_calm_is_seen_in_exact_frames(codec):
    wall = shot((9, 350))
    clip = filmed([wall] * 100 + [shot((9, 350), (1, 100))] * 4 + [wall] * 12, codec=codec, gop=16)
    frames = sampled(clip)
    assert [frame.moved for frame in frames] == [True, True, True]
    with av.open(io.BytesIO(clip)) as container:
        exact = [frame.to_ndarray(format="rgb24") for frame in container.decode()]
    assert any(np.array_equal(frames[1].pixels, one) for one in exact[100:104])


def test_a_machine_that_is_short_of_time_sees_a_visit_from_the_next_key_frame_on():
    walk = [shot((1, 100 + 8 * step)) for step in range(24)]
    frames = sampled(filmed([shot()] * 52 + walk, gop=16), short_of_time=True)
    assert frames[1].at == 1 + 64 / RATE
    assert len(frames) >= 6


def test_motion_counts_only_in_the_areas_of_the_upright_picture():
    clip = filmed([shot((1, 20 + 4 * step)).rotate(90, expand=True) for step in range(16)])
    left, right = Area(0, 0, 0.5, 1), Area(0.5, 0, 0.5, 1)

    def count(*areas):
        return len(sampled(clip, Areas(*areas), Shape(rotation=90)))

    assert count((right,)) == count((), (left,)) == 1
    assert count((left,)) == count((), (right,)) == count() > 4
