"""Configs as they are written for the Go Collector load, or are refused by name."""

import json

import pytest
import yaml

from genai_collector.config.errors import ConfigError
from genai_collector.config.loading import load
from genai_collector.config.options import Options
from tests.support import otlp
from tests.support.net import free_port

SIDECAR = """
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:MY_POD_IP:-127.0.0.1}:4317
        transport: tcp
        max_recv_msg_size_mib: 16
        read_buffer_size: 524288
        keepalive:
          server_parameters: {max_connection_age: 1m0s, max_connection_age_grace: 10s}
          enforcement_policy: {min_time: 10s, permit_without_stream: true}
      http:
        endpoint: 127.0.0.1:4318
        read_timeout: 30s
        write_timeout: 30s
        cors: {allowed_origins: ["https://*.example.com"]}
processors:
  memory_limiter: {check_interval: 1s, limit_percentage: 80, spike_limit_percentage: 25}
  normalize:
  batch: {timeout: 5s, send_batch_size: 512, send_batch_max_size: 1024}
exporters:
  GRPC:
    endpoint: ${env:FIRST:-backend.example:4317}
    tls: {insecure: true}
    balancer_name: round_robin
    wait_for_ready: true
    write_buffer_size: 524288
    keepalive: {time: 30s, timeout: 5s}
    retry_on_failure: {enabled: true, initial_interval: 5s, max_interval: 30s, max_elapsed_time: 300s}
    sending_queue: {enabled: true, num_consumers: 10, queue_size: 5000, storage: file_storage}
  HTTP/second:
    endpoint: ${env:SECOND:-https://backend.example}
    headers: {x-tenant: "0123"}
    compression: zstd
    compression_params: {level: 3}
    timeout: 10s
    keepalive: {idle_conn_timeout: 90s, max_idle_conns: 100}
    sending_queue:
      batch: {flush_timeout: 200ms, min_size: 8192}
  debug: {verbosity: basic, sampling_initial: 5, sampling_thereafter: 200}
extensions:
  health_check:
    endpoint: 127.0.0.1:${env:HEALTH_PORT:-13133}
  file_storage:
    directory: /var/lib/otelcol
    timeout: 1s
    compaction: {on_start: true, directory: /tmp}
service:
  extensions: [health_check, file_storage]
  telemetry:
    resource: {service.name: sidecar}
    logs: {level: INFO, encoding: json, disable_stacktrace: true, error_output_paths: [stderr]}
    metrics:
      level: detailed
      readers:
        - pull:
            exporter:
              prometheus: {host: 127.0.0.1, port: 9464, without_units: true}
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, normalize, batch]
      exporters: [GRPC, HTTP/second]
    metrics: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [GRPC]}
    logs: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [GRPC, debug]}
"""
KAFKA = """
receivers:
  kafka:
    brokers: [kafka.example:9092]
    protocol_version: 2.1.0
    traces: {topics: [raw], encoding: otlp_proto}
    group_id: collectors
    initial_offset: latest
    rack_id: zone-a
    max_fetch_wait: 250ms
    autocommit: {enable: false}
    message_marking: {after: true}
    error_backoff: {enabled: true}
exporters:
  kafka:
    brokers: [kafka.example:9092]
    traces: {topic: rewritten}
    partition_traces_by_id: true
    metadata: {full: false}
    tls: {ca_file: ca.pem}
    auth:
      sasl: {mechanism: SCRAM-SHA-512, username: collector, password: secret}
    producer: {max_message_bytes: 5000000, required_acks: 1, compression: lz4, allow_auto_topic_creation: false}
service:
  pipelines:
    traces: {receivers: [kafka], exporters: [kafka]}
"""


def sidecar(grpc="otlp", http="otlphttp"):
    return SIDECAR.replace("GRPC", grpc).replace("HTTP", http)


@pytest.fixture
def loaded(tmp_path):
    def loaded(text):
        (tmp_path / "config.yaml").write_text(text)
        return load(Options(config=(tmp_path / "config.yaml",)))

    return loaded


@pytest.mark.parametrize("names", [("otlp", "otlphttp"), ("otlp_grpc", "otlp_http")])
def test_a_sidecar_config_runs_with_normalize_added(start_collector, start_backend, names):
    first, second, port = start_backend(), start_backend(), free_port()
    variables = {"FIRST": first.grpc_url, "SECOND": second.http_url, "HEALTH_PORT": str(port)}
    collector = start_collector(config=sidecar(*names), env=variables)
    collector.send(otlp.traces(otlp.span(attributes={otlp.MESSAGES: otlp.BEFORE})))
    for backend in (first, second):
        assert json.loads(otlp.attributes_of(backend.wait_for(1)[0])[otlp.MESSAGES]) == otlp.AFTER
    assert second.accepted[0].headers["x-tenant"] == "0123"
    assert otlp.fetch(f"http://127.0.0.1:{port}/").status == 200
    assert collector.log.count("processors.batch is not needed") == 1


def test_the_storage_folder_and_the_metrics_address_are_kept(loaded):
    config = loaded(sidecar())
    assert (str(config.data_dir), str(config.admin)) == ("/var/lib/otelcol", "127.0.0.1:9464")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (sidecar(), "processors.memory_limiter"),
        (sidecar(), "receivers.otlp.protocols.grpc.read_buffer_size"),
        (sidecar(), "exporters.otlp.retry_on_failure"),
        (sidecar(), "exporters.otlp.sending_queue.storage"),
        (sidecar(), "exporters.otlp.sending_queue.queue_size"),
        (sidecar(), "extensions.file_storage.compaction"),
        (KAFKA, "receivers.kafka.message_marking"),
        (KAFKA, "exporters.kafka.producer.required_acks"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_needless_setting_gets_one_line(loaded, text, key):
    assert [note.partition(" is not needed: ")[0] for note in loaded(text).notes].count(key) == 1


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("receivers.jaeger", None),
        ("processors.metricstransform", None),
        ("processors.k8sattributes", None),
        ("exporters.prometheus", None),
        ("connectors.spanmetrics", None),
        ("receivers.otlp.protocols.grpc.transport", "unix"),
        ("receivers.otlp.protocols.http.response_headers", {"x-frame-options": "DENY"}),
        ("exporters.otlp.compression", "snappy"),
        ("exporters.otlp.authority", "other.example"),
        ("exporters.otlp.tls.cipher_suites", ["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"]),
        ("extensions.file_storage.max_size", 1000),
        ("service.telemetry.traces", {"processors": []}),
        ("exporters.kafka.topic_from_attribute", "tenant"),
        ("exporters.kafka.traces.encoding", "jaeger_proto"),
        ("exporters.kafka.auth.kerberos", {"realm": "EXAMPLE"}),
        ("receivers.kafka.header_extraction", {"extract_headers": True}),
    ],
)
def test_what_would_be_missed_is_refused_by_name(loaded, key, value):
    section = tree = yaml.safe_load(sidecar())
    *path, last = key.split(".")
    for name in path:
        section = section.setdefault(name, {})
    section[last] = value
    if value is None:
        loaded(yaml.safe_dump(tree))  # Unused, it does no harm.
        tree["service"]["pipelines"]["traces"][path[0].replace("connectors", "exporters")].append(last)
    with pytest.raises(ConfigError, match=f"^{key}: "):
        loaded(yaml.safe_dump(tree))
