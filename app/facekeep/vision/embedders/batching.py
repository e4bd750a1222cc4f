"""Makes one batch of the faces that threads bring at the same time, as imports and cameras do."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import numpy as np

Rows = Sequence[np.ndarray]


class Batcher:
    """Nothing waits for company: a batch is whatever has come while the last one ran."""

    def __init__(self, run: Callable[[Rows], Rows], most: int) -> None:
        self._run, self._most, self._turn = run, most, threading.Lock()
        self._waiting: deque[tuple[np.ndarray, Future[np.ndarray]]] = deque()

    def __call__(self, inputs: Rows) -> Rows:
        outputs: list[Future[np.ndarray]] = [Future() for _ in inputs]
        self._waiting.extend(zip(inputs, outputs, strict=True))
        with self._turn:
            while not all(output.done() for output in outputs):
                self._run_one_batch()
        return [output.result() for output in outputs]

    def _run_one_batch(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(self._most, len(self._waiting)))]
        try:
            rows = self._run([one for one, _ in taken])
        except BaseException as error:
            for _, output in taken:
                output.set_exception(error)
        else:
            for (_, output), row in zip(taken, rows, strict=True):
                output.set_result(row)
