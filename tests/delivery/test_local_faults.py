"""The disk and the clock misbehave, and one destination of several has no room."""

import shutil
import sys
import time

import pytest

from tests.support.backend import Answer
from tests.support.collector import cli, pipeline
from tests.support.disk import read_only, small_disk
from tests.support.net import eventually
from tests.support.otlp import call, numbered, post


def numbers(backend):
    return sorted(map(int, backend.names()))


@pytest.mark.parametrize("removed", ["queue", "."])
def test_after_the_folder_is_deleted_later_spans_arrive(backend, export, start_collector, removed):
    backend.answer_with(503)
    collector = start_collector(*export)
    for number in range(10):
        collector.send(numbered([number]))
    shutil.rmtree(collector.data_dir / removed, ignore_errors=True)
    for number in range(10, 210):
        collector.send(numbered([number]))
    backend.answer_with(200)
    eventually(lambda: set(numbers(backend)) >= set(range(10, 210)))
    collector.wait_for_metric("genai_collector_exporter_down", 0)


def test_in_a_read_only_folder_files_are_delivered_once_and_deleted_later(backend, export, start_collector):
    backend.answer_with(503)
    collector = start_collector(*export)
    for first in range(0, 100, 10):
        collector.send(numbered(range(first, first + 10)))
    with read_only(collector.queue_files()[0].parent) as is_read_only:
        if not is_read_only:
            pytest.skip("root cannot mount here")
        backend.respond = lambda request: time.sleep(0.1) or Answer()
        backend.wait_for(100)
        # Too slow to be waited for, but there is nowhere to store.
        eventually(lambda: post(collector.http_url, numbered([100])).status == 200)
        time.sleep(6)
        assert numbers(backend) == list(range(101))
    eventually(lambda: not collector.queue_files())
    assert numbers(backend) == list(range(101))


def test_the_clock_steps_back(backend, start_collector, tmp_path):
    backend.answer_with(503)
    command = [sys.executable, "-m", "tests.support.stepped_clock"]
    variables = {"CLOCK_STEP_FILE": str(tmp_path / "step")}
    collector = start_collector("--export", backend.http_url, command=command, env=variables)
    for number in range(20):
        collector.send(numbered([number]))
        if number == 10:
            (tmp_path / "step").touch()
    backend.answer_with(200)
    eventually(lambda: not collector.queue_files())
    assert numbers(backend) == list(range(20))


def test_queue_commands_take_files_from_the_future(tmp_path):
    folder = tmp_path / "queue/otlp_http/traces"
    folder.mkdir(parents=True)
    (folder / f"{time.time_ns() + 10**13}-ab-5.rejected.v1").touch()
    assert cli("queue", "drop", "--yes", "--data-dir", tmp_path).stdout.startswith("5 items")


@pytest.fixture
def down(start_backend):
    down = start_backend()
    down.stop()
    return down


def two_destinations(healthy, down, workers=1, **queue):
    small = {"endpoint": down.http_url, "sending_queue": {"sizer": "bytes", "queue_size": 200_000, **queue}}
    return pipeline({"otlp_grpc": {"endpoint": healthy.grpc_url}, "otlp_http/down": small}, workers=workers)


@pytest.mark.parametrize("workers", [1, 2])
def test_one_full_queue_asks_for_a_retry_and_the_others_get_it_once(backend, down, start_collector, workers):
    collector = start_collector(config=two_destinations(backend, down, workers))
    requests = [numbered([number], 30_000) for number in range(15)]
    refused = [request for request in requests if post(collector.http_url, request).status == 503]
    assert len(refused) >= 8
    refused = [request for request in refused if call(collector.grpc_url, request).code().name != "OK"]
    backend.wait_for(15)
    down.start()
    for request in refused:
        eventually(lambda request=request: post(collector.http_url, request).status == 200)
    collector.wait_until_drained()
    assert numbers(backend) == numbers(down) == list(range(15))


def test_a_best_effort_exporter_drops_and_counts(backend, down, start_collector):
    collector = start_collector(config=two_destinations(backend, down, when_full="drop"))
    for number in range(15):
        collector.send(numbered([number], 30_000))
    down.start()
    collector.wait_until_drained()
    dropped = collector.metric("genai_collector_exporter_dropped_items_total", reason="queue_full")
    assert (numbers(backend), len(numbers(down)), dropped) == (list(range(15)), 6, 9)


def test_the_file_exporter_stops_before_the_disk_is_full_and_goes_on_later(start_collector, tmp_path):
    with small_disk(tmp_path / "disk", 8) as mounted:
        if not mounted:
            pytest.skip("mounting a small disk takes root")
        path = tmp_path / "disk/out.jsonl"
        collector = start_collector(config=pipeline({"file": {"path": str(path)}}))
        assert "rotation.max_backups" in collector.log
        for number in range(100):
            collector.send(numbered([number], 100_000))
        eventually(lambda: "the disk is nearly full" in collector.log)
        assert collector.metric("genai_collector_exporter_down") == 1
        assert shutil.disk_usage(path).free > 800_000
        written = path.read_text().count('"spanId"')
        path.unlink()
        eventually(lambda: not collector.queue_files())
        assert written + path.read_text().count('"spanId"') == 100
