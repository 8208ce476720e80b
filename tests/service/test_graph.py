"""Pipelines, connectors, and what the runtime owes processors."""

import json
import os
import signal
import sys

import psutil
import pytest
import yaml

from genai_collector.otlp.codec.wire import delimited
from genai_collector.otlp.signals import METRICS
from tests.support.arbitrary import nested
from tests.support.collector import cli, pipeline
from tests.support.net import eventually, free_port
from tests.support.otlp import AFTER, BEFORE, MESSAGES, attributes_of, fetch, numbered, post, span, traces

WITH_TEST_COMPONENTS = [sys.executable, "-m", "tests.components"]
INCOMING, OUTGOING = (f"otelcol_processor_{way}_items_total" for way in ("incoming", "outgoing"))


def to(backend):
    return {"otlp_http": {"endpoint": backend.http_url}}


def graph(exporters, connectors, **pipelines):
    """Each pipeline is given as its receivers, processors and exporters, in words."""
    return {
        "receivers": {"otlp": None},
        "processors": {"normalize": None, "redact": None},
        "connectors": dict.fromkeys(connectors),
        "exporters": exporters,
        "service": {
            "pipelines": {
                name.replace("_", "/"): dict(
                    zip(("receivers", "processors", "exporters"), map(str.split, stages), strict=True)
                )
                for name, stages in pipelines.items()
            }
        },
    }


def test_a_connector_shares_work_and_each_branch_has_its_own_copy(start_backend, start_collector):
    inside, outside = start_backend(), start_backend()
    exporters = {
        "otlp_http/in": {"endpoint": inside.http_url},
        "otlp_http/out": {"endpoint": outside.http_url},
    }
    config = graph(
        exporters,
        ["forward"],
        traces=("otlp", "normalize", "forward"),
        traces_out=("forward", "redact", "otlp_http/out"),
        traces_in=("forward", "", "otlp_http/in"),
    )
    collector = start_collector(config=config)
    collector.send(traces(span(attributes={MESSAGES: BEFORE, "to": "ann@shop.example"})))
    for backend, address in ((inside, "ann@shop.example"), (outside, "[REDACTED:email]")):
        (arrived,) = map(attributes_of, backend.wait_for(1))
        assert (json.loads(arrived[MESSAGES]), arrived["to"]) == (AFTER, address)
    assert collector.metric(INCOMING, processor="normalize") == 1


@pytest.mark.parametrize(
    ("pipelines", "problem"),
    [
        ({"traces": ("otlp forward", "", "forward debug")}, "cycle: traces -> traces"),
        (
            {"traces": ("otlp forward/b", "", "forward"), "traces_b": ("forward", "", "forward/b debug")},
            "cycle",
        ),
        ({"traces": ("otlp", "", "forward")}, "no traces pipeline has it as its receiver"),
        ({"traces": ("forward", "", "debug")}, "no traces pipeline has it as its exporter"),
        ({"traces": ("otlp", "", "forward"), "logs": ("forward", "", "debug")}, "no traces pipeline"),
        ({"traces": ("otlp", "forward", "debug")}, "'forward' is not defined under processors"),
    ],
)
def test_a_graph_that_cannot_work_is_refused(pipelines, problem, tmp_path):
    (tmp_path / "c.yaml").write_text(
        yaml.safe_dump(graph({"debug": None}, ["forward", "forward/b"], **pipelines))
    )
    result = cli("validate", "--config", tmp_path / "c.yaml")
    assert (result.returncode, problem in result.stderr) == (1, True), result.stderr


def test_a_stage_waits_between_transforms_and_is_started_and_shut_down(backend, start_collector):
    config = pipeline(to(backend), processors={"tag": None, "slow": None, "normalize": None})
    collector = start_collector(config=config, command=WITH_TEST_COMPONENTS)
    collector.send(traces(span(attributes={MESSAGES: BEFORE}), span("unwanted")))
    (arrived,) = backend.wait_for(1)
    assert json.loads(attributes_of(arrived)[MESSAGES]) == AFTER
    counts = [
        collector.metric(way, processor=name) for name in config["processors"] for way in (INCOMING, OUTGOING)
    ]
    assert counts == [2, 1, 1, 1, 1, 1]
    collector.stop()
    assert collector.output.splitlines() == ["started", "shut down"]


def test_each_processor_counts_its_own_items(backend, start_collector):
    config = pipeline(to(backend), processors={"normalize": None, "tag": None, "redact": None})
    collector = start_collector(config=config, command=WITH_TEST_COMPONENTS)
    collector.send(traces(span(), span("unwanted"), span("unwanted")))
    counts = [
        collector.metric(way, processor=name) for name in config["processors"] for way in (INCOMING, OUTGOING)
    ]
    assert counts == [3, 3, 3, 1, 1, 1]


def test_metrics_pass_through_processors_and_a_resource_can_be_edited(backend, start_collector):
    config = pipeline(to(backend), processors={"normalize": None, "tag": None}, signals=["metrics"])
    collector = start_collector(config=config, command=WITH_TEST_COMPONENTS)
    metrics = [{"name": name, "gauge": {"data_points": [{"as_int": 1}] * 3}} for name in ("unwanted", "kept")]
    collector.send(
        METRICS.request(resource_metrics=[{"scope_metrics": [{"metrics": metrics}]}]).SerializeToString(),
        "metrics",
    )
    assert [metric.name for metric in backend.wait_for(1, "metrics")] == ["kept"]
    (group,) = METRICS.request.FromString(backend.accepted[0].data).resource_metrics
    assert attributes_of(group.resource) == {"tag": "tag"}
    assert [collector.metric(way, processor="tag") for way in (INCOMING, OUTGOING)] == [6, 3]


def test_an_exception_costs_one_record_one_processor(backend, start_collector):
    config = pipeline(to(backend), processors={"redact": None, "faulty": None, "normalize": None})
    collector = start_collector(config=config, command=WITH_TEST_COMPONENTS)
    names = ["a", "poison", *"bcdefg", "poison"]
    collector.send(traces(*(span(name, {MESSAGES: BEFORE, "to": "ann@shop.example"}) for name in names)))
    arrived = backend.wait_for(len(names))
    assert [each.name for each in arrived] == names
    for each, attributes in zip(arrived, map(attributes_of, arrived), strict=True):
        assert (json.loads(attributes[MESSAGES]), attributes["to"]) == (AFTER, "[REDACTED:email]")
        assert ("seen" in attributes) == (each.name != "poison")
    assert (
        collector.metric("genai_collector_processor_failed_items_total", processor="faulty", action="passed")
        == 2
    )
    assert collector.metric(OUTGOING, processor="redact") == len(names)
    assert "ValueError" in collector.log
    assert "private prompt" not in collector.log


def test_an_event_name_of_any_depth_passes(backend, start_collector):
    collector = start_collector("--export", backend.http_url, "--redact", "--usage")
    attribute = delimited(b"\x0a", b"event.name") + delimited(b"\x12", nested(3000, b"\x0a\x07gen_ai."))
    record = delimited(b"\x32", attribute)
    assert (
        post(
            collector.http_url, delimited(b"\x0a", delimited(b"\x12", delimited(b"\x12", record))), "logs"
        ).status
        == 200
    )
    eventually(lambda: backend.accepted)


def test_a_supervisor_serves_metrics_that_only_its_workers_declare(start_collector):
    pytest.importorskip("confluent_kafka")
    config = pipeline({"debug": None}, workers=2)
    config["receivers"]["kafka"] = {"brokers": [f"127.0.0.1:{free_port()}"]}
    config["service"]["pipelines"]["traces"]["receivers"].append("kafka")
    collector = start_collector(config=config)
    assert b"genai_collector_kafka_undecodable_records_total{" in fetch(f"{collector.admin_url}/metrics").body
    os.kill(psutil.Process(collector.process.pid).children()[0].pid, signal.SIGKILL)
    collector.wait_for_metric("genai_collector_worker_restarts_total", 1)
    eventually(lambda: len(psutil.Process(collector.process.pid).children()) == 2)
    collector.send(numbered([1]))
