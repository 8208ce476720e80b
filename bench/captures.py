"""Workloads built from what real instrumentation libraries sent."""

import itertools
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from bench import otlp_json
from bench.counting import count_items
from bench.load import Request
from bench.process import ROOT, BenchError
from bench.prose import prose
from bench.workloads import Workload

_CAPTURES = ROOT / "tests" / "data" / "captures"
_ITEMS_PER_REQUEST = 64


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _phrases() -> list[bytes]:
    """Runs of plain words in the captured conversation, which read the same however they are escaped."""
    truth = json.loads((_CAPTURES / "truth.json").read_bytes())
    runs = {run for text in _strings(truth) for run in re.findall(r"[A-Za-z]+(?: [A-Za-z]+){2,}", text)}
    return sorted(run.encode() for run in runs)


def _read(path: Path) -> bytes:
    body = path.read_bytes()
    return otlp_json.decode(body).SerializeToString() if path.suffix == ".json" else body


def _ids(body: bytes, signal: str) -> list[bytes]:
    if signal == "traces":
        resources = ExportTraceServiceRequest.FromString(body).resource_spans
        items = [span for resource in resources for scope in resource.scope_spans for span in scope.spans]
    else:
        resources = ExportLogsServiceRequest.FromString(body).resource_logs
        items = [log for resource in resources for scope in resource.scope_logs for log in scope.log_records]
    return sorted({identifier for item in items for identifier in (item.trace_id, item.span_id)} - {b""})


def _variants(body: bytes, signal: str, rng: random.Random) -> Iterator[bytes]:
    """Replacements have the length of what they replace, so the protobuf stays valid."""
    ids, phrases = (_ids(body, signal), [phrase for phrase in _phrases() if phrase in body])
    while True:
        variant = body
        for identifier in ids:
            variant = variant.replace(identifier, rng.randbytes(len(identifier)))
        for phrase in phrases:
            words = re.sub("[^A-Za-z ]", "e", prose(rng, len(phrase), len(phrase)))
            variant = variant.replace(phrase, words.encode())
        yield variant


def captured(pattern: str, signal: str) -> Workload:
    """Protobuf requests of about 64 items, from the capture folders that match the pattern."""

    def generate(count: int) -> list[Request]:
        rng = random.Random(pattern)
        bodies = [_read(path) for path in sorted(_CAPTURES.glob(f"{pattern}/*.{signal}.*"))]
        if not bodies:
            raise BenchError(f"no {signal} in {_CAPTURES / pattern}")
        sources = itertools.cycle([(_variants(body, signal, rng), count_items(body)) for body in bodies])
        requests = []
        for _ in range(count):
            pieces, items = [], 0
            while items < _ITEMS_PER_REQUEST:
                variants, size = next(sources)
                pieces.append(next(variants))
                items += size
            requests.append(Request(b"".join(pieces), items, signal))
        return requests

    return generate
