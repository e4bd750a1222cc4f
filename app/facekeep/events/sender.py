"""Empties the outbox. Each receiver has a thread of its own, so that none holds up another."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from facekeep.database.engine import Database
from facekeep.errors import DatabaseUnavailableError
from facekeep.events import deliveries, notifying, receivers
from facekeep.events.deliveries import Delivery, Failure, ReceiverId
from facekeep.events.mqtt import Broker
from facekeep.events.receivers import Kind
from facekeep.tasks.queue import RENEWAL_SECONDS

# Webhooks under way at once. Each success allows one more, and a failure allows only one.
FIRST_AT_ONCE, MOST_AT_ONCE = 32, 128
TICK_SECONDS = 0.1  # between two looks at the outbox, while events are under way
REST_SECONDS = 1  # after a failure, so that a long backlog for a dead receiver costs little
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Transport:
    send: Callable[[Delivery], Awaitable[Failure | None]]
    first_at_once: int = 1
    most_at_once: int = 1
    attaches_picture: bool = True
    ready: Callable[[], bool] = lambda: True


class Sender:
    def __init__(self, database: Database, broker: Broker | None, public_url: str) -> None:
        self._database, self._broker, self._public_url = database, broker, public_url
        self._threads: dict[ReceiverId, threading.Thread] = {}

    def dispatch(self) -> None:
        self._threads = {to: thread for to, thread in self._threads.items() if thread.is_alive()}
        with self._database.connect() as connection:
            due = deliveries.receivers_due(
                connection, mqtt=bool(self._broker and self._broker.ready)
            )
        for to in set(due) - set(self._threads):
            self._threads[to] = threading.Thread(target=self._serve, args=[to], daemon=True)
            self._threads[to].start()

    def _serve(self, to: ReceiverId) -> None:
        try:
            with suppress(DatabaseUnavailableError):
                if transport := self._transport(to):
                    asyncio.run(_Round(self._database, to, transport, self._public_url).run())
        except Exception:
            log.exception("an event could not be sent, and will be retried")

    def _transport(self, to: ReceiverId) -> Transport | None:
        if to is None:
            broker = self._broker
            assert broker
            return Transport(
                lambda one: asyncio.to_thread(broker.send, one), ready=lambda: broker.ready
            )
        with self._database.connect() as connection:
            receiver = next(iter(receivers.every(connection, id=to)), None)
        if not receiver:
            return None
        if receiver.kind == Kind.NOTIFIER:
            return Transport(lambda one: asyncio.to_thread(notifying.send, receiver.url, one))
        from facekeep.events import posting

        first = 1 if receiver.last_error else FIRST_AT_ONCE
        send = partial(posting.send, receiver.url, receiver.secret or "")
        return Transport(send, first, MOST_AT_ONCE, attaches_picture=False)


class _Round:
    """Sends to one receiver, until nothing more is due for it."""

    def __init__(
        self, database: Database, to: ReceiverId, transport: Transport, public_url: str
    ) -> None:
        self._database, self._to, self._transport = database, to, transport
        self._public_url, self._at_once = public_url, transport.first_at_once
        self._under_way: dict[asyncio.Future[Failure | None], Delivery] = {}
        self._renewed = time.monotonic()

    async def run(self) -> None:
        while True:
            room = self._at_once - len(self._under_way)
            if room > 0 and self._transport.ready():
                for delivery in await asyncio.to_thread(self._claim, room):
                    self._under_way[asyncio.ensure_future(self._transport.send(delivery))] = (
                        delivery
                    )
            if not self._under_way:
                return
            done, _ = await asyncio.wait(self._under_way, timeout=TICK_SECONDS)
            tried = [(self._under_way.pop(one), one.result()) for one in done]
            await asyncio.to_thread(self._settle, tried)
            if failure := next((failure for _, failure in tried if failure), None):
                await self._slow_down(failure)
            else:
                self._at_once = min(self._transport.most_at_once, self._at_once + len(tried))

    async def _slow_down(self, failure: Failure) -> None:
        fields = {"receiver": str(self._to or "mqtt"), "cause": failure.message}
        log.warning("an event was not taken", extra={"fields": fields})
        self._at_once = 1
        await asyncio.sleep(0 if self._under_way else REST_SECONDS)

    def _claim(self, most: int) -> list[Delivery]:
        with self._database.connect() as connection:
            jpeg = self._transport.attaches_picture
            return deliveries.claim(connection, self._to, most, self._public_url, jpeg=jpeg)

    def _settle(self, tried: list[tuple[Delivery, Failure | None]]) -> None:
        renewing = bool(self._under_way) and time.monotonic() - self._renewed > RENEWAL_SECONDS
        if tried or renewing:
            with self._database.connect() as connection:
                if tried:
                    deliveries.settle(connection, tried)
                if renewing:
                    deliveries.QUEUE.renew(connection, [d.key for d in self._under_way.values()])
                    self._renewed = time.monotonic()
