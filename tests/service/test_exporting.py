import json
import sys

import pytest

from tests.support.collector import pipeline
from tests.support.net import eventually
from tests.support.otlp import AFTER, BEFORE, MESSAGES, attributes_of, logs, numbered, post, span, traces

CHAT = traces(span(attributes={MESSAGES: BEFORE}, trace_id=b"\xab" * 16))


@pytest.mark.parametrize(
    ("protocol", "compression"),
    [
        ("http/protobuf", "gzip"),
        ("http/protobuf", "zstd"),
        ("http/json", "none"),
        ("grpc", "gzip"),
        ("grpc", "none"),
    ],
)
def test_protocols_headers_and_compression(backend, start_collector, protocol, compression):
    url = backend.grpc_url if protocol == "grpc" else f"{backend.http_url}/base/"
    options = ("--protocol", protocol, "--compression", compression, "--header", "X-Api-Key=a secret=1")
    collector = start_collector("--export", url, *options)
    collector.send(CHAT)
    assert json.loads(attributes_of(backend.wait_for(1)[0])[MESSAGES]) == AFTER
    (request,) = backend.accepted
    assert request.headers["x-api-key"] == "a secret=1"
    assert request.headers["user-agent"].startswith("genai-collector/")
    if protocol != "grpc":
        assert (request.path, request.headers.get("content-encoding", "none")) == (
            "/base/v1/traces",
            compression,
        )
        assert request.headers["content-type"].endswith(protocol[5:])
    assert "secret" not in collector.log


def test_the_standard_variables(backend, start_collector):
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": backend.http_url,
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Bearer%20a, team=b",
        "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": f"{backend.http_url}/own/logs",
        "GENAI_COLLECTOR_SPELLING": "semconv",
    }
    collector = start_collector(env=variables)
    collector.send(CHAT)
    assert '"reasoning"' in attributes_of(backend.wait_for(1)[0])[MESSAGES]
    collector.send(logs({"severity_text": "INFO"}), "logs")
    backend.wait_for(1, "logs")
    assert [(each.path, each.headers["authorization"]) for each in backend.accepted] == [
        ("/v1/traces", "Bearer a"),
        ("/own/logs", "Bearer a"),
    ]


def test_with_no_destination_it_writes_a_private_file_and_says_where(start_collector):
    collector = start_collector()
    path = collector.data_dir / "telemetry.jsonl"
    collector.send(CHAT)
    (written,) = json.loads(eventually(path.read_text))["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert (written["traceId"], json.loads(written["attributes"][0]["value"]["stringValue"])) == (
        "ab" * 16,
        AFTER,
    )
    assert (path.stat().st_mode & 0o777, collector.data_dir.stat().st_mode & 0o777) == (0o600, 0o700)
    assert str(path) in collector.log


def test_the_file_is_rotated_by_size_and_a_cut_line_is_closed(start_collector, tmp_path):
    (tmp_path / "out.jsonl").write_text('{"cut')
    collector = start_collector(
        config=pipeline({"file": {"path": str(tmp_path / "out.jsonl"), "rotation": {"max_megabytes": 1}}})
    )
    for number in range(5):
        collector.send(numbered([number], padding=300_000))
        collector.wait_for_metric("otelcol_exporter_sent_spans_total", number + 1)
    files = sorted(tmp_path.glob("out*.jsonl"))
    assert (len(files), max(path.stat().st_size for path in files) <= 1 << 20) == (3, True)
    lines = [line for path in files for line in path.read_text().splitlines()]
    assert [
        json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["name"] for line in lines[1:]
    ] == list("01234")


@pytest.mark.parametrize("verbosity", ["basic", "normal", "detailed"])
def test_the_debug_exporter_prints_content_only_when_asked(start_collector, verbosity):
    collector = start_collector(config=pipeline({"debug": {"verbosity": verbosity}}))
    collector.send(CHAT)
    assert "traces: 1 spans" in eventually(lambda: collector.output)
    assert ("private thought" in collector.output) == (verbosity == "detailed")


def test_each_pipeline_has_its_own_spelling(backend, start_backend, start_collector):
    phoenix = start_backend()
    config = f"""
        receivers: {{otlp: {{protocols: {{grpc: , http: }}}}}}
        processors: {{normalize: , normalize/phoenix: {{spelling: semconv}}}}
        exporters:
          otlp_http: {{endpoint: "{backend.http_url}", headers: {{authorization: "Bearer ${{env:TOKEN}}"}}}}
          otlp_grpc/phoenix: {{endpoint: "127.0.0.1:{phoenix.grpc_port}", tls: {{insecure: true}}}}
        service:
          pipelines:
            traces: {{receivers: [otlp], processors: [normalize], exporters: [otlp_http]}}
            traces/phoenix: {{receivers: [otlp], processors: [normalize/phoenix], exporters: [otlp_grpc/phoenix]}}
    """
    collector = start_collector(config=config, env={"TOKEN": "a$$b${c}"})
    collector.send(CHAT)
    assert '"thinking"' in attributes_of(backend.wait_for(1)[0])[MESSAGES]
    assert '"reasoning"' in attributes_of(phoenix.wait_for(1)[0])[MESSAGES]
    assert backend.accepted[0].headers["authorization"] == "Bearer a$$b${c}"
    assert post(collector.http_url, b"", "logs").status == 404


@pytest.mark.parametrize("change", ["grpc.__version__ = '1.99.0'", "del sys.modules['grpc._cython.cygrpc']"])
def test_a_grpcio_without_the_private_part_works_and_says_so_once(backend, start_collector, change):
    script = f"import sys, grpc.aio; {change}; from genai_collector.cli import main; main()"
    collector = start_collector(
        "--export", backend.grpc_url, "--protocol", "grpc", command=[sys.executable, "-c", script]
    )
    for number in range(3):
        collector.send(numbered([number]))
    assert len(backend.wait_for(3)) == 3
    assert collector.log.count("gzip is slower") == 1
