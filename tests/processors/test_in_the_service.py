"""The processors inside the real command."""

import json
from pathlib import Path

import pytest

from genai_collector.genai import names
from tests.processors.harness import message, text
from tests.processors.samples import API_KEY, CARD, EMAIL
from tests.support.collector import cli, pipeline
from tests.support.net import eventually
from tests.support.otlp import MESSAGES, attributes_of, key_values, logs, span, traces

ROOT = Path(__file__).parents[2]
CHAT = {names.OPERATION_NAME: "chat", names.REQUEST_MODEL: "gpt-4o", names.INPUT_TOKENS: 10}


def test_secrets_reach_neither_the_queue_nor_the_log_nor_the_backend(backend, start_collector):
    prompt = f"I am {EMAIL}, my card is {CARD} and my key {API_KEY}. Order 12345."
    backend.answer_with(503)
    collector = start_collector(
        "--export", backend.http_url, "--redact", "--max-attribute-bytes=4096", "--usage"
    )
    attributes = CHAT | {
        MESSAGES: json.dumps([message("user", text(prompt))]),
        names.OUTPUT_MESSAGES: f'["{prompt}',
    }
    collector.send(traces(span(attributes=attributes, events=[{"attributes": key_values({"m": prompt})}])))
    collector.send(logs({"body": {"string_value": prompt}}), "logs")
    queued = cli("queue", "export", "--data-dir", collector.data_dir).stdout.encode()
    files = b"".join(path.read_bytes() for path in collector.data_dir.rglob("*") if path.is_file())
    backend.answer_with(200)
    backend.wait_for(1)
    backend.wait_for(1, "logs")
    delivered = b"".join(request.data for request in backend.accepted)
    assert queued.count(b"Order 12345") == delivered.count(b"Order 12345") == 4
    everything = queued + files + delivered + collector.log.encode()
    assert [secret for secret in (EMAIL, CARD, API_KEY) if secret.encode() in everything] == []


@pytest.mark.parametrize("workers", [1, 2])
def test_calls_count_once_across_pipelines_retries_and_workers(backend, start_collector, workers):
    exporters = {"otlp_http": {"endpoint": backend.http_url}}
    config = pipeline(exporters, processors={"usage": None}, signals=("traces", "traces/again"))
    collector = start_collector("--workers", workers, config=config)
    request = traces(*(span(attributes=CHAT) for _ in range(5)))
    for _ in range(12):  # Each is a new connection, which either worker may take.
        collector.send(request)
    eventually(lambda: collector.metric("otelcol_receiver_accepted_spans_total") == 60)
    assert collector.metric("genai_collector_input_tokens_total") == 50


def test_the_example_function(backend, start_collector, monkeypatch):
    monkeypatch.chdir(ROOT)
    config = (ROOT / "deploy/examples/python-processor.yaml").read_text()
    collector = start_collector(config=config, env={"BACKEND": backend.http_url})
    call = {"type": "tool_call", "name": "find_order"}
    answer = json.dumps([message("assistant", {"type": "reasoning", "content": "hm"}, call)])
    collector.send(
        traces(
            span("ping", {names.AGENT_NAME: "health-check"}), span("chat", {names.OUTPUT_MESSAGES: answer})
        )
    )
    (kept,) = map(attributes_of, backend.wait_for(1))
    assert json.loads(kept[names.OUTPUT_MESSAGES]) == [message("assistant", call)]
    assert kept["app.tools_called"] == ["find_order"]


def test_a_cost_added_after_limit_leaves_the_span_within_its_limit(backend, start_collector):
    processors = {"limit": {"max_span_bytes": 2000}, "usage": {"prices": {"m": {"input": 1, "output": 1}}}}
    collector = start_collector(
        config=pipeline({"otlp_http": {"endpoint": backend.http_url}}, processors=processors)
    )
    facts = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 5}
    facts["gen_ai.usage.output_tokens"] = 1
    collector.send(traces(*(span(attributes=facts | {"text": "x" * size}) for size in range(1750, 1950))))
    spans = backend.wait_for(200)
    assert max(each.ByteSize() for each in spans) == 2000
    assert all("gen_ai.cost.usd" in attributes_of(each) for each in spans)
