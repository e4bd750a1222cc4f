"""The real networks, each run only once on any one input. Many tests enrol the same photos."""

import hashlib

from facekeep.vision.runtime import Runtime

LARGEST_OUTPUT = 100_000  # bytes that are worth keeping


class CachingRuntime(Runtime):
    def session(self, graph, **options):
        return CachingSession(super().session(graph, **options))


class CachingSession:
    def __init__(self, session):
        self._session, self._outputs = session, {}

    def run(self, names, inputs):
        [pixels] = inputs.values()
        key = pixels.shape, hashlib.sha256(pixels.tobytes()).digest()
        outputs = self._outputs.get(key) or self._session.run(names, inputs)
        if sum(output.nbytes for output in outputs) <= LARGEST_OUTPUT:
            self._outputs[key] = outputs
        return [output.copy() for output in outputs]
