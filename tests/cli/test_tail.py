import http.client
import json
import signal
import subprocess

import pytest

from genai_collector.cli.demo import agent
from tests.holding.harness import message_event, model_call
from tests.support.collector import COMMAND, cli, environment, pipeline
from tests.support.net import eventually
from tests.support.otlp import AFTER, BEFORE, MESSAGES, fetch, logs, numbered, span, traces


def authorized(collector):
    return {"Authorization": f"Bearer {(collector.data_dir / 'admin.token').read_text()}"}


def attach(collector, query=""):
    connection = http.client.HTTPConnection(collector.admin_url[7:], timeout=60)
    connection.request("GET", f"/tail?{query}", headers=authorized(collector))
    response = connection.getresponse()
    assert (response.status, response.headers["Content-Type"]) == (200, "application/x-ndjson; charset=utf-8")
    return map(json.loads, response)


def spans(events):
    return (event["value"] for event in events if event["type"] == "chunk")


def test_it_always_needs_the_token(start_collector):
    collector = start_collector()
    url = f"{collector.admin_url}/tail"
    assert [fetch(url, headers=headers).status for headers in ({}, {"Authorization": "Bearer x"})] == [
        401,
        401,
    ]
    assert (collector.data_dir / "admin.token").stat().st_mode & 0o777 == 0o600
    assert fetch(f"{url}?trace_id=x", headers=authorized(collector)).status == 400
    assert authorized(collector)["Authorization"][7:] not in collector.log


@pytest.mark.parametrize("workers", [1, 2])
def test_spans_are_shown_as_they_leave_the_processors(start_collector, workers):
    collector = start_collector("--workers", workers)
    stream = spans(attach(collector))
    for number in range(12):
        collector.send(traces(span(str(number), {MESSAGES: BEFORE})))
    seen = [next(stream) for _ in range(12)]
    assert sorted(int(each["name"]) for each in seen) == list(range(12))
    assert json.loads(seen[0]["attributes"][0]["value"]["stringValue"]) == AFTER
    assert seen[0]["rules"] == ["nulls", "reasoning_to_thinking", "uri_to_url"]
    assert collector.stop() == 0


def test_filters(start_collector):
    collector = start_collector()
    queries = {"service": "service=a+%26+b", "model": "model=m1", "trace": f"trace_id={'AB' * 16}"}
    streams = {name: spans(attach(collector, query)) for name, query in queries.items()}
    collector.send(traces(span("none", {"gen_ai.request.model": "m11", "note": b"\xab" * 16})))
    collector.send(traces(span("service"), service="a & b"))
    collector.send(
        traces(span("model", {"gen_ai.response.model": "m1"}), span("trace", trace_id=b"\xab" * 16))
    )
    assert {name: next(stream)["name"] for name, stream in streams.items()} == {
        name: name for name in queries
    }


def test_a_slow_reader_is_told_what_it_missed(backend, start_collector):
    collector = start_collector("--export", backend.http_url, "--compression", "none")
    events = attach(collector)
    for _ in range(40):
        collector.send(numbered(range(4), padding=250_000))
    seen = missed = 0
    while seen + missed < 160:
        event = next(events)
        seen += event["type"] == "chunk"
        missed += event["value"].get("missed", 0)
    assert (seen + missed, seen > 0, missed > 0) == (160, True, True)


def test_the_command_draws_a_conversation_and_keeps_text_as_text(start_collector, tmp_path):
    collector = start_collector()
    command = [*COMMAND, "tail", "--admin", collector.admin_url[7:], "--data-dir", collector.data_dir]
    hostile = "[bold red]x[/] \x1b]0;title\x07 \x9b2J \u202e \ud83d"
    call = {"type": "tool_call", "name": "water", "arguments": {"litres": 2}}
    output = [{"role": hostile, "parts": [{"type": "text", "content": hostile}, call, 7]}, "odd"]
    attributes = {
        MESSAGES: BEFORE,
        "gen_ai.output.messages": json.dumps(output),
        "gen_ai.usage.input_tokens": 31,
    }
    screen = tmp_path / "screen"
    with (
        screen.open("wb") as file,
        subprocess.Popen(
            command, stdout=file, stderr=subprocess.PIPE, env=environment({"COLUMNS": "160"})
        ) as process,
    ):
        try:
            assert b"Watching" in process.stderr.readline()
            collector.send(traces(span("\x1b[2Jchat", attributes)))
            eventually(lambda: "trace " in screen.read_text())
        finally:
            process.send_signal(signal.SIGINT)
    text = screen.read_text()
    for shown in (
        "thinking: a private thought",
        "[image] https://m.example/a",
        'water({"litres":2})',
        "31 in",
        "uri_to_url",
    ):
        assert shown in text
    assert r"[bold red]x[/] \x1b]0;title\x07 \x9b2J \u202e \ud83d" in text
    assert (process.returncode, "\x1b" in text) == (0, False)


def test_a_failure_is_shown_with_its_status_and_cause(start_collector, tmp_path):
    collector = start_collector()
    (tmp_path / "admin.token").write_text("stale")
    arguments = ("tail", "--admin", collector.admin_url[7:], "--data-dir", tmp_path)
    assert "HTTP 401 Unauthorized: send `Authorization: Bearer`" in cli(*arguments).stderr
    collector.kill()
    assert "Connection refused" in cli(*arguments).stderr


def test_the_command_draws_a_tree_with_each_message_once_and_log_records(start_collector, tmp_path):
    collector, screen = start_collector(), tmp_path / "screen"
    command = [*COMMAND, "tail", "--admin", collector.admin_url[7:], "--data-dir", collector.data_dir]
    with (
        screen.open("wb") as file,
        subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE, env=environment()) as process,
    ):
        try:
            assert b"Watching" in process.stderr.readline()
            collector.send(agent.runs()[-1])
            collector.send(logs(message_event(model_call(), "user", "only in a log record")), "logs")
            eventually(lambda: "only in a log record" in screen.read_text())
        finally:
            process.send_signal(signal.SIGINT)
    text = screen.read_text()
    assert (text.count("peace lily are turning brown"), text.count("├─ "), "6 spans" in text) == (1, 4, True)


@pytest.mark.parametrize(
    "hiding",
    [
        {"redact": {}},
        {"attributes": {"actions": [{"key": "to", "action": "hash"}]}},
        {"redact": {}, "history": {}},
    ],
)
def test_a_span_as_it_came_lacks_what_a_processor_hides(start_collector, hiding):
    collector = start_collector(config=pipeline({"debug": {}}, processors={"normalize": {}} | hiding))
    stream = spans(attach(collector, "before=true"))
    collector.send(traces(span("chat", {MESSAGES: BEFORE, "to": "ann@shop.example"})))
    seen = next(stream)
    assert ("reasoning_to_thinking" in seen["rules"], "reasoning" in str(seen["before"])) == (True, True)
    assert "ann@" not in str(seen)
    assert collector.metric("genai_collector_redactions_total") <= 1
