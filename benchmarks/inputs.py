"""Frames, crowds, large photos and clips, put together from LFW's photos."""

import numpy as np
from PIL import Image

from benchmarks.bench import Bench
from tests.support.clips import filmed
from tests.support.photos import saved

SECONDS, RATE = 20, 30


def wall(bench: Bench, size: tuple[int, int], first: int = 0) -> Image.Image:
    """Busy texture with no face: strips of people's clothes and backgrounds."""
    wall, columns = Image.new("RGB", size), size[0] // 250 + 1
    for number, file in enumerate(bench.strangers[first:][: columns * (size[1] // 50 + 1)]):
        strip = Image.open(file).crop((0, 200, 250, 250))
        wall.paste(strip, (number % columns * 250, number // columns * 50))
    return wall


def large_photo(bench: Bench) -> Image.Image:
    """12 MP: an LFW photo, enlarged, on a busy background."""
    photo = wall(bench, (4032, 3024))
    photo.paste(Image.open(bench.enrolled[0][3]).resize((1200, 1200)), (1400, 900))
    return photo


def crowd(bench: Bench, first: int = 0) -> bytes:
    """Thirty people in five rows. Every second one is enrolled."""
    photo = Image.new("RGB", (6 * 170, 5 * 200))
    for place in range(30):
        file = bench.enrolled[first + place][3] if place % 2 else bench.strangers[7 * first + place]
        photo.paste(Image.open(file).crop((40, 25, 210, 225)), (place % 6 * 170, place // 6 * 200))
    return saved(photo, "JPEG", quality=90)


def walk(bench: Bench, size: tuple[int, int], faces: int, seconds: int = SECONDS) -> bytes:
    """People who walk to and fro before a wall of other photos, which is too blurred for faces."""
    blur = Image.open(bench.strangers[0]).resize((12, 9)).resize(size, Image.Resampling.BICUBIC)
    grain = np.random.default_rng(0).normal(0, 4, (size[1], size[0], 1))
    behind = Image.fromarray((np.asarray(blur) + grain).clip(0, 255).astype(np.uint8))
    side = size[1] // 2
    walkers = [Image.open(photos[3]).resize((side, side)) for photos in bench.enrolled[:faces]]

    def frame(number: int) -> Image.Image:
        picture = behind.copy()
        for row, walker in enumerate(walkers):
            share = (1 + np.sin(number / RATE + 2 * row)) / 2
            picture.paste(walker, (round(share * (size[0] - side)), row * side))
        return picture

    return filmed(map(frame, range(seconds * RATE)), rate=RATE)
