import gzip
import json
import socket
from collections import Counter

import grpc
import pytest
from google.rpc.status_pb2 import Status
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from genai_collector.otlp import splitting, values
from genai_collector.otlp.codec import json_decode, json_encode
from genai_collector.otlp.codec.wire import delimited
from genai_collector.otlp.signals import SIGNALS, TRACES
from tests.otlp.test_compression import ENCODERS
from tests.support.arbitrary import request_with
from tests.support.otlp import (
    AFTER,
    BEFORE,
    CAPTURES,
    MESSAGES,
    PROTOBUF,
    attributes_of,
    call,
    fetch,
    key_values,
    logs,
    numbered,
    open_channel,
    post,
    span,
    traces,
)

JSON = "application/json"


@pytest.fixture
def collector(backend, start_collector):
    return start_collector("--export", backend.http_url)


@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_the_python_sdk(backend, export, start_collector, transport):
    collector = start_collector(*export)
    provider = TracerProvider()
    exporter = (
        GrpcExporter(collector.grpc_url)
        if transport == "grpc"
        else HttpExporter(f"{collector.http_url}/v1/traces")
    )
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    provider.get_tracer("tests").start_span("chat", attributes={MESSAGES: BEFORE}).end()
    provider.shutdown()
    assert json.loads(attributes_of(backend.wait_for(1)[0])[MESSAGES]) == AFTER
    collector.wait_for_metric("otelcol_exporter_sent_spans_total", 1)
    assert (
        collector.metric("otelcol_receiver_accepted_spans_total", receiver="otlp", transport=transport) == 1
    )
    for rule in ("reasoning_to_thinking", "uri_to_url", "nulls"):
        assert collector.metric("genai_collector_rewrites_total", rule=rule) == 1
    assert "private thought" not in collector.log


def test_every_capture_arrives_whole(backend, collector):
    sent = Counter()
    for path in sorted(CAPTURES.glob("*/*")):
        signal, is_json, data = SIGNALS[path.name.split(".")[1]], path.suffix == ".json", path.read_bytes()
        assert post(collector.http_url, data, signal.name, JSON if is_json else PROTOBUF).status == 200, path
        sent[signal] += splitting.counted(signal, json_decode.decode(signal, data) if is_json else data).items
    for signal in SIGNALS.values():
        collector.wait_for_metric(f"otelcol_exporter_sent_{signal.unit}_total", sent[signal])
        arrived = b"".join(request.data for request in backend.accepted if request.signal == signal.name)
        assert splitting.counted(signal, arrived).items == sent[signal] > 50


def test_events_log_records_and_structured_values(backend, collector):
    structured = {MESSAGES: json.loads(BEFORE)}
    collector.send(traces(span(events=[{"attributes": key_values({MESSAGES: BEFORE})}])))
    collector.send(logs({"attributes": key_values(structured)}), "logs")
    assert json.loads(attributes_of(backend.wait_for(1)[0].events[0])[MESSAGES]) == AFTER
    assert attributes_of(backend.wait_for(1, "logs")[0])[MESSAGES] == AFTER


def test_a_path_with_a_prefix_is_served(backend, collector):
    assert post(f"{collector.http_url}/api/public/otel", traces(span("prefixed"))).status == 200
    assert backend.wait_for(1)[0].name == "prefixed"


def test_one_large_span_is_rewritten_too(backend, collector):
    collector.send(traces(span(attributes={MESSAGES: BEFORE}, padding=3 << 20)))
    assert json.loads(attributes_of(backend.wait_for(1)[0])[MESSAGES]) == AFTER


def test_everything_else_arrives_as_it_was_sent(backend, collector):
    unknown = delimited(b"\xfa\x07", b"future")
    request = TRACES.request.FromString(
        traces(
            span(attributes={"a": 1, MESSAGES: BEFORE, "gen_ai.output.messages": '[{"cut'}, kind=3, flags=257)
        )
    )
    scope = request.resource_spans[0].scope_spans[0]
    for message in (request, request.resource_spans[0], scope, scope.spans[0], scope.spans[0].attributes[1]):
        message.MergeFromString(unknown)
    collector.send(request.SerializeToString())
    rewritten = backend.wait_for(1)[0].attributes[1].value.string_value
    assert json.loads(rewritten) == AFTER
    scope.spans[0].attributes[1].value.string_value = rewritten
    assert (
        TRACES.request.FromString(backend.accepted[0].data).SerializeToString() == request.SerializeToString()
    )
    assert collector.metric("genai_collector_unreadable_attributes_total", reason="truncated") == 1


def test_success_has_the_requests_content_type(backend, collector):
    for body, sent_type, answer in [
        (b"", PROTOBUF, b""),
        (numbered([1]), PROTOBUF, b""),
        (b"{}", JSON, b"{}"),
        (json_encode.encode(TRACES, numbered([2])), "Application/JSON; charset=utf-8", b"{}"),
        (iter([numbered([3]), numbered([4])]), PROTOBUF, b""),
    ]:
        reply = post(collector.http_url, body, content_type=sent_type)
        assert (reply.status, reply.body, reply.headers["Content-Type"]) == (
            200,
            answer,
            JSON if answer else PROTOBUF,
        )
    assert call(collector.grpc_url, b"").code().name == "OK"
    assert sorted(span.name for span in backend.wait_for(4)) == ["1", "2", "3", "4"]


def test_compressed_requests(backend, collector):
    for encoding, encode in [*ENCODERS, ("identity", bytes)]:
        assert (
            post(collector.http_url, encode(numbered([1])), headers={"Content-Encoding": encoding}).status
            == 200
        )
    for compression in (grpc.Compression.Gzip, grpc.Compression.Deflate):
        assert call(collector.grpc_url, numbered(["x" * 999]), compression=compression).code().name == "OK"
    assert len(backend.wait_for(len(ENCODERS) + 3)) == len(ENCODERS) + 3


def test_every_error_is_a_status_that_names_the_cause(backend, collector):
    url, broken = collector.http_url, request_with((b"k", b"\x0a\x20a secret"))
    for reply, status, cause in [
        (post(url, broken), 400, "spans.attributes.value"),
        (
            post(url, gzip.compress(numbered([1]))[:-4], headers={"Content-Encoding": "gzip"}),
            400,
            "cut short",
        ),
        (post(url, b"x", headers={"Content-Encoding": "secret"}), 400, "unsupported Content-Encoding"),
        (post(url, b"x", content_type="text/plain"), 415, PROTOBUF),
        (post(url, b"", signal="secret"), 404, "/v1/traces"),
        (fetch(f"{url}/v1/traces"), 405, "POST"),
    ]:
        assert (reply.status, reply.headers["Content-Type"]) == (status, PROTOBUF)
        assert cause in Status.FromString(reply.body).message
        assert b"secret" not in reply.body
    reply = post(url, b'{"resourceSpans":7}', content_type=JSON)
    assert (reply.status, json.loads(reply.body)["details"][0]["@type"].split(".")[-1]) == (400, "BadRequest")
    refused = call(collector.grpc_url, broken)
    assert (refused.code().name, "spans.attributes.value" in refused.details()) == ("INVALID_ARGUMENT", True)
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as connection:
        connection.sendall(b"POST /v1/traces HTTP/1.1\r\nAuthorization secret\r\n\r\n")
        answer = connection.makefile("rb").read()
    assert b" 400 " in answer
    assert b"secret" not in answer
    assert ("secret" in collector.log, backend.attempts) == (False, [])


def test_the_size_limit(backend, collector):
    def of_size(size):
        return request_with((b"k", values.encode(bytes(size))))

    over = of_size(64 << 20)
    assert (
        post(collector.http_url, gzip.compress(over, 1), headers={"Content-Encoding": "gzip"}).status == 413
    )
    assert post(collector.http_url, b"", headers={"Content-Length": len(over)}).status == 413
    for compression in (grpc.Compression.NoCompression, grpc.Compression.Gzip):
        assert call(collector.grpc_url, over, compression=compression).code().name == "RESOURCE_EXHAUSTED"
    under = of_size(1 << 20) * 63
    assert (
        post(collector.http_url, gzip.compress(under, 1), headers={"Content-Encoding": "gzip"}).status == 200
    )
    assert call(collector.grpc_url, under).code().name == "OK"
    collector.wait_for_metric("otelcol_exporter_sent_spans_total", 126)


def test_grpc_health(collector):
    with open_channel(collector.grpc_url) as channel:
        for service in ("", TRACES.grpc_service):
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
            assert answer.status == answer.SERVING
