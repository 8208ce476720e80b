"""Remembers what has been counted, so that a later report of a call adds only amounts that were missing.

Two reports are of one call when:

- they are the same span or log record: a retry, or another pipeline;
- they have the same response id;
- one is the other's parent, or the span that a log record was written in;
- or two libraries of one service report the same tokens at the same moment, and only one has a response id.
"""

from functools import cache
from hashlib import blake2b
from operator import add
from pathlib import Path
from struct import Struct
from struct import error as StructError
from typing import Any, NamedTuple, Protocol
from zlib import crc32

from ...otlp.record import Record
from ...otlp.views_pb2 import Span
from .call import ModelCall, Tokens, service_of
from .table import Table

FILE_NAME = "usage.seen"

# Some local servers draw response ids from a few hundred values, so a short id needs more evidence.
_SHORTEST_UNIQUE_ID = 16
_SAME_MOMENT_NS = 10**9
_SHORT_ID_LIFE_NS = 60 * 10**9


class Amounts(NamedTuple):
    """What a call adds to the metrics."""

    input: float
    output: float
    cache_read: float
    cache_creation: float
    reasoning: float
    cost: float
    calls: float
    durations: float


class CallSite(NamedTuple):
    """Where a call was seen. The ids are unique across traces, and `parent` may be empty."""

    own: bytes
    parent: bytes
    service: str
    library: str


# The amounts, then checksums of the response id and of the library, then the end time.
RECORD = Struct("<5IdBBIIQ")
_AMOUNTS = len(Amounts._fields)
_INPUT, _OUTPUT, _DURATIONS = map(Amounts._fields.index, ("input", "output", "durations"))
_RESPONSE, _LIBRARY, _END = _AMOUNTS, _AMOUNTS + 1, _AMOUNTS + 2
_LARGEST = (*[(1 << 32) - 1] * len(Tokens._fields), 1e300, 1, 1)
# Ahead of a name in the table.
_ITSELF, _CHILDREN, _BY_RESPONSE, _BY_TOKENS = b"i", b"c", b"r", b"t"


class Records(Protocol):
    """Where a ledger keeps what it has seen, as the fields of `RECORD`."""

    def add(self, record: bytes) -> Any:
        """Returns what stands for the record in `swap`."""

    def get(self, name: bytes) -> tuple[Any, ...] | None: ...

    def swap(self, name: bytes, record: Any, /) -> tuple[Any, ...] | None: ...


class Ledger:
    def __init__(self, table: Records) -> None:
        self._table = table

    def enter(self, report: CallSite, call: ModelCall, cost: float) -> Amounts | None:
        """Record a call, and return the part that was not counted before."""
        table, own = self._table, _ITSELF + report.own
        if table.get(own):
            return None
        tokens = call.tokens
        facts = response, library, _ = (
            crc32(call.response_id.encode()),
            crc32(report.library.encode()),
            call.end,
        )
        total: tuple[float, ...]
        new: tuple[float, ...]
        new = total = (*tokens, cost, int(bool(call.outcome)), int(0 < call.start <= call.end))
        record = table.add(_packed(total, facts))
        earlier = []
        children = table.get(_CHILDREN + report.own)
        parent = table.get(_ITSELF + report.parent) if report.parent else None
        for relative in (children, parent):
            # A call made while another was open has its own response and its own length.
            if relative and not (
                _differ(relative[_OUTPUT], tokens.output) and _differ(relative[_RESPONSE], response)
            ):
                earlier.append(relative)
        siblings = table.swap(_CHILDREN + report.parent, record) if report.parent else None
        # A log record and a span under one parent that is still to come. Only spans have a duration.
        if siblings and siblings[_DURATIONS] != total[_DURATIONS] and 0 < siblings[_OUTPUT] == tokens.output:
            earlier.append(siblings)
        shared_names = []
        if response:
            shared_names.append(name := _BY_RESPONSE + call.response_id.encode())
            if (twin := table.swap(name, record)) and _is_same_response(twin, call):
                earlier.append(twin)
        if tokens.output:
            name = b"%b%d %d %b" % (_BY_TOKENS, tokens.input, tokens.output, report.service.encode())
            shared_names.append(name)
            twin = table.swap(name, record)
            if (
                twin
                and twin[_LIBRARY] != library
                and bool(twin[_RESPONSE]) != bool(response)
                and _near(twin[_END], call.end, _SAME_MOMENT_NS)
            ):
                earlier.append(twin)
        if earlier:
            counted = [max(column) for column in zip(*earlier, strict=True)][:_AMOUNTS]
            new = tuple(0 if before else amount for before, amount in zip(counted, new, strict=True))
            total = tuple(map(add, counted, new, strict=True))
            record = table.add(_packed(total, facts))
            for name in shared_names:
                table.swap(name, record)
        table.swap(own, record)
        if siblings:
            with_siblings = map(add, siblings[:_AMOUNTS], new, strict=True)
            record = table.add(_packed(tuple(map(max, total, with_siblings, strict=True)), (0, 0, 0)))
        if report.parent and (siblings or earlier):
            table.swap(_CHILDREN + report.parent, record)
        return Amounts._make(new)


@cache
def table_for(data_dir: Path | None) -> Table:
    """One for all the pipelines of a process, as the metrics are."""
    return Table(RECORD, data_dir and data_dir / FILE_NAME)


def _is_same_response(twin: tuple[Any, ...], call: ModelCall) -> bool:
    if len(call.response_id) >= _SHORTEST_UNIQUE_ID:
        return True
    tokens = call.tokens
    tokens_differ = _differ(twin[_INPUT], tokens.input) and _differ(twin[_OUTPUT], tokens.output)
    return not tokens_differ and _near(twin[_END], call.end, _SHORT_ID_LIFE_NS)


def _near(one: int, other: int, nanoseconds: int) -> bool:
    """A log record may have no time."""
    return not (one and other) or abs(one - other) < nanoseconds


def _differ(one: int, other: int) -> bool:
    return bool(one and other) and one != other


def _packed(amounts: tuple[Any, ...], facts: tuple[int, int, int]) -> bytes:
    try:
        return RECORD.pack(*amounts, *facts)
    except StructError:
        return RECORD.pack(*map(min, amounts, _LARGEST, strict=True), *facts)


def ids_of(record: Record) -> tuple[bytes, bytes]:
    """What identifies a record and its parent. One with no id of its own is known by its bytes."""
    message = record.message
    trace, span = message.trace_id, message.span_id
    if type(message) is Span and any(span):
        parent = message.parent_span_id
        return trace + span, parent and trace + parent
    return blake2b(record.arrived, digest_size=16).digest(), trace + span if any(span) else b""


def site_of(record: Record) -> CallSite:
    return CallSite(*ids_of(record), service_of(record), record.scope_name)
