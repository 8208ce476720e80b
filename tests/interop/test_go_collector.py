"""The real Go Collector, in front of us and behind us."""

import contextlib
import json
from random import Random

import pytest

from bench import peers
from bench.process import Process, free_ports, listening
from bench.prose import prose
from tests.interop.conversation import NORMALIZED, attribute, messages
from tests.interop.programs import send_span
from tests.support.otlp import span, traces


def exporter(protocol, url, compression):
    if protocol == "grpc":
        settings = {"endpoint": url.removeprefix("http://"), "tls": {"insecure": True}}
        return {"otlp_grpc": settings | {"compression": compression}}
    encoding = "json" if protocol == "http/json" else "proto"
    return {"otlp_http": {"endpoint": url, "encoding": encoding, "compression": compression}}


@contextlib.contextmanager
def go_collector(folder, exporters):
    """Yields the HTTP and gRPC URLs of a Collector that only forwards."""
    ports = dict(zip(("http", "grpc"), free_ports(2), strict=True))
    protocols = {name: {"endpoint": f"127.0.0.1:{port}"} for name, port in ports.items()}
    config = {
        "receivers": {"otlp": {"protocols": protocols}},
        "exporters": exporters,
        "service": {
            "pipelines": {"traces": {"receivers": ["otlp"], "exporters": list(exporters)}},
            "telemetry": {"metrics": {"level": "none"}},
        },
    }
    path = folder / "otelcol.yaml"
    path.write_text(json.dumps(config))
    process = Process([str(peers.COLLECTOR), f"--config={path}"], folder / "otelcol.log")
    try:
        process.wait_until(lambda: all(map(listening, ports.values())), "the Collector to listen")
        yield [f"http://127.0.0.1:{port}" for port in ports.values()]
    finally:
        process.stop()


def assert_delivered(backend):
    (arrived,) = backend.wait_for(1)
    assert messages(arrived) == NORMALIZED
    assert attribute(arrived, "gen_ai.usage.input_tokens").int_value == 412
    assert (len(arrived.trace_id), len(arrived.span_id)) == (16, 8)


each_wire_format = pytest.mark.parametrize(
    ("protocol", "compression"),
    [
        ("grpc", "gzip"),
        ("grpc", "none"),
        ("http/protobuf", "gzip"),
        ("http/protobuf", "zstd"),
        ("http/json", "none"),
    ],
)


@each_wire_format
def test_go_collector_as_sender(start_collector, backend, tmp_path, protocol, compression):
    ours = start_collector("--export", backend.http_url)
    url = ours.grpc_url if protocol == "grpc" else ours.http_url
    with go_collector(tmp_path, exporter(protocol, url, compression)) as (http_url, _):
        send_span("go", "http/protobuf", http_url)
        assert_delivered(backend)


@each_wire_format
def test_go_collector_as_destination(start_collector, backend, tmp_path, protocol, compression):
    with go_collector(tmp_path, exporter("http/protobuf", backend.http_url, "none")) as (http_url, grpc_url):
        url = grpc_url if protocol == "grpc" else http_url
        ours = start_collector("--export", url, "--protocol", protocol, "--compression", compression)
        send_span("go", "http/protobuf", ours.http_url)
        assert_delivered(backend)


@pytest.mark.parametrize("protocol", ["grpc", "http/protobuf"])
def test_go_collector_reads_gzip_with_blocks_from_earlier_requests(
    start_collector, backend, tmp_path, protocol
):
    random, history, sent = Random(0), [], []
    with go_collector(tmp_path, exporter("http/protobuf", backend.http_url, "none")) as (http_url, grpc_url):
        ours = start_collector(
            "--export", grpc_url if protocol == "grpc" else http_url, "--protocol", protocol
        )
        for _ in range(30):
            history.append(
                {"role": "user", "parts": [{"type": "text", "content": prose(random, 1000, 9000)}]}
            )
            sent.append(json.dumps(history))
            ours.send(traces(span(attributes={"gen_ai.input.messages": sent[-1]})))
        arrived = [attribute(each, "gen_ai.input.messages").string_value for each in backend.wait_for(30)]
    assert sorted(arrived, key=len) == sent
