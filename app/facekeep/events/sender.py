"""Empties the outbox: each receiver on its own thread, so that a dead one holds up no other."""

import logging
import threading
import time
from contextlib import suppress

from facekeep.database.engine import Database
from facekeep.errors import DatabaseUnavailableError
from facekeep.events import outbox, posting
from facekeep.events.mqtt import Broker
from facekeep.events.outbox import Receiver

REST_SECONDS = 1  # after a failure, so that a long backlog for a dead receiver costs little
log = logging.getLogger(__name__)


class Sender:
    def __init__(self, database: Database, broker: Broker | None) -> None:
        self._database, self._broker = database, broker
        self._rounds: dict[Receiver, threading.Thread] = {}

    def dispatch(self) -> None:
        self._rounds = {to: thread for to, thread in self._rounds.items() if thread.is_alive()}
        with self._database.connect() as connection:
            due = outbox.receivers_due(connection, mqtt=self._broker is not None)
        for receiver in set(due) - set(self._rounds):
            self._rounds[receiver] = threading.Thread(
                target=self._serve, args=[receiver], daemon=True
            )
            self._rounds[receiver].start()

    def _serve(self, receiver: Receiver) -> None:
        try:
            with suppress(DatabaseUnavailableError):
                while self._deliver(receiver):
                    pass
        except Exception:
            log.exception("a notification failed, and will be retried")

    def _deliver(self, receiver: Receiver) -> bool:
        """Whether to go on."""
        with self._database.transaction() as connection:
            delivery = outbox.claim(connection, receiver)
        if not delivery:
            return False
        send = self._broker.send if self._broker and not receiver else posting.send
        with outbox.QUEUE.leased(self._database, delivery.key):
            error = send(delivery)
        with self._database.connect() as connection:
            outbox.settle(connection, delivery, error)
        if error and receiver:
            log.warning(
                "a webhook failed", extra={"fields": {"webhook": str(receiver), "cause": error}}
            )
        time.sleep(REST_SECONDS if error else 0)
        return not error
