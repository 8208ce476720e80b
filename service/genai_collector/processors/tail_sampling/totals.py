"""Adds up a trace's tokens and cost, with each call counted once, by the rules of `usage`."""

from typing import Any

from ...genai import recognition
from ...otlp.outlines import Outlined
from ...storage.spool import Spool
from ..usage.call import label, read_call
from ..usage.ledger import RECORD, CallSite, Ledger, ids_of
from ..usage.prices import Prices
from .conditions import opened
from .trace import Trace


class Totals:
    def __init__(self, name: str, spool: Spool, needs_cost: bool) -> None:
        self._spool = spool
        self._prices = Prices({}, name) if needs_cost else None

    def add(self, trace_id: bytes, trace: Trace, spans: list[Outlined]) -> None:
        ledger = Ledger(_TraceNotes(self._spool, trace_id))
        for span in opened(spans, recognition.MARKERS):
            if call := read_call(span):
                cost = self._prices.cost(call) if call.cost is None and self._prices else call.cost
                site = CallSite(*ids_of(span), label(span.resource.value("service.name")), span.scope_name)
                if new := ledger.enter(site, call, cost or 0):
                    trace.cost += new.cost
                    trace.tokens += int(new.input + new.output)


class _TraceNotes:
    """A ledger's records for one trace. In the spool, they change only together with the trace's totals."""

    def __init__(self, spool: Spool, trace_id: bytes) -> None:
        self._spool, self._trace_id = spool, trace_id

    def add(self, record: bytes) -> bytes:
        return record

    def get(self, name: bytes) -> tuple[Any, ...] | None:
        return _fields(self._spool.note(self._trace_id, name))

    def swap(self, name: bytes, record: bytes) -> tuple[Any, ...] | None:
        return _fields(self._spool.set_note(self._trace_id, name, record))


def _fields(record: bytes | None) -> tuple[Any, ...] | None:
    return RECORD.unpack(record) if record else None
