"""What a span says of times, errors, tokens and cost."""

from functools import cache
from typing import Any, NamedTuple

from ...genai import names, recognition
from ...otlp.record import Record
from ...otlp.views_pb2 import Span
from ...processors.usage.call import ModelCall, label, read_call
from ...processors.usage.ledger import RECORD, Ledger, Records, site_of
from ...processors.usage.prices import Prices


class Usage(NamedTuple):
    input: int = 0
    output: int = 0
    cost: float = 0

    def plus(self, other: Usage) -> Usage:
        return Usage(self.input + other.input, self.output + other.output, self.cost + other.cost)


class Counting:
    """Counts each call once, by the rules of `usage`."""

    def __init__(self, records: Records | None = None) -> None:
        self._ledger = Ledger(records or _AllRecords())

    def add(self, record: Record) -> tuple[ModelCall | None, Usage, Usage]:
        """The record's call, what that used, and how much of this had not been counted yet."""
        if not recognition.is_genai(record) or not (call := read_call(record)):
            return None, Usage(), Usage()
        cost = _prices().cost(call) or 0
        new = self._ledger.enter(site_of(record), call, cost)
        own = Usage(call.tokens.input, call.tokens.output, cost)
        return call, own, Usage(int(new.input), int(new.output), new.cost) if new else Usage()


class _AllRecords:
    def __init__(self) -> None:
        self._by_name: dict[bytes, tuple[Any, ...]] = {}

    def get(self, name: bytes) -> tuple[Any, ...] | None:
        return self._by_name.get(name)

    def add(self, record: bytes) -> tuple[Any, ...]:
        return RECORD.unpack(record)

    def swap(self, name: bytes, record: tuple[Any, ...]) -> tuple[Any, ...] | None:
        previous, self._by_name[name] = self._by_name.get(name), record
        return previous


@cache
def _prices() -> Prices:
    return Prices({}, "the viewer")


def times_of(record: Record) -> tuple[int, int]:
    """Its start and its end in Unix nanoseconds, which are equal for a log record."""
    message = record.message
    if type(message) is Span:
        return message.start_time_unix_nano, max(message.end_time_unix_nano, message.start_time_unix_nano)
    return record.logged_at, record.logged_at


def models_of(record: Record) -> list[str]:
    return list(
        dict.fromkeys(
            filter(None, (label(record.value(key)) for key in (names.REQUEST_MODEL, names.RESPONSE_MODEL)))
        )
    )


def error_of(span: Record) -> str:
    """Empty if it did not fail."""
    if not span.has_failed:
        return ""
    thrown = (event.text("exception.message") for event in span.events)
    message: str = span.message.status.message
    return message or (next(filter(None, thrown), None) or span.text("error.type") or b"error").decode()
