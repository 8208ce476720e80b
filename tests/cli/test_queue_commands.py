import json

import pytest

from tests.support.backend import Answer
from tests.support.behaviours import refusing_poison
from tests.support.collector import cli
from tests.support.net import eventually
from tests.support.otlp import numbered


@pytest.fixture(params=["running", "stopped"])
def collector(request, backend, start_collector):
    """Holds one span that is set aside, and two that are queued."""
    backend.respond = refusing_poison()
    collector = start_collector("--export", backend.http_url)
    collector.send(numbered(["poison", "good"]))
    collector.wait_for_metric("genai_collector_set_aside_items", 1)
    backend.respond = lambda request: Answer(401)
    collector.send(numbered([1, 2]))
    if request.param == "stopped":
        collector.kill()
    return collector


def queue(collector, *arguments):
    result = cli("queue", *arguments, "--data-dir", collector.data_dir)
    assert result.returncode == 0, result.stderr
    return result.stdout


def states(collector):
    return {row["state"]: row["items"] for row in json.loads(queue(collector, "status", "--json"))}


def exported(collector, *arguments):
    requests = map(json.loads, queue(collector, "export", *arguments).splitlines())
    return [
        span["name"] for request in requests for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]
    ]


def test_status_export_and_drop(collector):
    assert states(collector) == {"rejected": 1, "queued": 2}
    assert "the destination called it bad data" in queue(collector, "status")
    assert (exported(collector), exported(collector, "--set-aside")) == (["poison", "1", "2"], ["poison"])
    assert "--yes" in cli("queue", "drop", "--data-dir", collector.data_dir).stderr
    assert queue(collector, "drop", "--yes").startswith("1 items")
    assert states(collector) == {"queued": 2}
    eventually(
        lambda: cli("queue", "drop", "--queued", "--yes", "--data-dir", collector.data_dir).returncode == 0
    )
    assert "Nothing is stored" in queue(collector, "status")


def test_retry(backend, collector):
    backend.answer_with(200)
    assert queue(collector, "retry").startswith("1 items")
    if collector.process.poll() is not None:
        collector.start()
    assert sorted(span.name for span in backend.wait_for(4)) == ["1", "2", "good", "poison"]


def test_handing_data_to_another_exporter(backend, start_collector):
    backend.stop()
    old = start_collector("--export", backend.http_url)
    old.send(numbered([1]))
    old.kill()
    assert (
        "did you mean 'otlp_http'"
        in cli("queue", "retry", "--exporter", "otlphttp", "--data-dir", old.data_dir).stderr
    )
    queue(old, "retry", "--exporter", "otlp_http", "--to", "otlp_grpc")
    backend.start()
    start_collector("--export", backend.grpc_url, "--protocol", "grpc", data_dir=old.data_dir)
    assert backend.wait_for(1)[0].name == "1"
