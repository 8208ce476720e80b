"""`--backend`, against a stand-in that has only the routes and limits that the backend documents."""

import json

import pytest

from genai_collector.genai import names
from tests.dialects.harness import message, parsed, response
from tests.holding.harness import message_event, model_call
from tests.support.backend import Answer
from tests.support.otlp import BEFORE, attributes_of, logs, traces

COUNTS = {
    "gen_ai.provider.name": "openai",
    "gen_ai.usage.input_tokens": 1000,
    "gen_ai.usage.output_tokens": 10,
}


def only(path):
    return lambda request: Answer(200 if request.path == path else 404)


@pytest.mark.parametrize("base", ["", "/api/public/otel/", "/api/public/otel/v1/traces"])
def test_langfuse_gets_joined_and_priced_spans_at_its_path_and_no_log_records(start_collector, backend, base):
    backend.respond = only("/api/public/otel/v1/traces")
    collector = start_collector("--backend", "langfuse", "--export", backend.http_url + base, "--usage")
    call = model_call(attributes=COUNTS)
    collector.send(logs(message_event(call, "user", "hi"), message_event(call, "choice", "ho")), "logs")
    collector.send(traces(call))
    attributes = parsed(backend.wait_for(1)[0])
    assert attributes[names.INPUT_MESSAGES] == [message("user", "hi")]
    assert attributes["gen_ai.usage.cost"] == attributes[names.COST_USD] > 0
    assert [each.signal for each in backend.attempts] == ["traces"]
    assert collector.metric("genai_collector_discarded_items_total", data_type="logs") == 2
    assert "--backend langfuse sets --spelling semconv, --join-logs" in collector.log
    assert "no route for logs or metrics" in collector.log


def test_phoenix_gets_text_with_each_result_apart_and_a_finish_reason(start_collector, backend):
    collector = start_collector("--backend", "phoenix", "--export", backend.http_url)
    attributes = {
        names.INPUT_MESSAGES: [message("user", response("1", "a"), response("2", "b"))],
        names.OUTPUT_MESSAGES: [message("assistant", "done")],
    }
    collector.send(traces(model_call(attributes=attributes)))
    sent = attributes_of(backend.wait_for(1)[0])
    assert [each["role"] for each in json.loads(sent[names.INPUT_MESSAGES])] == ["tool", "tool"]
    assert json.loads(sent[names.OUTPUT_MESSAGES]) == [message("assistant", "done", finish_reason="")]


def test_tempo_gets_valid_json_within_its_limit(start_collector, backend):
    collector = start_collector("--backend", "tempo", "--export", backend.http_url)
    collector.send(
        traces(model_call(attributes={names.INPUT_MESSAGES: json.dumps([message("user", "word " * 2000)])}))
    )
    assert json.loads(attributes_of(backend.wait_for(1)[0])[names.INPUT_MESSAGES].encode()[:2048])


def test_each_setting_can_be_overridden(start_collector, start_backend):
    backend, log_store = start_backend(), start_backend()
    options = ["--spelling", "canonical", "--no-join-logs", "--header", "X-MLflow-Experiment-Id=7"]
    elsewhere = {"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": f"{log_store.http_url}/v1/logs"}
    collector = start_collector("--backend", "mlflow", "--export", backend.http_url, *options, env=elsewhere)
    collector.send(traces(call := model_call(attributes={names.INPUT_MESSAGES: BEFORE})))
    collector.send(logs(message_event(call, "user", "hi")), "logs")
    assert "thinking" in attributes_of(backend.wait_for(1)[0])[names.INPUT_MESSAGES]
    assert backend.accepted[0].headers["x-mlflow-experiment-id"] == "7"
    assert len(log_store.wait_for(1, "logs")) == 1
    assert "x-mlflow-experiment-id" not in log_store.accepted[0].headers
    assert "join_logs" not in collector.log


def test_remove_originals(start_collector, backend):
    collector = start_collector("--export", backend.http_url, "--remove-originals")
    collector.send(
        traces(model_call(attributes={"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "hi"}))
    )
    attributes = parsed(backend.wait_for(1)[0])
    assert (attributes[names.INPUT_MESSAGES], "gen_ai.prompt.0.content" in attributes) == (
        [message("user", "hi")],
        False,
    )
