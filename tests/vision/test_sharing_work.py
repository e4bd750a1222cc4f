"""The ways of saving time give what the plain way gives."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from facekeep.metrics import Metrics
from facekeep.video.clips import Clip
from facekeep.vision import models
from facekeep.vision.changes import Changes
from facekeep.vision.decoding import Photo
from facekeep.vision.embedders.batching import Batcher
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.runtime import Runtime
from tests.support.clips import filmed
from tests.support.photos import orl, saved, scene
from tests.support.processes import eventually

PLACED = [(orl(n), 30 + 110 * n, 40 + 50 * n, 0.4 + n / 10) for n in range(1, 7)]


class AsOnAnAccelerator(Runtime):
    on_cpu = False


def test_a_crowd_is_seen_alike_on_one_core_on_several_and_in_one_batch(settings_for, vision):
    def observed(kind):
        settings = settings_for("sface", threads=2)
        return Pipeline(models.switched_on(settings)["sface"], kind(settings, Metrics())).observe(
            photo
        )

    photo = saved(scene((900, 600), *PLACED))
    alone, shared, batched = vision.observe(photo), observed(Runtime), observed(AsOnAnAccelerator)
    assert len(alone) == 6
    for one, two, three in zip(alone, shared, batched, strict=True):
        assert one.box == two.box == three.box
        assert one.embedding @ two.embedding > 0.9999
        assert one.embedding @ three.embedding > 0.99  # which is not in int8


def test_faces_that_come_while_a_batch_runs_share_the_next_and_its_failure():
    sizes, go = [], threading.Event()

    def run(rows):
        sizes.append(len(rows))
        go.wait()
        if any(row < 0 for row in rows):
            raise ValueError("broken")
        return [2 * row for row in rows]

    batcher = Batcher(run, 8)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(batcher, [0])
        eventually(lambda: sizes)
        later = [pool.submit(batcher, [n, 10 * n]) for n in (1, 2, 3)]
        eventually(lambda: len(batcher._waiting) == 6)
        go.set()
    assert [one.result() for one in (first, *later)] == [[0], [2, 20], [4, 40], [6, 60]]
    assert sizes == [1, 6]
    with pytest.raises(ValueError, match="broken"):
        batcher([1, -1])
    assert batcher([5]) == [10]


@pytest.mark.parametrize(("light", "haze", "order"), [(1, 0, 1), (0.5, 60, -1)])
def test_scanning_only_what_changed_misses_no_face_that_comes_stays_or_goes(
    vision, light, haze, order
):
    random, changes, photos = np.random.default_rng(0), Changes(), []
    for x in (None, 500, 540, 540, 540, 750, None):
        walker = [(orl(2), x, 330, 0.4 if light == 1 else 1)] if x else []
        pixels = haze + light * np.asarray(scene((800, 450), (orl(1), 40, 40, 0.5), *walker))
        pixels = (pixels + random.normal(0, 2 * light, pixels.shape)).clip(0, 255).astype(np.uint8)
        pixels[:20, -20:] = 255  # a lamp
        photos.append(Photo(pixels, 800, 450, True, changes.next(pixels, afresh=False)))
    assert all(photo.change.cells.mean() < 0.2 for photo in photos[1:])
    counts = []
    for photo in photos[::order]:  # a later frame's thread may come first
        quick, plain = (
            [one.box.x for one in vision.observe_with_pixels(source, lambda *_: True)[1]]
            for source in (photo, replace(photo, change=None))
        )
        assert quick == pytest.approx(plain, abs=1)
        counts.append(len(quick))
    assert max(counts) > counts[::order][0]


def test_a_dim_face_is_a_change_even_beside_a_lamp():
    changes = Changes()
    for placed in ([], [(orl(2), 320, 320, 1)]):
        pixels = (0.04 * np.asarray(scene((800, 480), *placed))).astype(np.uint8)
        pixels[:20, :20] = 255
        change = changes.next(pixels, afresh=False)
    assert change.cells[10:13, 10:12].all()
    assert not change.cells[:9].any()


@pytest.mark.parametrize("container", ["mp4", "avi"])
def test_frames_that_are_not_decoded_change_none_that_is_looked_at(container):
    file = io.BytesIO(
        filmed([scene((320, 240), (orl(1), 2 * x, 40, 1)) for x in range(90)], container, rate=30)
    )
    quick, plain = Clip(file), Clip(file)
    plain._unwanted = set()
    frames = [
        [(one.at, one.photo.pixels.tobytes()) for one in clip.frames()] for clip in (quick, plain)
    ]
    assert frames[0] == frames[1]
    decoded = [len(list(clip._decoded())) for clip in (quick, plain)]
    assert (decoded[0] < decoded[1] == 90) == (container == "mp4")
