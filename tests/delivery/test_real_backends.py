"""Backends with limits and faults, under default settings, and with no restart and no further traffic."""

import time
from collections import Counter
from random import Random

import pytest

from genai_collector.otlp.signals import METRICS
from tests.support import behaviours
from tests.support.backend import Answer
from tests.support.collector import pipeline
from tests.support.nat import Nat
from tests.support.net import eventually
from tests.support.otlp import numbered


def send_during_outage(backend, collector, requests, respond, signal="traces"):
    backend.stop()
    for request in requests:
        collector.send(request, signal)
    backend.respond = respond
    backend.start()
    collector.wait_until_drained()


def batches(names, size, padding=0):
    return [numbered(names[start : start + size], padding) for start in range(0, len(names), size)]


def numbers(backend):
    return sorted(map(int, backend.names()))


def test_a_token_bucket_gets_a_backlog_that_is_far_above_its_burst(backend, export, start_collector):
    requests = batches(range(1200), 10, padding=7000)
    send_during_outage(backend, start_collector(*export), requests, behaviours.token_bucket())
    assert numbers(backend) == list(range(1200))
    assert len(backend.attempts) < 2.5 * len(backend.accepted)


def test_a_span_above_the_burst_holds_up_no_other(backend, export, start_collector):
    backend.respond = behaviours.token_bucket()
    collector = start_collector(*export)
    collector.send(numbered(["giant"], padding=600_000))
    for request in batches(range(300), 10, padding=7000):
        collector.send(request)
    backend.wait_for(300)
    assert numbers(backend) == list(range(300))


def test_a_slow_backend_gets_requests_that_it_can_finish_in_time(backend, export, start_collector):
    collector = start_collector(
        env={
            "OTEL_EXPORTER_OTLP_ENDPOINT": export[1],
            "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc" if "grpc" in export else "",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3000",
        }
    )
    send_during_outage(backend, collector, batches(range(2001), 50), behaviours.slow_per_item(0.003))
    assert numbers(backend) == list(range(2001))


@pytest.mark.parametrize("points_per_metric", [3, 1500])
def test_a_limit_of_200_points_a_request(backend, export, start_collector, points_per_metric):
    def request(first):
        metrics = [
            {
                "name": "load",
                "sum": {
                    "is_monotonic": True,
                    "data_points": [{"as_int": start + offset} for offset in range(points_per_metric)],
                },
            }
            for start in range(first, first + 1500, points_per_metric)
        ]
        return METRICS.request(
            resource_metrics=[{"scope_metrics": [{"metrics": metrics}]}]
        ).SerializeToString()

    collector = start_collector(*export)
    requests = map(request, range(0, 45_000, 1500))
    send_during_outage(backend, collector, requests, behaviours.item_limit(200), "metrics")
    metrics = backend.items("metrics")
    assert sorted(point.as_int for each in metrics for point in each.sum.data_points) == list(range(45_000))
    assert {(each.name, each.sum.is_monotonic) for each in metrics} == {("load", True)}
    assert len(backend.attempts) < 500


def test_100_bad_spans_in_a_backlog_take_no_good_one_with_them(backend, export, start_collector):
    bad = set(Random(1).sample(range(5000), 100))
    names = [f"poison {number}" if number in bad else number for number in range(5000)]
    collector = start_collector(*export)
    send_during_outage(backend, collector, batches(names, 50), behaviours.refusing_poison())
    assert numbers(backend) == sorted(set(range(5000)) - bad)
    assert collector.metric("genai_collector_set_aside_items") == 100
    assert collector.metric("genai_collector_exporter_down") == 0
    assert len(backend.attempts) < 5000


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_backend_that_refuses_everything_is_down(backend, export, start_collector, status):
    backend.answer_with(status, body=b"a quoted prompt")
    collector = start_collector(*export)
    for request in batches(range(3000), 100):
        collector.send(request)
    eventually(lambda: len(backend.attempts) > 18)
    time.sleep(3)
    assert collector.metric("genai_collector_set_aside_items") == 0
    assert collector.metric("genai_collector_exporter_down", data_type="traces") == 1
    assert len(backend.attempts) < 100
    grpc_code = "RESOURCE_EXHAUSTED" if status == 413 else "INVALID_ARGUMENT"
    assert (f"gRPC {grpc_code}" if "grpc" in export else f"HTTP {status}") in collector.log
    assert "quoted prompt" not in collector.log
    backend.answer_with(200)
    eventually(lambda: not collector.queue_files())
    assert numbers(backend) == list(range(3000))
    assert collector.metric("genai_collector_exporter_down") == 0


def test_a_sign_in_page_is_no_delivery(backend, start_collector):
    backend.respond = behaviours.sign_in_proxy
    collector = start_collector("--export", backend.http_url)
    collector.send(numbered(range(5)))
    eventually(lambda: "HTTP 200 with a web page" in collector.log)
    assert collector.metric("otelcol_exporter_sent_spans_total") == 0
    backend.answer_with(200)
    backend.wait_for(5)
    assert numbers(backend) == list(range(5))


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/html", b"OK"),
        ("text/html", b""),
        ("text/plain", b"Accepted, thank you"),
        ("application/json", b'{"id":"<a"}'),
    ],
)
def test_a_success_that_is_no_otlp_response_still_counts(backend, start_collector, content_type, body):
    backend.answer_with(200, headers={"Content-Type": content_type}, body=body)
    collector = start_collector("--export", backend.http_url)
    collector.send(numbered([1]))
    collector.wait_for_metric("otelcol_exporter_sent_spans_total", 1)
    assert len(backend.attempts) == 1


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_a_connection_that_died_silently_is_replaced(backend, start_collector, protocol):
    with Nat(getattr(backend, f"{protocol}_port")) as nat:
        exporter = {"endpoint": f"http://127.0.0.1:{nat.port}", "timeout": "2s"}
        collector = start_collector(config=pipeline({f"otlp_{protocol}": exporter}))
        collector.send(numbered([0]))
        collector.wait_for_metric("otelcol_exporter_sent_spans_total", 1)
        nat.forget_connections()
        collector.send(numbered([1, 2]))
        backend.wait_for(3)
    assert numbers(backend) == [0, 1, 2]


def test_workers_drain_after_an_outage_with_no_further_traffic(backend, export, start_collector):
    collector = start_collector(*export, "--workers", 2)
    for first in range(0, 120, 40):
        backend.answer_with(503)
        for number in range(first, first + 40):
            collector.send(numbered([number]))
            time.sleep(0.05)
        backend.answer_with(200)
        backend.wait_for(first + 40)
        collector.wait_for_metric("genai_collector_exporter_down", 0)
    assert numbers(backend) == list(range(120))


@pytest.mark.parametrize("status", [400, 500, 503])
def test_a_flaky_backend_gets_everything(backend, start_collector, status):
    random = Random(1)
    backend.respond = lambda request: Answer(random.choice([200, 200, 200, status]))
    collector = start_collector("--export", backend.http_url)
    for number in range(300):
        collector.send(numbered([number]))
    eventually(lambda: not collector.queue_files(), 90)
    assert numbers(backend) == list(range(300))


def test_a_timeout_that_was_meant_as_seconds(backend, export, start_collector):
    backend.respond = lambda request: time.sleep(0.1) or Answer()
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": export[1].replace("http", "HTTP"),
        "OTEL_EXPORTER_OTLP_PROTOCOL": "GRPC" if "grpc" in export else "HTTP/Protobuf",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "None",
        "OTEL_EXPORTER_OTLP_TIMEOUT": "30",
    }
    collector = start_collector(env=variables)
    collector.send(numbered(range(5)))
    collector.wait_for_metric("otelcol_exporter_sent_spans_total", 5)
    assert len(backend.attempts) == 1


def test_a_timeout_that_nothing_can_meet_still_delivers(backend, start_collector):
    backend.respond = lambda request: time.sleep(0.1) or Answer()
    collector = start_collector(
        config=pipeline({"otlp_http": {"endpoint": backend.http_url, "timeout": "30ms"}})
    )
    collector.send(numbered(range(50)))
    eventually(lambda: backend.accepted and not collector.queue_files())
    assert set(numbers(backend)) == set(range(50))
    assert max(Counter(backend.names()).values()) < 10
