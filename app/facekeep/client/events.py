"""Events as they happen: from frames that you send, or from a webhook's request."""

import base64
import time
from collections.abc import Mapping, Sequence

import msgspec

from facekeep.client import bodies
from facekeep.client.answers import LiveTracks, WebhookEvent
from facekeep.client.bodies import Fields, File
from facekeep.client.connection import Connection
from facekeep.client.errors import ApiError


class Stream:
    """One camera's frames, in order. `Client.stream` makes one. Use it from one thread."""

    def __init__(self, connection: Connection, options: Fields) -> None:
        self._connection, self._options = connection, options
        self._state: bytes | None = None

    def send(self, *frames: File, times: Sequence[float] | None = None) -> LiveTracks:
        """Sends up to 16 frames, and gives what has been decided since the last call.

        `times` has each frame's time in seconds. One frame without a time is taken to be of now.
        """
        at = [time.time()] if times is None else list(times)
        if len(at) != len(frames):
            raise ValueError("Give one time for each frame.")
        fields = {"image": [bodies.read(frame) for frame in frames], "at": at}
        try:
            return self._send(fields)
        except ApiError as error:
            if not error.details.get("stale"):
                raise
        self._state = None  # the gallery has changed its backend, say
        return self._send(fields)

    def _send(self, fields: Fields) -> LiveTracks:
        body = {**fields, "state": self._state}
        answer = msgspec.convert(
            self._connection.request("POST", "/track/live", self._options, body), LiveTracks
        )
        self._state = base64.b64decode(answer.state)
        return answer


def verified_event(secret: str, headers: Mapping[str, str], body: bytes) -> WebhookEvent:
    """The event in a request that your webhook has received. Give the body's very bytes.

    Raises `ApiError` with the code `bad_signature`, unless the service has lately signed it.
    """
    from standardwebhooks import Webhook, WebhookVerificationError

    webhook = Webhook(secret)
    try:
        event = webhook.verify(body, dict(headers))
    except (WebhookVerificationError, ValueError) as error:
        raise ApiError(f"The event is not to be trusted: {error}.", "bad_signature") from error
    return msgspec.convert(event, WebhookEvent)
