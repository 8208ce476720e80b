"""Logging to standard error, as text or JSON. Exception messages are left out, since they may quote content."""

import logging
import math
import os
import time
import traceback
from datetime import UTC, datetime

import orjson

from ..util.terminal import printable

_OURS = __name__.partition(".")[0]
_REPEAT_INTERVAL = 10.0


class _RateLimit(logging.Filter):
    """Lets a warning about one component through once in a while, with the number held back."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[tuple[object, str], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        subject = record.args[0] if isinstance(record.args, tuple) and record.args else ""
        key = (record.msg, subject if isinstance(subject, str) else "")
        now = time.monotonic()
        shown_at, held_back = self._seen.get(key, (-math.inf, 0))
        if now - shown_at < _REPEAT_INTERVAL:
            self._seen[key] = (shown_at, held_back + 1)
            return False
        if len(self._seen) > 1000:
            self._seen.clear()
        self._seen[key] = (now, 0)
        record.held_back = held_back
        return True


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        # A library's message may quote a request, so only its origin is told.
        is_ours = record.name.startswith(_OURS)
        message = record.getMessage() if is_ours else f"{record.name} reported a problem in {record.funcName}"
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])[-4:]
            places = " > ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
            message += f" ({record.exc_info[0].__name__} at {places})"
        if held_back := getattr(record, "held_back", 0):
            message += f" ({held_back} more like this since the last one)"
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
        level = record.levelname.lower()
        if self._as_json:
            return orjson.dumps({"time": moment, "level": level, "message": printable(message)}).decode()
        return f"{moment} {level:<7} {printable(message)}"


def configure(level: str, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json))
    handler.addFilter(_RateLimit())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger(_OURS).setLevel(level.upper().replace("WARN", "WARNING"))
