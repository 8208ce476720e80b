"""The eight ways in which the Go Collector loses data."""

import signal

import pytest

from tests.support.arbitrary import request_with
from tests.support.backend import Answer
from tests.support.collector import pipeline
from tests.support.disk import fill, small_disk
from tests.support.net import eventually
from tests.support.otlp import call, items_of, numbered, post


def names(numbers):
    return {str(number) for number in numbers}


def with_batch(backend, **exporter):
    exporters = {"otlp_http": {"endpoint": backend.http_url, **exporter}}
    return pipeline(exporters, processors={"batch": None}, shutdown={"grace_period": 0, "drain_timeout": 1})


def send_until_refused(collector, padding):
    for number in range(2000):
        reply = post(collector.http_url, numbered([number], padding))
        if reply.status != 200:
            return number, reply
    pytest.fail("nothing was refused")


def test_1_a_crash_right_after_the_acknowledgement(backend, start_collector):
    backend.stop()
    collector = start_collector(config=with_batch(backend))
    collector.send(numbered(range(5)))
    collector.kill()
    backend.start()
    collector.start()
    assert {span.name for span in backend.wait_for(5)} == names(range(5))
    assert "resuming 5 spans" in collector.log


def test_2_a_full_queue_reaches_the_sender_and_recovers(backend, start_collector):
    backend.stop()
    collector = start_collector(
        config=with_batch(backend, sending_queue={"sizer": "bytes", "queue_size": "1MiB"})
    )
    accepted, reply = send_until_refused(collector, 100_000)
    assert (accepted, reply.status, reply.headers["Retry-After"]) == (10, 503, "1")
    refused = call(collector.grpc_url, numbered([99], 100_000))
    assert refused.code().name == "UNAVAILABLE"
    assert {"grpc-status-details-bin", "google.rpc.retryinfo-bin"} <= dict(refused.trailing_metadata()).keys()
    assert collector.metric("otelcol_receiver_refused_spans_total") == 2
    backend.start()
    eventually(lambda: not collector.queue_files())
    collector.send(numbered([10], 100_000))
    assert {span.name for span in backend.wait_for(11)} == names(range(11))


@pytest.mark.parametrize("status", [401, 404, 500, 503])
def test_3_no_answer_and_no_deadline_deletes_data(backend, export, start_collector, status):
    backend.answer_with(status)
    collector = start_collector(*export)
    collector.send(numbered(range(3)))
    eventually(lambda: len(backend.attempts) >= 2)
    assert collector.metric("genai_collector_queue_items") == 3
    assert collector.metric("genai_collector_exporter_down", data_type="traces") == 1
    backend.answer_with(200)
    eventually(lambda: not collector.queue_files())
    assert sorted(backend.names()) == ["0", "1", "2"]


def test_4_shutdown_during_an_outage(backend, start_collector):
    backend.answer_with(503)
    collector = start_collector(config=with_batch(backend))
    collector.send(numbered(range(4)))
    assert collector.stop(signal.SIGTERM) == 0
    backend.answer_with(200)
    collector.start()
    assert {span.name for span in backend.wait_for(4)} == names(range(4))


def test_5_and_7_damage_is_set_aside_and_reported_and_the_rest_is_delivered(backend, start_collector):
    backend.stop()
    collector = start_collector("--export", backend.http_url)
    for number in range(20):
        collector.send(numbered([number], 1000))
    collector.kill()
    largest = max(collector.queue_files(), key=lambda path: path.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[500:510] = bytes(10)
    largest.write_bytes(content)
    (largest.parent / "1-ab-5.queued.v2").write_bytes(b"from a later release")
    backend.start()
    collector.start()
    eventually(lambda: collector.metric("genai_collector_queue_items") == 0)
    assert len(backend.names()) == 19
    assert "are damaged, and were set aside" in collector.log
    assert "a format that this release does not know" in collector.log
    later, damaged = collector.queue_files()
    assert later.read_bytes() == b"from a later release"
    assert content.startswith(damaged.read_bytes())


def test_6_a_full_disk_refuses_drains_and_recovers(backend, start_collector, tmp_path):
    with small_disk(tmp_path / "disk", 4) as mounted:
        if not mounted:
            pytest.skip("mounting a small disk takes root")
        backend.stop()
        collector = start_collector("--export", backend.http_url, data_dir=tmp_path / "disk/data")
        accepted, reply = send_until_refused(collector, 200_000)
        assert (accepted > 10, reply.status) == (True, 503)
        fill(tmp_path / "disk")
        collector.kill()
        backend.start()
        collector.start()
        eventually(lambda: not collector.queue_files())
        assert set(backend.names()) == names(range(accepted))
        fill(tmp_path / "disk")
        collector.send(numbered(["healthy, with no disk"]))
        backend.answer_with(503)
        assert post(collector.http_url, numbered(["neither"])).status == 503
        backend.answer_with(200)
        eventually(lambda: post(collector.http_url, numbered(["back"])).status == 200)
        assert backend.names()[-2:] == ["healthy, with no disk", "back"]


def test_8_an_invalid_string_does_not_reach_a_strict_backend(backend, export, start_collector):
    backend.respond = lambda request: Answer(200 if items_of("traces", request.data) else 400)
    collector = start_collector(*export)
    collector.send(numbered([1]) + request_with(name=b"bad \xff") + numbered([2]))
    assert [span.name for span in backend.wait_for(3)] == ["1", "bad \ufffd", "2"]
    assert collector.metric("genai_collector_receiver_repaired_requests_total", fault="invalid_text") == 1
