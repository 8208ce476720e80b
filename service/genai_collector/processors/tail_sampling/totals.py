"""Adds up a trace's tokens and cost, with each call counted once, by the rules of `usage`."""

import sys
from typing import Any, NamedTuple

from ...genai import recognition
from ...otlp.outlines import Outlines
from ...storage.spool import notes
from ...storage.spool.work import Work
from ..usage.call import read_call
from ..usage.ledger import RECORD, Ledger, site_of
from ..usage.prices import Prices
from .trace import Traces


class Totals:
    def __init__(self, name: str, needs_cost: bool) -> None:
        self._prices = Prices({}, name) if needs_cost else None

    def add(self, work: Work, spans: Outlines, traces: Traces) -> None:
        for number in spans.marked(recognition.MARKERS):
            trace_id = spans.trace_ids[number]
            if (trace := traces.get(trace_id)) and (call := read_call(span := spans.open(number))):
                cost = self._prices.cost(call) if self._prices else call.cost
                if new := Ledger(_TraceNotes(work, trace_id)).enter(site_of(span), call, cost or 0):
                    trace.cost = min(trace.cost + new.cost, sys.float_info.max)
                    trace.tokens += int(new.input + new.output)


class _TraceNotes(NamedTuple):
    """A ledger's records for one trace. In the spool, they change only together with the trace's totals."""

    work: Work
    trace_id: bytes

    def add(self, record: bytes) -> bytes:
        return record

    def get(self, name: bytes) -> tuple[Any, ...] | None:
        return _fields(notes.get(self.work, self.trace_id, name))

    def swap(self, name: bytes, record: bytes) -> tuple[Any, ...] | None:
        return _fields(notes.put(self.work, self.trace_id, name, record))


def _fields(record: bytes | None) -> tuple[Any, ...] | None:
    return RECORD.unpack(record) if record else None
