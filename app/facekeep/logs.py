"""Structured logs: one JSON object a line, with no name, key or biometric data."""

import json
import logging
import traceback
import warnings
from datetime import UTC, datetime


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own text may quote a row or a request, so only its kind and place.
            frames = traceback.extract_tb(record.exc_info[2])
            entry["error"] = record.exc_info[0].__name__
            entry["trace"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps(entry)


def set_up_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    warnings.filterwarnings("ignore", module="PIL")  # about oddities in users' files
    logging.getLogger("facekeep").setLevel(logging.INFO)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes request bodies
