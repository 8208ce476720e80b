"""Hands spans to live readers. Publishing only keeps a reference; readers encode in their own, rationed time."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from typing import Any, NamedTuple

import orjson

from ..genai import names
from ..otlp import json_encode, values
from ..otlp import views_pb2 as views
from ..otlp.batch import Batch, Group, Payload
from ..otlp.signals import TRACES

_BUFFER_BYTES = 4 << 20
# Readers together may take this share of the time. What they cannot keep up with, they miss.
_TIME_SHARE = 0.05
_SLICE = 0.002
_HEARTBEAT = 15


class Filter(NamedTuple):
    service: str = ""
    model: str = ""
    trace_id: str = ""


class Sighting(NamedTuple):
    pipeline: str
    payload: Payload
    # The rules that fired, by the positions of the group and the span.
    rules: list[list[list[str]]]


def data_line(**value: Any) -> bytes:
    return orjson.dumps({"type": "data", "value": value}, option=orjson.OPT_APPEND_NEWLINE)


class _Reader:
    def __init__(self, wanted: Filter) -> None:
        self.wanted = wanted
        # Bytes that every wanted span holds.
        self.marker = bytes.fromhex(wanted.trace_id) or wanted.model.encode()
        self.buffer: deque[Sighting] = deque()
        self.buffered_bytes = self.missed = 0
        self.woken = asyncio.Event()


class Tap:
    def __init__(self) -> None:
        self.readers: list[_Reader] = []

    def sight(self, pipeline: str, payload: Payload, batch: Batch) -> Sighting:
        is_wanted = any(reader.buffered_bytes < _BUFFER_BYTES for reader in self.readers)
        return Sighting(pipeline, payload, batch.rules() if is_wanted else [])

    def publish(self, sighting: Sighting) -> None:
        for reader in self.readers:
            if reader.buffered_bytes < _BUFFER_BYTES:
                reader.buffer.append(sighting)
                reader.buffered_bytes += len(sighting.payload.data)
            else:
                reader.missed += sighting.payload.items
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

    async def _lines(self, reader: _Reader, sighting: Sighting) -> AsyncGenerator[bytes]:
        lines: list[bytes] = []
        started = time.perf_counter()
        for line in _matching_lines(reader, sighting):
            lines.append(line)
            if (spent := time.perf_counter() - started) > _SLICE:
                yield b"".join(lines)
                await asyncio.sleep(spent * len(self.readers) / _TIME_SHARE)
                lines, started = [], time.perf_counter()
        spent = time.perf_counter() - started
        yield b"".join(lines)
        await asyncio.sleep(spent * len(self.readers) / _TIME_SHARE)


def _matching_lines(reader: _Reader, sighting: Sighting) -> Iterator[bytes]:
    wanted = reader.wanted
    for position, group in enumerate(Batch(TRACES, sighting.payload).groups):
        rules = sighting.rules[position] if sighting.rules else None
        if wanted.service and group.resource.encoded("service.name") != values.encode(wanted.service):
            continue
        for index, encoded in enumerate(group.encoded):
            if reader.marker not in encoded:
                continue
            span = group.open(index)
            if wanted.trace_id and span.message.trace_id.hex() != wanted.trace_id.lower():
                continue
            models = (span.encoded(names.REQUEST_MODEL), span.encoded(names.RESPONSE_MODEL))
            if wanted.model and values.encode(wanted.model) not in models:
                continue
            yield _line(group, encoded, sighting.pipeline, rules[index] if rules else [])


def _line(group: Group, span: bytes, pipeline: str, rules: list[str]) -> bytes:
    """The span in OTLP/JSON, with its resource and scope beside its own members."""
    scope = views.ScopeGroup(scope=group.scope_view.scope, items=[span])
    request = views.Request(
        resources=[views.ResourceGroup(resource=group.resource_view.resource, scopes=[scope])]
    )
    (by_resource,) = json_encode.to_objects(TRACES, request.SerializeToString())["resourceSpans"]
    (by_scope,) = by_resource["scopeSpans"]
    origin = {"resource": by_resource.get("resource", {}), "scope": by_scope.get("scope", {})}
    value = by_scope["spans"][0] | origin | {"pipeline": pipeline, "rules": sorted(set(rules))}
    return orjson.dumps({"type": "chunk", "value": value}, option=orjson.OPT_APPEND_NEWLINE)
