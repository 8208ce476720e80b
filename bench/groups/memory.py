"""Peak memory, and the longest wait of another sender, while one sender's requests are extreme."""

import dataclasses
import gzip
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from bench import subjects
from bench.destinations import Sink
from bench.load import Request
from bench.process import BenchError
from bench.report import Figure, Row, Table, new_row
from bench.service import Service, running
from bench.trials import Plan, await_delivery
from genai_collector.otlp import values
from genai_collector.otlp.codec import json_encode
from genai_collector.otlp.codec.wire import delimited
from genai_collector.otlp.signals import TRACES

_MB = 1_000_000
_JSON = "application/json"
_PROSE = 'A line of "prose", with a comma and an accent: é. Nothing else is in it but a few words.\n'


class Case(NamedTuple):
    build: Callable[[], list[Request]]
    transport: str = "http"
    in_flight: int = 1
    options: tuple[str, ...] = ()


def _nest(tags: bytes, content: bytes) -> bytes:
    for tag in reversed(tags):
        content = delimited(bytes([tag]), content)
    return content


def _attribute(key: str, value: object) -> bytes:
    return delimited(b"\x4a", delimited(b"\x0a", key.encode()) + delimited(b"\x12", values.encode(value)))


_MARKED = _attribute("gen_ai.operation.name", "chat")


def _span(content: bytes) -> bytes:
    return _nest(b"\x0a\x12\x12", _MARKED + content)


def _chat(parts: list[object], structured: bool = False) -> bytes:
    messages = [{"role": "user", "name": None, "parts": [{"type": "reasoning", "content": "🙂"}, *parts]}]
    text = messages if structured else json.dumps(messages, ensure_ascii=False)
    return _span(_attribute("gen_ai.input.messages", text))


def _long_text(megabytes: int) -> bytes:
    return _chat([{"type": "text", "content": _PROSE * (megabytes * _MB // (len(_PROSE) + 4))}])


def _many_parts() -> bytes:
    return _chat([{"type": "reasoning", "content": "ab"}] * 475_000)


def _spans(megabytes: int) -> bytes:
    return _chat([{"type": "text", "content": "x" * _MB}]) * megabytes


def _protobuf(build: Callable[[], bytes], signal: str = "traces") -> Case:
    return Case(lambda: [Request(gzip.compress(build(), 1), 0, signal, encoding="gzip")])


def _json(build: Callable[[], bytes]) -> Case:
    return Case(lambda: [Request(gzip.compress(build(), 1), 0, "traces", _JSON, "gzip")])


def _as_json(build: Callable[[], bytes]) -> Case:
    return _json(lambda: json_encode.encode(TRACES, build()))


def _empties(count: int, before: bytes = b"", after: bytes = b"") -> Case:
    document = b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b%b{}%b]}]}]}'
    return _json(lambda: document % (before, b"{}," * (count - 1), after))


def _plain(build: Callable[[], bytes], transport: str, count: int = 1) -> Case:
    return Case(lambda: [Request(build(), 0)] * count, transport, count)


def _key_sets() -> list[Request]:
    spans = (_span(b"".join(_attribute(f"{n}.{k:01000}", 1) for k in range(1000))) for n in range(260))
    return [Request(span, 1) for span in spans]


CASES = {
    "JSON, 5 million empty spans": _empties(5_000_000),
    "JSON, 21 million empty spans": _empties(21_000_000),
    "JSON, a million empty spans": _empties(1_000_000),
    "JSON, 21 million attributes": _empties(21_000_000, b'{"attributes":[', b"]}"),
    "JSON, a million events": _empties(1_000_000, b'{"name":"gen_ai.","events":[', b"]}"),
    "30 million empty resources": _protobuf(lambda: b"\x0a\x00" * 30_000_000),
    "30 million empty spans": _protobuf(lambda: _nest(b"\x0a\x12", b"\x12\x00" * 30_000_000)),
    "30 million attributes": _protobuf(lambda: _span(b"\x4a\x00" * 30_000_000)),
    "30 million array values": _protobuf(lambda: _span(_nest(b"\x4a\x12\x2a", b"\x0a\x00" * 30_000_000))),
    "30 million data points": _protobuf(
        lambda: _nest(b"\x0a\x12\x12\x2a", b"\x0a\x00" * 30_000_000), "metrics"
    ),
    "A million empty spans": _protobuf(lambda: _nest(b"\x0a\x12", b"\x12\x00" * 1_000_000) + _span(b"")),
    "A million empty scopes": _protobuf(lambda: _nest(b"\x0a", b"\x12\x00" * 1_000_000) + _span(b"")),
    "A million events": _protobuf(lambda: _span(b"\x5a\x00" * 1_000_000)),
    "60,000 events": _protobuf(lambda: _span(b"\x5a\x00" * 60_000)),
    "170,000 tiny spans": _protobuf(lambda: _nest(b"\x0a\x12", _nest(b"\x12\x2a", b"gen_ai.x") * 170_000)),
    "30 spans of a million attributes": _protobuf(lambda: _span(b"\x4a\x00" * 1_000_000) * 30),
    "63 MB of 1 MB spans": _plain(lambda: _spans(63), "http"),
    "63 MB of 1 MB spans, gzip": _protobuf(lambda: _spans(63)),
    "63 MB of 1 MB spans, JSON": _as_json(lambda: _spans(63)),
    "63 MB of 1 MB spans, gRPC": _plain(lambda: _spans(63), "grpc"),
    "Sixteen 28 MB requests": _plain(lambda: _spans(28), "http", 16),
    "Sixteen 28 MB requests, gRPC": _plain(lambda: _spans(28), "grpc", 16),
    "19 MB span, one text": _plain(lambda: _long_text(19), "http"),
    "19 MB span, one text, gRPC": _plain(lambda: _long_text(19), "grpc"),
    "19 MB span, one text, JSON": _as_json(lambda: _long_text(19)),
    "19 MB span, many parts": _protobuf(_many_parts),
    "19 MB span, many parts, gRPC": _plain(_many_parts, "grpc"),
    "19 MB span, many parts, JSON": _as_json(_many_parts),
    "19 MB span, structured parts": _protobuf(
        lambda: _chat([{"type": "text", "content": "ab"}] * 475_000, True)
    ),
    "60 MB span, one text": _plain(lambda: _long_text(60), "http"),
    "260 key sets of 1 MB, with `usage`": Case(_key_sets, options=("--usage",)),
}


def _outcome(service: Service, case: Case, requests: list[Request]) -> str:
    with service.sender(case.transport, case.in_flight) as sender:
        try:
            return f"{sender.offer_all(requests)} of {len(requests)} accepted"
        except BenchError as refusal:
            return str(refusal).partition(":")[0]


def measure(case: Case, sink: Sink, subject: subjects.Subject) -> Row:
    requests, small = case.build(), Request(_chat([]), 1)
    with running(subject, sink) as service, service.sender() as other, ThreadPoolExecutor(1) as thread:
        other.send(small)
        started, waits = time.perf_counter(), []
        outcome = thread.submit(lambda: (_outcome(service, case, requests), time.perf_counter() - started))
        # The second after the answer covers delivery from the queue.
        while not outcome.done() or time.perf_counter() - started < outcome.result()[1] + 1:
            sent = time.perf_counter()
            other.send(small)
            waits.append(time.perf_counter() - sent)
            time.sleep(0.01)
        answer, seconds = outcome.result()
        return {
            "Answer": answer,
            "Seconds": Figure.of([seconds]),
            "Peak": Figure.of([service.process.peak_memory() / _MB], " MB"),
            "Another sender's longest wait": Figure.of([max(waits) * 1000], " ms"),
        }


def _restart_with_large_spans(subject: subjects.Subject) -> Row:
    """Nine 20 MB spans that do not compress wait on disk when the service starts."""
    with tempfile.TemporaryDirectory() as data_dir:
        kept = dataclasses.replace(
            subject, command=lambda wiring: [*subject.command(wiring), f"--data-dir={data_dir}"]
        )
        sink = Sink()
        with running(kept, sink) as service, service.sender(in_flight=1) as sender:
            sender.send_all([Request(_span(_attribute("image", os.urandom(20 * _MB))), 1) for _ in range(9)])
        with sink.running(), running(kept, sink) as service:
            await_delivery(service, sink, 9)
            return {
                "Answer": "9 of 9 delivered",
                "Peak": Figure.of([service.process.peak_memory() / _MB], " MB"),
            }


def run(plan: Plan) -> Iterator[Table]:
    rows: list[Row] = []
    with Sink().running() as sink:
        for name, case in list(CASES.items())[:: 1 if plan.scale >= 1 else 10]:
            with new_row(rows, {"Input": name}) as row:
                row.update(measure(case, sink, subjects.ours(*case.options)))
    with new_row(rows, {"Input": "A restart with nine stored 20 MB spans"}) as row:
        row.update(_restart_with_large_spans(subjects.ours()))
    yield Table("Extreme requests, each sent once to a new process", rows)
