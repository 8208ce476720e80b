"""Hands spans to live readers. Publishing only keeps a reference; readers encode in their own, rationed time."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from ...genai import names
from ...otlp.batch import Batch, Payload, assemble
from ...otlp.codec import json_encode
from ...otlp.record import Record
from ...otlp.signals import TRACES, Signal
from ...util.search import contains

_BUFFER_BYTES = 4 << 20
_CHANGES_BYTES = 16 << 20
_BYTES_PER_CHANGE = 500
# Readers together may take this share of the time. What they cannot keep up with, they miss.
_TIME_SHARE = 0.05
_SLICE = 0.002
_HEARTBEAT = 15
# By signal: the names of the three nested lists of a request.
JSON_LISTS = {
    "traces": ("resourceSpans", "scopeSpans", "spans"),
    "logs": ("resourceLogs", "scopeLogs", "logRecords"),
}


class Filter(NamedTuple):
    """The parameters of a reader's request."""

    service: str = ""
    model: str = ""
    trace_id: str = ""
    # `true` asks for log records too, and for each span as it came.
    logs: str = ""
    before: str = ""


class TapEvent(NamedTuple):
    pipeline: str
    signal: Signal
    payload: Payload
    # Takes out of a span as it came what the pipeline's processors hide.
    conceal: Callable[[Batch], None]


class _Change(NamedTuple):
    # A request with the span as it came. Empty if no reader wants it.
    before: bytes
    rules: set[str]


def data_line(**value: Any) -> bytes:
    return orjson.dumps({"type": "data", "value": value}, option=orjson.OPT_APPEND_NEWLINE)


class _Reader:
    def __init__(self, wanted: Filter) -> None:
        self.wanted = wanted
        # Bytes that every wanted span holds.
        self.marker = bytes.fromhex(wanted.trace_id) or wanted.model.encode()
        self.buffer: deque[TapEvent] = deque()
        self.buffered_bytes = self.missed = 0
        self.woken = asyncio.Event()


class Tap:
    def __init__(self) -> None:
        self.readers: list[_Reader] = []
        # By pipeline and ids. A span may be held for a while between the processors that change it and the tap.
        self._changes: OrderedDict[tuple[str, bytes, bytes], _Change] = OrderedDict()
        self._changes_bytes = 0

    @property
    def has_room(self) -> bool:
        return any(reader.buffered_bytes < _BUFFER_BYTES for reader in self.readers)

    def note_changes(self, pipeline: str, spans: list[Record]) -> None:
        wants_before = any(reader.wanted.before for reader in self.readers)
        for span in spans:
            key = pipeline, span.message.trace_id, span.message.span_id
            if key not in self._changes:
                before = assemble([(span.header, [span.arrived])]) if wants_before else b""
                self._changes[key] = _Change(before, set())
                self._changes_bytes += len(before) + _BYTES_PER_CHANGE
            self._changes[key].rules.update(span.fired)
        while self._changes_bytes > _CHANGES_BYTES:
            self._changes_bytes -= len(self._changes.popitem(last=False)[1].before) + _BYTES_PER_CHANGE

    def publish(self, event: TapEvent) -> None:
        for reader in self.readers:
            if event.signal is not TRACES and not reader.wanted.logs:
                continue
            if reader.buffered_bytes < _BUFFER_BYTES:
                reader.buffer.append(event)
                reader.buffered_bytes += len(event.payload.data)
            else:
                reader.missed += event.payload.items
            reader.woken.set()

    async def follow(self, wanted: Filter) -> AsyncGenerator[bytes]:
        """NDJSON, in chunks of whole lines. The first is empty, and says that the reader is attached."""
        reader = _Reader(wanted)
        self.readers.append(reader)
        try:
            yield b""
            while True:
                try:
                    await asyncio.wait_for(reader.woken.wait(), _HEARTBEAT)
                except TimeoutError:
                    yield data_line(heartbeat=True)  # Also finds a reader that went away.
                reader.woken.clear()
                while reader.buffer:
                    async for chunk in self._lines(reader, reader.buffer[0]):
                        yield chunk
                    reader.buffered_bytes -= len(reader.buffer.popleft().payload.data)
                    if reader.missed:
                        missed, reader.missed = reader.missed, 0
                        yield data_line(missed=missed)
        finally:
            self.readers.remove(reader)
            if not self.readers:
                self._changes.clear()
                self._changes_bytes = 0

    async def _lines(self, reader: _Reader, event: TapEvent) -> AsyncGenerator[bytes]:
        lines: list[bytes] = []
        started = time.perf_counter()
        for record in _matching(reader, event):
            lines.append(self._line(record, event, reader.wanted))
            if (spent := time.perf_counter() - started) > _SLICE:
                yield b"".join(lines)
                await asyncio.sleep(spent * len(self.readers) / _TIME_SHARE)
                lines, started = [], time.perf_counter()
        spent = time.perf_counter() - started
        yield b"".join(lines)
        await asyncio.sleep(spent * len(self.readers) / _TIME_SHARE)

    def _line(self, record: Record, event: TapEvent, wanted: Filter) -> bytes:
        change = self._changes.get((event.pipeline, record.message.trace_id, record.message.span_id))
        value = _as_json(event.signal, assemble([(record.header, [record.arrived])]))
        value |= {"pipeline": event.pipeline, "rules": sorted(change.rules) if change else []}
        if event.signal is not TRACES:
            value["signal"] = event.signal.name
        if change and change.before and wanted.before:
            batch = Batch(TRACES, Payload(change.before, 1))
            with suppress(Exception):  # Then it is not known to be safe, and is left out.
                event.conceal(batch)
                if (concealed := batch.close()).items:
                    value["before"] = _as_json(TRACES, concealed.data)
        return orjson.dumps({"type": "chunk", "value": value}, option=orjson.OPT_APPEND_NEWLINE)


def _matching(reader: _Reader, event: TapEvent) -> Iterator[Record]:
    wanted = reader.wanted
    for scope in Batch(event.signal, event.payload).scopes:
        for index, encoded in enumerate(scope.encoded):
            if reader.marker and not contains(encoded, reader.marker):
                continue
            record = scope.open(index)
            if wanted.service and record.resource.text("service.name") != wanted.service.encode():
                continue
            if wanted.trace_id and record.message.trace_id.hex() != wanted.trace_id.lower():
                continue
            if not wanted.model or wanted.model.encode() in map(
                record.text, (names.REQUEST_MODEL, names.RESPONSE_MODEL)
            ):
                yield record


def _as_json(signal: Signal, request: bytes) -> dict[str, Any]:
    """The one record of a request in OTLP/JSON, with its resource and scope beside its own members."""
    by_resources, by_scopes, records = JSON_LISTS[signal.name]
    (by_resource,) = json_encode.to_objects(signal, request)[by_resources]
    (by_scope,) = by_resource[by_scopes]
    return {
        **by_scope[records][0],
        "resource": by_resource.get("resource", {}),
        "scope": by_scope.get("scope", {}),
    }


async def whole_lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Regroup a stream so that each piece ends a line."""
    partial: list[bytes] = []
    async for chunk in chunks:
        head, line_end, tail = chunk.rpartition(b"\n")
        if line_end:
            yield b"".join([*partial, head, line_end])
            partial = []
        partial.append(tail)
