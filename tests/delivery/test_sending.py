import os
import signal
import threading
import time
from http.client import HTTPConnection
from random import Random

import pytest
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import RetryInfo

from genai_collector.otlp.signals import TRACES
from tests.support.arbitrary import nested, request_with
from tests.support.backend import RESET, Answer
from tests.support.behaviours import refusing_poison
from tests.support.net import eventually
from tests.support.otlp import items_of, logs, numbered, post


def drained(collector):
    eventually(lambda: collector.metric("genai_collector_queue_items") == 0)


def test_a_stalled_destination_delays_no_sender_and_gets_nothing_twice(backend, export, start_collector):
    release = threading.Event()
    backend.respond = lambda request: release.wait(60) and Answer()
    collector = start_collector(*export)
    for number in range(4):
        collector.send(numbered([number]))
    assert collector.metric("genai_collector_queue_items") == 4
    eventually(lambda: len(backend.attempts) > 1)
    release.set()
    eventually(lambda: not collector.queue_files())
    assert sorted(backend.names()) == ["0", "1", "2", "3"]


def test_waiting_requests_are_merged_and_leave_nothing_behind(backend, export, start_collector):
    backend.stop()
    collector = start_collector(*export)
    for number in range(200):
        collector.send(numbered([number]))
    assert {path.stat().st_mode & 0o777 for path in collector.queue_files()} == {0o600}
    assert collector.metric("genai_collector_queue_oldest_age_seconds") > 0
    backend.start()
    eventually(lambda: not collector.queue_files())
    assert sorted(map(int, backend.names())) == list(range(200))
    assert len(backend.accepted) < 20


def send_at_once(collector, bodies):
    """Each on its own connection, while the process stands still. Returns the statuses."""
    connections = [HTTPConnection(collector.http_url.removeprefix("http://"), timeout=30) for _ in bodies]
    for connection in connections:
        connection.request("GET", "/")
        connection.getresponse().read()
    collector.process.send_signal(signal.SIGSTOP)
    try:
        os.waitpid(collector.process.pid, os.WUNTRACED)
        for connection, body in zip(connections, bodies, strict=True):
            connection.request("POST", "/v1/traces", body, {"Content-Type": "application/x-protobuf"})
    finally:
        collector.process.send_signal(signal.SIGCONT)
    return [connection.getresponse().status for connection in connections]


def test_requests_that_arrive_together_leave_together(backend, export, start_collector):
    assert send_at_once(start_collector(*export), [numbered([number]) for number in range(20)]) == [200] * 20
    assert sorted(int(span.name) for span in backend.wait_for(20)) == list(range(20))
    assert len(backend.attempts) < 10


def test_a_bad_span_does_not_cost_the_requests_that_left_with_it(backend, export, start_collector):
    backend.respond = refusing_poison()
    collector = start_collector(*export)
    assert send_at_once(collector, [numbered([name]) for name in (*range(9), "poison", 9)]) == [200] * 11
    assert sorted(int(span.name) for span in backend.wait_for(10)) == list(range(10))
    collector.wait_for_metric("genai_collector_set_aside_items", 1)


def test_a_large_request_is_split_under_4_mib(backend, export, start_collector):
    start_collector(*export).send(numbered(range(120), padding=100_000))
    assert sorted(int(span.name) for span in backend.wait_for(120)) == list(range(120))
    for request in backend.attempts:
        assert len(request.data) < 4 << 20
        for group in TRACES.request.FromString(request.data).resource_spans:
            assert (group.resource.attributes[0].key, group.scope_spans[0].scope.name) == (
                "service.name",
                "tests",
            )


def test_too_large_is_halved_and_remembered(backend, export, start_collector):
    backend.respond = lambda request: Answer(413 if len(request.data) > 50_000 else 200)
    collector = start_collector(*export)
    collector.send(numbered(range(100), padding=2000))
    backend.wait_for(100)
    refusals = len(backend.attempts) - len(backend.accepted)
    collector.send(numbered(range(100, 200), padding=2000))
    backend.wait_for(200)
    assert len(backend.attempts) - len(backend.accepted) == refusals
    collector.send(numbered(["giant"], padding=60_000) + numbered(["small"]))
    collector.wait_for_metric("genai_collector_set_aside_items", 1)
    assert backend.names()[200:] == ["small"]


def test_bad_data_is_halved_down_to_the_bad_spans_and_the_books_balance(backend, export, start_collector):
    backend.respond = refusing_poison()
    collector = start_collector(*export)
    collector.send(numbered(["poison" if number in (3, 77) else number for number in range(100)]))
    collector.wait_for_metric("otelcol_exporter_send_failed_spans_total", 2)
    assert sorted(map(int, backend.names())) == [number for number in range(100) if number not in (3, 77)]
    assert len(backend.attempts) < 50
    assert collector.metric("otelcol_receiver_accepted_spans_total") == 100
    assert collector.metric("otelcol_exporter_sent_spans_total") == 98
    assert collector.metric("genai_collector_set_aside_items") == 2
    assert "quoted prompt" not in collector.log


@pytest.mark.parametrize("status", [500, RESET])
def test_a_span_that_keeps_failing_while_others_pass_is_set_aside(backend, start_collector, status):
    backend.respond = refusing_poison(status)
    collector = start_collector("--export", backend.http_url)
    collector.send(numbered([*range(20), "poison"]))

    def set_aside_under_traffic():
        collector.send(numbered(["other"]))
        return collector.metric("genai_collector_set_aside_items")

    assert eventually(set_aside_under_traffic, 90) == 1
    assert sorted(int(name) for name in backend.names() if name != "other") == list(range(20))


def test_the_neighbours_of_a_failing_span_arrive_with_no_other_traffic(backend, start_collector):
    backend.respond = refusing_poison(500)
    start_collector("--export", backend.http_url).send(numbered(["poison", *range(20)]))
    assert sorted(int(span.name) for span in backend.wait_for(20)) == list(range(20))


def test_a_value_too_deep_for_the_destination_is_folded(backend, start_collector):
    def strict(request):
        try:
            items_of("traces", request.data)
        except DecodeError:
            return Answer(400)
        return Answer()

    backend.respond = strict
    start_collector("--export", backend.http_url).send(request_with((b"deep", nested(200))))
    assert backend.wait_for(1)[0].name == "odd"


def test_a_requested_delay_is_honoured(backend, export, start_collector):
    times = []
    delay = RetryInfo(retry_delay={"seconds": 2}).SerializeToString()
    headers = {"google.rpc.retryinfo-bin": delay} if "grpc" in export else {"Retry-After": "2"}

    def throttle(request):
        times.append(time.monotonic())
        return Answer(429, headers) if len(times) == 1 else Answer()

    backend.respond = throttle
    start_collector(*export).send(numbered([1]))
    backend.wait_for(1)
    assert times[1] - times[0] > 1.9


def test_a_partial_success_is_counted_and_not_resent(backend, export, start_collector):
    response = TRACES.response(partial_success={"rejected_spans": 2, "error_message": "a quoted prompt"})
    backend.answer_with(200, body=response.SerializeToString())
    collector = start_collector(*export)
    collector.send(numbered(range(5)))
    collector.wait_for_metric("genai_collector_exporter_rejected_items_total", 2)
    drained(collector)
    assert (collector.metric("otelcol_exporter_sent_spans_total"), len(backend.attempts)) == (3, 1)
    assert "rejected 2 of 5 spans" in collector.log
    assert "quoted prompt" not in collector.log


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_never_followed(backend, start_backend, start_collector, status):
    elsewhere = start_backend()
    backend.answer_with(status, headers={"Location": f"{elsewhere.http_url}/v1/traces"})
    collector = start_collector("--export", backend.http_url)
    collector.send(numbered([1]))
    eventually(lambda: len(backend.attempts) >= 2)
    assert (elsewhere.attempts, collector.metric("genai_collector_queue_items")) == ([], 1)


def test_a_missing_logs_route_never_starves_traces(backend, export, start_collector):
    backend.respond = lambda request: Answer(404 if request.signal == "logs" else 200)
    collector = start_collector(*export, "--queue-size", "100kB")
    record = {"body": {"bytes_value": Random(1).randbytes(30_000)}}
    assert [post(collector.http_url, logs(record), "logs").status for _ in range(5)] == [
        200,
        200,
        200,
        503,
        503,
    ]
    collector.send(numbered([1]))
    assert backend.wait_for(1)
