import math

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.support.photos import opened, orl, saved, scene


@pytest.mark.parametrize("degrees", [-35, -20, 20, 35, 150])
def test_a_tilted_head_is_levelled(vision, degrees):
    alike, errors = [], []
    for person in range(1, 11):
        upright = scene((400, 400), (orl(person), 130, 115, 1.5))
        [before] = vision.observe(saved(upright))
        tilted = upright.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=(60, 70, 80))
        [after] = vision.observe(saved(tilted))
        alike.append(after.embedding @ before.embedding)
        errors.append(
            math.remainder(math.degrees(after.face.roll - before.face.roll) - degrees, 360)
        )
    assert min(alike) > 0.85
    assert np.abs(errors).mean() < 5


def test_an_upside_down_face_is_found_beside_an_upright_one(vision):
    for person in range(1, 11):
        inverted = saved(opened(orl(person)).rotate(180))
        photo = scene((500, 300), (orl(person + 10), 40, 60, 1.4), (inverted, 300, 70, 1.3))
        rolls = sorted(abs(seen.face.roll) for seen in vision.observe(saved(photo)))
        assert rolls == pytest.approx([0, math.pi], abs=0.35)


def test_ears_and_hair_are_no_faces(vision):
    for person in range(1, 41):
        portrait = opened(orl(person))
        ear, hair = portrait.crop((0, 35, 18, 85)), portrait.crop((0, 0, 92, 30))
        photo = scene((500, 300), (saved(ear), 40, 60, 3), (saved(hair), 220, 90, 2))
        assert vision.observe(saved(photo)) == []


def frames(clip, step):
    capture, number = cv2.VideoCapture(str(clip)), 0
    while capture.grab():
        if (number := number + 1) % step == 0:
            yield cv2.imencode(".bmp", capture.retrieve()[1])[1].tobytes()


def test_hands_and_the_backs_of_heads_are_no_faces(vision, shared):
    backs = list(frames(shared / "clips" / "backs-turned.mp4", 13))
    assert len(backs) > 100
    assert [seen for frame in backs for seen in vision.observe(frame)] == []
    signing = [f for clip in (shared / "clips" / "signer-b").iterdir() for f in frames(clip, 9)]
    assert {len(vision.observe(frame)) for frame in signing} == {1}
    assert len(vision.observe((shared / "photos" / "expedition38.jpg").read_bytes())) == 6


def test_a_lit_face_at_night_and_a_dim_one_against_the_light_are_both_found(vision):
    [clean] = vision.observe(orl(1))
    for background, light in ((8, 1), (200, 0.2)):
        photo = Image.new("RGB", (1280, 720), (background,) * 3)
        photo.paste(opened(orl(1)).point(lambda level, light=light: level * light), (900, 300))
        [seen] = vision.observe(saved(photo))
        assert seen.embedding @ clean.embedding > 0.85
