"""Bulk work that is held up, or abandoned, costs other callers nothing. Nothing here is timed."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import uvicorn
from urllib3 import encode_multipart_formdata

from facekeep.errors import BusyError
from facekeep.matching import grouping
from facekeep.recognition.workers import Workers, Workload
from facekeep.vision.frames import FrameAnalyser
from facekeep.vision.models.sface import LIMITS
from tests.support.client import KEY, Api
from tests.support.clips import filmed, shot
from tests.support.oracle import embeddings
from tests.support.photos import orl, saved
from tests.support.processes import eventually


@pytest.fixture
def stuck(new_api, monkeypatch):
    """A service on a real socket, in which no frame is finished until `release` is set."""
    release, frames, look = threading.Event(), [], FrameAnalyser.observe

    def held(*arguments):
        frames.append(arguments[2])
        release.wait()
        return look(*arguments)

    monkeypatch.setattr(FrameAnalyser, "observe", held)
    app = new_api(threads=2).app
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as callers:
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        host, port = listener.getsockname()

        def call(path, *fields):
            body, kind = encode_multipart_formdata(fields)
            head = (
                f"POST {path} HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\nContent-Type: {kind}\r\n"
            )
            connection = callers.enter_context(socket.create_connection((host, port)))
            connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)

        http = httpx.Client(
            base_url=f"http://{host}:{port}", headers={"X-API-Key": KEY}, timeout=60
        )
        yield SimpleNamespace(
            api=Api(http), call=call, hang_up=callers.close, capacity=app.state.capacity,
            frames=frames, release=release,
        )  # fmt: skip
        release.set()
        callers.close()
        server.should_exit = True
        thread.join()


def test_no_photo_waits_for_bursts_or_is_kept_out_by_clips_that_wait(stuck):
    burst = [("image", ("f", saved(shot((1, 100)))))] * 16
    clip = ("video", ("f", filmed([shot((1, 100))] * 8) + bytes(49 * 10**6)))
    for _ in range(4):
        stuck.call("/track", *burst)
        stuck.call("/track/live", *burst, *[("at", "0")] * 16)
    eventually(lambda: stuck.capacity.bursts.length == 8)
    for waiting in range(1, 5):
        stuck.call("/track", clip)
        eventually(lambda waiting=waiting: stuck.capacity.long.length == waiting)
    for padding in (0, 6 * 2**20):
        assert len(stuck.api.identify(orl(1) + bytes(padding))) == 1


def test_whoever_hangs_up_loses_their_place_and_their_work_stops(stuck):
    clip = ("video", ("f", filmed([shot((1, 100))] * 40)))
    for _ in range(16):
        stuck.call("/track", clip)
    eventually(lambda: stuck.capacity.long.length == 16 and len(stuck.frames) == 2)
    assert stuck.api.post("/track", files=[clip]).status_code == 503
    stuck.hang_up()
    eventually(lambda: stuck.capacity.long.length == 0)
    stuck.release.set()
    assert stuck.api.post("/track", files={"video": filmed([shot()])}).status_code == 200
    assert len(stuck.frames) == 3


@pytest.mark.parametrize("steps", [0, 5, 100])
def test_grouping_stops_at_its_next_step_once_it_is_cancelled(steps):
    faces, task, taken = (
        np.repeat(embeddings(np.random.default_rng(0), 100), 2, axis=0),
        Workload(),
        [],
    )

    def check():
        if len(taken) == steps:
            task.cancelled.set()
        task.check()
        taken.append(None)

    with pytest.raises(BusyError):
        grouping.group(faces, np.arange(200), np.zeros(200, bool), LIMITS, check)


def test_a_new_task_goes_before_one_that_has_cost_much():
    workers, done, gate, asked = Workers(1), [], threading.Event(), []

    def items(name, count):
        yield from [name] * count
        asked.append(name)

    def work(name):
        gate.wait()
        done.append(name)

    with ThreadPoolExecutor(3) as pool:
        for name, count, seconds in (("first", 1, 0), ("dear", 2, 600), ("cheap", 2, 0)):
            pool.submit(list, workers.map(work, items(name, count), Workload(seconds)))
            eventually(lambda name=name: name in asked)
        gate.set()
    assert done == ["first", "cheap", "cheap", "dear", "dear"]
