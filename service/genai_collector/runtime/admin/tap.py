"""Hands spans to live readers. Publishing only keeps a reference; readers encode in their own, rationed time."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from itertools import chain, product, repeat
from typing import Any, NamedTuple

import orjson

from ...genai import names
from ...otlp.batch import Batch, Payload, assemble
from ...otlp.codec import json_encode
from ...otlp.record import Record
from ...otlp.signals import TRACES
from ...util.search import contains

_BUFFER_BYTES = 4 << 20
# Readers together may take this share of the time. What they cannot keep up with, they miss.
_TIME_SHARE = 0.05
_SLICE = 0.002
_HEARTBEAT = 15


class Filter(NamedTuple):
    service: str = ""
    model: str = ""
    trace_id: str = ""


class TapEvent(NamedTuple):
    pipeline: str
    payload: Payload
    # The rules that fired, for each span in order. Empty if nobody asked.
    rules: list[list[str]]


def collect_rules(rules: list[list[str]], batch: Batch) -> None:
    for scope in batch.scopes:
        records = map(scope.opened.get, range(len(scope.encoded)))
        rules += [record.fired if record else [] for record in records if not (record and record.dropped)]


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

    @property
    def has_room(self) -> bool:
        return any(reader.buffered_bytes < _BUFFER_BYTES for reader in self.readers)

    def publish(self, events: list[TapEvent]) -> None:
        for event, reader in product(events, self.readers):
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

    async def _lines(self, reader: _Reader, event: TapEvent) -> AsyncGenerator[bytes]:
        lines: list[bytes] = []
        started = time.perf_counter()
        for line in _matching_lines(reader, event):
            lines.append(line)
            if (spent := time.perf_counter() - started) > _SLICE:
                yield b"".join(lines)
                await asyncio.sleep(spent * len(self.readers) / _TIME_SHARE)
                lines, started = [], time.perf_counter()
        spent = time.perf_counter() - started
        yield b"".join(lines)
        await asyncio.sleep(spent * len(self.readers) / _TIME_SHARE)


def _matching_lines(reader: _Reader, event: TapEvent) -> Iterator[bytes]:
    wanted, rules = reader.wanted, chain(event.rules, repeat([]))
    for scope in Batch(TRACES, event.payload).scopes:
        for (index, encoded), fired in zip(enumerate(scope.encoded), rules, strict=False):
            if reader.marker and not contains(encoded, reader.marker):
                continue
            span = scope.open(index)
            if wanted.service and span.resource.text("service.name") != wanted.service.encode():
                continue
            if wanted.trace_id and span.message.trace_id.hex() != wanted.trace_id.lower():
                continue
            if not wanted.model or wanted.model.encode() in map(
                span.text, (names.REQUEST_MODEL, names.RESPONSE_MODEL)
            ):
                yield _line(span, event.pipeline, fired)


def _line(span: Record, pipeline: str, rules: list[str]) -> bytes:
    """The span in OTLP/JSON, with its resource and scope beside its own members."""
    (by_resource,) = json_encode.to_objects(TRACES, assemble([(span.header, [span.arrived])]))[
        "resourceSpans"
    ]
    (by_scope,) = by_resource["scopeSpans"]
    origin = {"resource": by_resource.get("resource", {}), "scope": by_scope.get("scope", {})}
    value = by_scope["spans"][0] | origin | {"pipeline": pipeline, "rules": sorted(set(rules))}
    return orjson.dumps({"type": "chunk", "value": value}, option=orjson.OPT_APPEND_NEWLINE)
