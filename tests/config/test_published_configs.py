"""Configs of our own, with the components and keys of those that are published for GenAI backends."""

import ssl

import pytest
import trustme
import yaml

from tests.support import otlp
from tests.support.collector import cli, pipeline
from tests.support.net import free_port

SERVICE = {"receivers": {"otlp": {"protocols": {"grpc": None, "http": {"include_metadata": True}}}}}
# By whose config it follows. Each has the backend's address in URL or HOST.
CONFIGS = {
    "Langfuse": """
        processors:
          batch:
          memory_limiter: {limit_mib: 900, spike_limit_mib: 300, check_interval: 2s}
        exporters:
          otlphttp/langfuse:
            endpoint: ${env:URL}
            headers: {Authorization: "Basic ${KEY}", x-langfuse-ingestion-version: "4"}
    """,
    "Langfuse, for Claude Code": """
        processors:
          transform/usage:
            trace_statements:
              - set(span.attributes["gen_ai.usage.output_tokens"], span.attributes["tokens"])
          attributes/identity:
            actions: [{key: user.email, action: delete}]
        exporters:
          otlphttp/langfuse: {endpoint: "${env:URL}"}
    """,
    "LangSmith's redacting gateway": r"""
        processors:
          transform/redact:
            error_mode: ignore
            trace_statements:
              - context: span
                statements: ['replace_pattern(attributes["gen_ai.prompt"], "(?s).+", "gone")']
        exporters:
          otlphttp/langsmith:
            traces_endpoint: ${env:URL}/v1/traces
            headers: {x-api-key: "${env:KEY}", Langsmith-Project: shop}
    """,
    "Logfire": """
        processors:
          memory_limiter: {check_interval: 1s, limit_percentage: 70, spike_limit_percentage: 20}
          resourcedetection: {detectors: [env, system], override: false, system: {hostname_sources: [os]}}
          batch: {}
        exporters:
          otlphttp/logfire: {endpoint: "${env:URL}", headers: {Authorization: "Bearer ${env:KEY}"}}
    """,
    "Grafana Cloud": """
        extensions:
          basicauth/grafana_cloud:
            client_auth: {username: 1234, password: "${env:KEY}"}
          zpages:
          pprof: {endpoint: "localhost:1777"}
        processors:
          probabilistic_sampler: {sampling_percentage: 100}
          batch: {timeout: 1s, send_batch_size: 256}
        exporters:
          otlphttp/grafana_cloud:
            endpoint: ${env:URL}
            auth: {authenticator: basicauth/grafana_cloud}
            retry_on_failure: {enabled: true, max_elapsed_time: 60s}
            sending_queue: {enabled: true, num_consumers: 2, queue_size: 500}
    """,
    "OpenLIT, with OTLP in place of ClickHouse": """
        processors:
          transform:
            error_mode: ignore
            trace_statements:
              - context: span
                statements:
                  - set(attributes["weighted"], attributes["tokens"] + (attributes["tokens"] * 0.5))
                    where attributes["weighted"] == nil and attributes["tokens"] != nil
        exporters:
          otlphttp: {endpoint: "${env:URL}"}
    """,
    "Langtrace": """
        exporters:
          otlphttp:
            encoding: JSON
            compression: none
            traces_endpoint: ${env:URL}/v1/traces
            tls: {insecure: false}
            headers: [{name: x-api-key, value: "${env:KEY}"}, {name: Content-Type, value: application/json}]
    """,
    "LangWatch": """
        processors: {batch: }
        exporters:
          otlphttp/langwatch: {endpoint: "${URL}", headers: {Authorization: "Bearer ${KEY}"}}
          debug: {verbosity: Basic}
    """,
    "Phoenix": """
        processors:
          attributes/redact:
            actions: [{key: gen_ai.prompt, action: hash}, {key: user.email, action: DELETE}]
          resource:
            attributes: [{key: openinference.project.name, from_attribute: service.name, action: insert}]
        exporters:
          otlp/phoenix: {endpoint: "${env:HOST}", tls: {insecure: true}}
    """,
    "MLflow, by experiment": r"""
        extensions:
          headers_setter/mlflow:
            headers: [{action: upsert, key: x-mlflow-experiment-id, from_context: x-mlflow-experiment-id}]
        processors:
          filter/mlflow:
            traces:
              span: ['IsMatch(name, "^rpc\\..*")', 'attributes["http.route"] == "/ready"']
        exporters:
          otlphttp/mlflow:
            endpoint: ${env:URL}
            compression: none
            auth: {authenticator: headers_setter/mlflow}
    """,
}


@pytest.mark.parametrize("name", CONFIGS)
def test_it_runs(name, backend, start_collector):
    config = SERVICE | yaml.safe_load(CONFIGS[name])
    stages = {section: list(config.get(section, ())) for section in ("receivers", "processors", "exporters")}
    config["service"] = {"extensions": list(config.get("extensions", ())), "pipelines": {"traces": stages}}
    variables = {"URL": backend.http_url, "HOST": backend.grpc_url.removeprefix("http://"), "KEY": "k"}
    collector = start_collector(config=config, env=variables)
    collector.send(otlp.traces(otlp.span("chat", {"tokens": 4, "gen_ai.prompt": "Hello"})))
    assert backend.wait_for(1)[0].name == "chat"
    assert " warn " not in collector.log


def test_later_files_override_earlier_ones(tmp_path):
    base, override = tmp_path / "base.yaml", tmp_path / "override.yaml"
    base.write_text(yaml.safe_dump(pipeline({"otlp_http": {"endpoint": "no URL", "timeout": "5s"}})))
    override.write_text('exporters: {otlp_http: {endpoint: "http://backend"}}')
    assert cli("validate", f"--config=file:{base}", "--config", override).returncode == 0
    assert cli("validate", "--config", override, "--config", base).returncode == 1


def test_validate_reports_every_problem_and_suggests_only_for_typos(tmp_path):
    config = pipeline(
        {"otlp_http": {"endpont": "http://backend", "timeout": "soon"}},
        processors={"k8sattributes": None, "filter": {"traces": {"span": ["Nope()", "name =="]}}},
        extensions={"oidcauth": None},
    )
    config["service"]["pipelines"]["logs"] = {"receivers": ["missing"], "exporters": ["otlp_http"]}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    report = cli("validate", "--config", tmp_path / "config.yaml").stderr
    for cause in (
        "did you mean 'endpoint'",
        "timeout",
        "'k8sattributes'",
        "Nope",
        "ends too early",
        "'oidcauth'",
        "'missing'",
    ):
        assert cause in report
    assert (len(report.splitlines()), report.count("did you mean")) == (7, 1)


def test_min_version_refuses_an_older_client(backend, start_collector, tmp_path):
    authority, pem, port = trustme.CA(), tmp_path / "server.pem", free_port()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    config = pipeline({"otlp_http": {"endpoint": backend.http_url}})
    tls = {"cert_file": str(pem), "key_file": str(pem), "min_version": "1.3"}
    config["receivers"] = {"otlp/tls": {"protocols": {"http": {"endpoint": f"127.0.0.1:{port}", "tls": tls}}}}
    config["service"]["pipelines"]["traces"]["receivers"] = ["otlp/tls"]
    start_collector(config=config)
    context = ssl.create_default_context()
    authority.configure_trust(context)
    assert otlp.post(f"https://127.0.0.1:{port}", b"", tls=context).status == 200
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(OSError):
        otlp.post(f"https://127.0.0.1:{port}", b"", tls=context)
