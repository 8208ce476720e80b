"""The shapes as ready-to-send requests, and the same content in its other encodings."""

import functools
from collections.abc import Callable
from compression import zstd
from typing import Any

import orjson
from isal import igzip
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from bench import otlp_json, shapes
from bench.load import Request

type Workload = Callable[[int], list[Request]]
"""Makes the given number of distinct requests."""

REQUESTS_PER_ROUND = {"chat": 40, "agent": 20, "loop": 60, "mixed": 30, "plain": 100, "single": 400}


@functools.lru_cache(maxsize=3)
def _generate(name: str, spans_per_request: int, count: int) -> list[Request]:
    messages = shapes.messages(name, count, spans_per_request=spans_per_request)
    return [Request(message.SerializeToString(), spans_per_request) for message in messages]


def shape(name: str, times_the_spans: int = 1) -> Workload:
    return functools.partial(_generate, name, shapes.SHAPES[name].spans_per_request * times_the_spans)


def converted(workload: Workload, *steps: Callable[[Request], Request]) -> Workload:
    def convert(request: Request) -> Request:
        for step in steps:
            request = step(request)
        return request

    return lambda count: [convert(request) for request in workload(count)]


def gzipped(request: Request) -> Request:
    return request._replace(body=igzip.compress(request.body, 3), encoding="gzip")


def zstd_compressed(request: Request) -> Request:
    return request._replace(body=zstd.compress(request.body), encoding="zstd")


def as_json(request: Request) -> Request:
    body = otlp_json.encode(ExportTraceServiceRequest.FromString(request.body))
    return request._replace(body=body, content_type="application/json")


def _fill(slot: AnyValue, value: Any) -> None:
    match value:
        case None:
            slot.SetInParent()
        case str():
            slot.string_value = value
        case bool():
            slot.bool_value = value
        case int():
            slot.int_value = value
        case float():
            slot.double_value = value
        case list():
            for item in value:
                _fill(slot.array_value.values.add(), item)
        case dict():
            for key, item in value.items():
                _fill(slot.kvlist_value.values.add(key=key).value, item)


def structured(request: Request) -> Request:
    message = ExportTraceServiceRequest.FromString(request.body)
    for span in message.resource_spans[0].scope_spans[0].spans:
        for attribute in span.attributes:
            if attribute.key in shapes.MESSAGE_ATTRIBUTES:
                _fill(attribute.value, orjson.loads(attribute.value.string_value))
    return request._replace(body=message.SerializeToString())


def as_logs(request: Request) -> Request:
    source = ExportTraceServiceRequest.FromString(request.body).resource_spans[0]
    message = ExportLogsServiceRequest()
    records = message.resource_logs.add(resource=source.resource).scope_logs.add().log_records
    for span in source.scope_spans[0].spans:
        records.add(
            event_name="gen_ai.client.inference.operation.details",
            time_unix_nano=span.end_time_unix_nano,
            trace_id=span.trace_id,
            span_id=span.span_id,
            attributes=span.attributes,
        )
    return request._replace(body=message.SerializeToString(), signal="logs")
