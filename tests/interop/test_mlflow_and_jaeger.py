"""`--backend` against the real MLflow and the real Jaeger. Needs setup_backends.sh."""

import json

import pytest
import yaml

from tests.dialects.harness import TRUTH, requests_of
from tests.interop.programs import PEERS
from tests.interop.servers import get, serving
from tests.support.net import free_port
from tests.support.otlp import items_of

CAPTURES = ["otel-genai-anthropic-1.3b0-event-int64", "pydantic-ai-2.85.0-v6", "vercel-ai-6.0.347"]


@pytest.fixture(scope="module")
def mlflow(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("mlflow")
    command = [
        PEERS / "mlflow/bin/python",
        "-m",
        "mlflow",
        "server",
        "--host=127.0.0.1",
        f"--port={port}",
        "--workers=1",
    ]
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "DO_NOT_TRACK": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    url = f"http://127.0.0.1:{port}"
    with serving(
        [*command, f"--backend-store-uri=sqlite:///{folder}/db"], lambda: get(f"{url}/health"), quiet, folder
    ):
        yield url


@pytest.fixture(scope="module")
def jaeger(tmp_path_factory):
    otlp, query, query_grpc = (f"127.0.0.1:{free_port()}" for _ in range(3))
    config = {
        "receivers": {"otlp": {"protocols": {"http": {"endpoint": otlp}}}},
        "exporters": {"jaeger_storage_exporter": {"trace_storage": "memory"}},
        "extensions": {
            "jaeger_storage": {"backends": {"memory": {"memory": {"max_traces": 1000}}}},
            "jaeger_query": {
                "storage": {"traces": "memory"},
                "http": {"endpoint": query},
                "grpc": {"endpoint": query_grpc},
            },
        },
        "service": {
            "extensions": ["jaeger_storage", "jaeger_query"],
            "pipelines": {"traces": {"receivers": ["otlp"], "exporters": ["jaeger_storage_exporter"]}},
            "telemetry": {"metrics": {"level": "none"}},
        },
    }
    (path := tmp_path_factory.mktemp("jaeger") / "config.yaml").write_text(yaml.safe_dump(config))
    quiet = {"OTEL_TRACES_SAMPLER": "always_off"}
    with serving([PEERS / "jaeger", f"--config={path}"], lambda: get(f"http://{query}/api/services"), quiet):
        yield f"http://{otlp}", f"http://{query}"


def send(collector, capture):
    """Returns the ids of its traces, once everything has left the collector."""
    trace_ids = set()
    for signal, request in requests_of(capture):
        collector.send(request, signal)
        trace_ids |= {each.trace_id.hex() for each in items_of(signal, request) if signal == "traces"}
    collector.wait_for_metric("genai_collector_held_items", 0)
    collector.wait_until_drained()
    assert collector.queue_files() == []
    return trace_ids


def assert_has_the_conversation(values):
    text = json.dumps(values, ensure_ascii=False)
    assert [
        fact for fact in ("user.text", "main.1.text", "main.1.thinking") if TRUTH["facts"][fact] not in text
    ] == []
    assert '"type": "reasoning"' in text
    assert '"type": "thinking"' not in text


@pytest.mark.parametrize("capture", CAPTURES)
def test_mlflow_has_the_messages_as_a_spans_inputs_and_outputs(mlflow, start_collector, capture):
    values = []
    for trace_id in send(start_collector("--backend", "mlflow", "--export", mlflow), capture):
        stored = json.loads(get(f"{mlflow}/ajax-api/3.0/mlflow/get-trace-artifact?request_id=tr-{trace_id}"))
        for span in stored["spans"]:
            for key in ("mlflow.spanInputs", "mlflow.spanOutputs"):
                value = json.loads(span["attributes"].get(key, "null"))
                values.append(
                    json.loads(value) if isinstance(value, str) and value.startswith("[") else value
                )
    assert_has_the_conversation(values)


@pytest.mark.parametrize("capture", CAPTURES)
def test_jaeger_has_the_messages_in_the_spelling_that_it_draws(jaeger, start_collector, capture):
    values = []
    for trace_id in send(start_collector("--backend", "jaeger", "--export", jaeger[0]), capture):
        (trace,) = json.loads(get(f"{jaeger[1]}/api/traces/{trace_id}"))["data"]
        tags = [tag for span in trace["spans"] for tag in span["tags"]]
        values += [
            json.loads(tag["value"])
            for tag in tags
            if tag["key"] in ("gen_ai.input.messages", "gen_ai.output.messages")
        ]
    assert_has_the_conversation(values)
