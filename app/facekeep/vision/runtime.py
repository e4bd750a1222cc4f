"""Loads networks once, and runs them on one core each under load, or on several when idle."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import cv2
import numpy as np
import onnxruntime as ort
from threadpoolctl import threadpool_limits

from facekeep.errors import SetupError
from facekeep.metrics import Metrics
from facekeep.settings import Settings
from facekeep.vision import decoding
from facekeep.vision.preparation import Preparation

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")
R = TypeVar("R")
WIDEST = 4  # threads; networks this small gain little from more
CUDA = "CUDAExecutionProvider"
TUNING = {CUDA: {"cudnn_conv_algo_search": "HEURISTIC"}}  # or each new shape tries every algorithm


class Session(Protocol):
    def run(self, outputs: None, inputs: dict[str, np.ndarray], /) -> list[np.ndarray]: ...


@dataclass(frozen=True)
class Part(Generic[T_co]):
    """A detector or an embedder, before it is loaded. Models share those of one name."""

    name: str
    load: Callable[["Runtime"], T_co]
    prepare: Callable[[], object] = lambda: None  # fetches and converts; it holds no memory after


class Runtime:
    """One for a process, shared by every thread."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        # Requests run side by side, so libraries must not start threads too.
        cv2.setNumThreads(1)
        threadpool_limits(1)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy's copy, which is loaded later
        decoding.set_up_decoders()
        self._provider, self._threads = settings.onnx_provider, settings.threads
        self._stages = metrics.stages
        self.requests = 0  # that run inference or wait for it; the server keeps this up to date
        self._working: set[int] = set()
        self._sharing: set[int] = set()
        self._preparations: dict[str, Preparation] = {}
        self._loaded: dict[str, Any] = {}
        self._loading: dict[str, threading.Lock] = {}

    @property
    def on_cpu(self) -> bool:
        return self._provider == "CPUExecutionProvider"

    @property
    def idle(self) -> bool:
        """Whether at most one photo is being worked on, or waits to be."""
        return self.requests <= 1 and len(self._working) <= 1 and not self._sharing

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """A photo's faces or views, shared among the cores if nothing else needs them.

        That is nearly twice as quick on two, which one small network on two is not. The threads
        are new each time, and so have their caller's priority.
        """
        if min(len(items), self._threads) < 2 or not self.idle:
            return [work(item) for item in items]
        self._sharing.add(threading.get_ident())
        try:
            with ThreadPoolExecutor(min(len(items), self._threads, WIDEST)) as pool:
                return list(pool.map(work, items))
        finally:
            self._sharing.discard(threading.get_ident())

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._working.add(threading.get_ident())
        try:
            with self._stages.labels(name).time():
                yield
        finally:
            self._working.discard(threading.get_ident())

    def preparation(self, part: Part[Any]) -> Preparation:
        return self._preparations.setdefault(part.name, Preparation(part.name, part.prepare))

    def get(self, part: Part[T]) -> T:
        if part.name not in self._loaded:
            self.preparation(part).require()
            with self._loading.setdefault(part.name, threading.Lock()):
                if part.name not in self._loaded:
                    self._loaded[part.name] = part.load(self)
        return self._loaded[part.name]

    def session(self, graph: Path, *, wide_from: int = 0) -> Session:
        """An input of under `wide_from` values is done sooner than other threads would wake."""
        narrow = self._open(graph, 1)
        if self._threads == 1 or not self.on_cpu:
            return narrow
        wide = self._open(graph, min(self._threads, WIDEST))
        return _ElasticSession(narrow, wide, wide_from, self)

    def _open(self, graph: Path, threads: int) -> Session:
        if self._provider not in ort.get_available_providers():
            offered = ", ".join(ort.get_available_providers())
            raise SetupError(f"ONNX Runtime has no {self._provider} here. It offers: {offered}.")
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # They keep the room of the largest input for good, and save no time.
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False
        if self._provider == CUDA:
            ort.preload_dlls()  # those that pip has installed
        session = ort.InferenceSession(
            graph, options, providers=[(self._provider, TUNING.get(self._provider, {}))]
        )
        if self._provider not in session.get_providers():  # it would go on with the CPU
            raise SetupError(f"ONNX Runtime cannot start {self._provider}. Its message says why.")
        return session


@dataclass(frozen=True)
class _ElasticSession:
    narrow: Session
    wide: Session
    wide_from: int
    runtime: Runtime

    def run(self, outputs: None, inputs: dict[str, np.ndarray], /) -> list[np.ndarray]:
        worth_it = self.runtime.idle and sum(one.size for one in inputs.values()) >= self.wide_from
        return (self.wide if worth_it else self.narrow).run(outputs, inputs)
