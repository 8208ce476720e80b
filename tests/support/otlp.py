"""Requests to send, and clients that send them."""

import http.client
import json
import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import grpc
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from genai_collector.otlp import values
from genai_collector.otlp.signals import SIGNALS
from genai_collector.otlp.views_pb2 import Value

CAPTURES = Path(__file__).parents[1] / "data/captures"
PROTOBUF = "application/x-protobuf"
MESSAGES = "gen_ai.input.messages"
BEFORE = json.dumps(
    [
        {
            "role": "user",
            "name": None,
            "parts": [{"type": "uri", "modality": "image", "uri": "https://m.example/a"}],
        },
        {"role": "assistant", "parts": [{"type": "reasoning", "content": "a private thought"}]},
    ]
)
AFTER = [
    {"role": "user", "parts": [{"type": "image-url", "url": "https://m.example/a"}]},
    {"role": "assistant", "parts": [{"type": "thinking", "content": "a private thought"}]},
]


def key_values(attributes):
    return [
        KeyValue(key=key, value=AnyValue.FromString(values.encode(value)))
        for key, value in attributes.items()
    ]


def attributes_of(item):
    return {
        each.key: values.read(Value.FromString(each.value.SerializeToString())) for each in item.attributes
    }


def span(name="chat", attributes=None, padding=0, **fields):
    """`padding` adds that many bytes that do not compress."""
    attributes = (attributes or {}) | ({"padding": os.urandom(padding)} if padding else {})
    fields = {"trace_id": os.urandom(16), "span_id": os.urandom(8)} | fields
    return Span(name=name, attributes=key_values(attributes), **fields)


def traces(*spans, service="shop"):
    resource = {"attributes": key_values({"service.name": service})}
    group = {"resource": resource, "scope_spans": [{"scope": {"name": "tests"}, "spans": spans}]}
    return SIGNALS["traces"].request(resource_spans=[group]).SerializeToString()


def numbered(numbers, padding=0):
    return traces(*(span(str(number), padding=padding) for number in numbers))


def logs(*records):
    return (
        SIGNALS["logs"]
        .request(resource_logs=[{"scope_logs": [{"log_records": records}]}])
        .SerializeToString()
    )


def items_of(signal, data):
    request = SIGNALS[signal].request.FromString(data)
    if signal == "traces":
        return [
            each for group in request.resource_spans for scope in group.scope_spans for each in scope.spans
        ]
    if signal == "logs":
        return [
            each
            for group in request.resource_logs
            for scope in group.scope_logs
            for each in scope.log_records
        ]
    return [
        each for group in request.resource_metrics for scope in group.scope_metrics for each in scope.metrics
    ]


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def fetch(url, method="GET", body=None, headers=None, tls=None):
    parts = urlsplit(url)
    if tls:
        connection = http.client.HTTPSConnection(parts.netloc, timeout=60, context=tls)
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    with closing(connection):
        connection.request(method, parts._replace(scheme="", netloc="").geturl(), body, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


def post(url, body, signal="traces", content_type=PROTOBUF, headers=None, tls=None):
    return fetch(f"{url}/v1/{signal}", "POST", body, {"Content-Type": content_type, **(headers or {})}, tls)


def open_channel(url, credentials=None):
    target, options = (
        urlsplit(url).netloc,
        [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)],
    )
    return (
        grpc.secure_channel(target, credentials, options)
        if credentials
        else grpc.insecure_channel(target, options)
    )


def call(url, body, signal="traces", credentials=None, **options):
    """The finished call, whose `code()` says how it went."""
    with open_channel(url, credentials) as channel:
        result = channel.unary_unary(f"/{SIGNALS[signal].grpc_service}/Export").future(
            body, timeout=60, **options
        )
        result.exception()
        return result
