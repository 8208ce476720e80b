"""The sampler in a running service: when it decides, and that it loses nothing meanwhile."""

import asyncio
import json
import signal
import time

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from genai_collector.component.host import Host
from genai_collector.config.convert import convert
from genai_collector.otlp.batch import Batch
from genai_collector.otlp.signals import TRACES
from genai_collector.otlp.splitting import counted
from genai_collector.processors.tail_sampling import TailSamplingSettings
from genai_collector.processors.tail_sampling.processor import TailSampling
from tests.holding.harness import ERRORS, FAILED, child, config_for, model_call, new_id, root
from tests.support.collector import cli
from tests.support.net import eventually
from tests.support.otlp import BEFORE, MESSAGES, attributes_of, items_of, logs, post, traces

HELD = "genai_collector_held_items"
DECISIONS = "otelcol_processor_tail_sampling_global_count_traces_sampled_total"
BY_POLICY = "otelcol_processor_tail_sampling_count_traces_sampled_total"
SMALL_TRACES = {"name": "small", "type": "span_count", "span_count": {"min_spans": 1, "max_spans": 5}}


def sampling(backend, *policies, workers=1, **settings):
    return config_for(backend, {"tail_sampling": {"policies": list(policies), **settings}}, workers=workers)


def others(count):
    """With many traces, a request is held whole."""
    return [child(new_id(), "other") for _ in range(count)]


either_way = pytest.mark.parametrize("company", [0, 20])


def record(trace_id, text):
    return LogRecord(trace_id=trace_id, body={"string_value": text})


def test_a_trace_is_kept_or_dropped_whole_with_its_log_records_and_late_spans(start_collector, backend):
    collector = start_collector("--export", backend.http_url, "--sample", 0)
    good, bad = new_id(), new_id()
    collector.send(traces(child(good, "good 1"), child(bad, "bad 1")))
    collector.send(logs(record(good, "good"), record(bad, "bad"), record(b"", "no trace")), "logs")
    assert (collector.metric(HELD, otel_signal="traces"), collector.metric(HELD, otel_signal="logs")) == (
        2,
        2,
    )
    status = json.loads(cli("queue", "status", "--json", "--data-dir", collector.data_dir).stdout)
    assert {(each["state"], each["items"]) for each in status} == {("held", 2)}
    assert "good 1" in cli("queue", "export", "--data-dir", collector.data_dir).stdout

    collector.send(traces(child(bad, "bad 2", status=FAILED), root(good)))
    collector.wait_for_metric(HELD, 0)
    collector.send(traces(child(good, "good 3", status=FAILED), child(bad, "bad 3")))
    collector.send(logs(record(good, "late good"), record(bad, "late bad")), "logs")
    backend.wait_for(3), backend.wait_for(3, "logs")
    assert sorted(backend.names()) == ["bad 1", "bad 2", "bad 3"]
    assert sorted(each.body.string_value for each in backend.items("logs")) == ["bad", "late bad", "no trace"]
    assert [collector.metric(DECISIONS, sampled=each) for each in ("true", "false")] == [1, 1]
    assert [collector.metric(BY_POLICY, policy=each, sampled="true") for each in ("errors", "sample")] == [
        1,
        0,
    ]
    assert collector.metric("genai_collector_sampled_out_items_total") == 5


def test_the_root_of_a_called_service_does_not_end_an_agents_trace(start_collector, backend):
    collector = start_collector(config=sampling(backend, ERRORS))
    agent, alone = new_id(), new_id()
    collector.send(traces(child(agent, "step"), service="agent"))
    collector.send(traces(*(child(each, "served", flags=0x300) for each in (agent, alone)), service="tool"))
    collector.wait_for_metric(DECISIONS, 1)
    collector.send(traces(root(agent, status=FAILED), service="agent"))
    assert sorted(each.name for each in backend.wait_for(3)) == ["root", "served", "step"]


def test_decision_wait_decides_a_trace_with_no_root_and_outlasts_one_with_a_root(start_collector, backend):
    brief = start_collector(config=sampling(backend, SMALL_TRACES, decision_wait="200ms"))
    patient = start_collector(config=sampling(backend, SMALL_TRACES, decision_wait="10m"))
    patient.send(traces(root(new_id())))
    brief.send(traces(child(new_id(), "no root")))
    backend.wait_for(1)
    time.sleep(3)
    assert backend.names() == ["no root"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@either_way
def test_held_spans_and_decisions_outlive_the_process(start_collector, backend, how, company):
    collector = start_collector(config=sampling(backend, ERRORS))
    undecided, kept = new_id(), new_id()
    collector.send(traces(child(undecided, "held"), child(kept, "failed", status=FAILED), *others(company)))
    collector.stop(how)
    collector.start()
    collector.send(traces(child(undecided, "failed later", status=FAILED), child(kept, "late")))
    eventually(lambda: set(backend.names()) == {"held", "failed", "failed later", "late"})


def test_a_trace_that_has_ended_and_would_be_kept_leaves_at_shutdown(start_collector, backend):
    collector = start_collector(config=sampling(backend, SMALL_TRACES, decision_wait="50s"))
    collector.send(traces(root(new_id(), "ended"), child(new_id(), "open")))
    assert collector.stop() == 0
    assert backend.names() == ["ended"]


@either_way
def test_a_reload_judges_held_spans_by_the_new_policies(start_collector, backend, company):
    collector = start_collector(config=sampling(backend, ERRORS))
    trace_id = new_id()
    collector.send(traces(child(trace_id, "early", {"tier": "gold"}), *others(company)))
    gold = {
        "name": "gold",
        "type": "string_attribute",
        "string_attribute": {"key": "tier", "values": ["gold"]},
    }
    collector.reload(sampling(backend, gold))
    collector.send(traces(root(trace_id)))
    assert sorted(each.name for each in backend.wait_for(2)) == ["early", "root"]


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_what_a_removed_sampler_held_goes_on_through_the_processors_that_it_has_not_passed(
    start_collector, backend, how
):
    collector = start_collector(config=sampling(backend, ERRORS))
    collector.send(traces(child(new_id(), "held", {"to": "ann@shop.example"}), *others(20)))
    config = config_for(backend, {"redact": {}})
    config["service"]["pipelines"] = {"traces/renamed": config["service"]["pipelines"]["traces"]}
    if how == "reload":
        collector.reload(config)
    else:
        collector.kill()
        start_collector(config=config, data_dir=collector.data_dir)
    (held,) = [each for each in backend.wait_for(21) if each.name == "held"]
    assert "ann@" not in attributes_of(held)["to"]


def test_a_full_spool_asks_senders_to_retry_and_still_takes_what_frees_it(start_collector, backend):
    collector = start_collector(config=sampling(backend, ERRORS, max_held_bytes=100_000))
    ids = [new_id() for _ in range(12)]
    statuses = [post(collector.http_url, traces(child(each, "held", padding=10_000))).status for each in ids]
    assert statuses == [200] * 8 + [503] * 4
    collector.send(traces(*(root(each) for each in ids[:8])))
    collector.wait_for_metric(HELD, 0)
    collector.send(traces(child(ids[-1], "held", padding=10_000)))


@pytest.mark.parametrize("count", [1, 20])
def test_a_repeated_request_is_held_once(start_collector, backend, count):
    collector = start_collector(config=sampling(backend, ERRORS))
    request = traces(*others(count))
    collector.send(request), collector.send(request)
    assert collector.metric(HELD) == count


def test_released_spans_wait_while_the_exporters_queue_is_full(start_collector, backend):
    config = sampling(backend, SMALL_TRACES, decision_wait="100ms")
    config["exporters"]["otlp_http"]["sending_queue"] = {"sizer": "bytes", "queue_size": 10_000}
    backend.answer_with(503)
    collector = start_collector(config=config)
    for number in range(5):
        collector.send(traces(root(new_id(), str(number), padding=20_000)))
    eventually(lambda: collector.metric("otelcol_exporter_enqueue_failed_spans_total"))
    backend.answer_with(200)
    eventually(lambda: set(backend.names()) == set("01234"))


def test_workers_decide_a_trace_once(start_collector, backend):
    collector = start_collector(config=sampling(backend, ERRORS, workers=2))
    ids = [new_id() for _ in range(10)]
    for step in range(6):  # Each request has a new connection, which either worker may take.
        for number, trace_id in enumerate(ids):
            last = root(trace_id, f"{number}", status={"code": number % 2 * 2})
            collector.send(traces(last if step == 5 else child(trace_id, f"{number}")))
    collector.wait_for_metric(HELD, 0)
    assert sorted(backend.names()) == sorted("13579" * 6)
    assert collector.metric(DECISIONS) == 10


def test_usage_counts_what_is_dropped_and_nothing_unredacted_is_held(start_collector, backend):
    collector = start_collector("--export", backend.http_url, "--sample", 0, "--usage", "--redact")
    attributes = {"gen_ai.usage.input_tokens": 70, MESSAGES: BEFORE, "to": "ann@shop.example"}
    collector.send(traces(model_call(attributes=attributes)))
    assert collector.metric("genai_collector_input_tokens_total") == 70
    on_disk = b"".join(path.read_bytes() for path in collector.data_dir.glob("held/*/*"))
    assert b"a private thought" in on_disk
    assert b"ann@" not in on_disk
    assert {path.stat().st_mode & 0o777 for path in collector.data_dir.glob("held/*/*")} == {0o600}


def test_a_trace_with_no_root_is_decided_after_ten_idle_minutes(tmp_path):
    now, out = [1e9], []

    class Output:
        async def consume(self, batches):
            out.extend(each.name for batch in batches for each in items_of("traces", batch.payload.data))

    async def run():
        host = Host(
            "tail_sampling",
            tmp_path,
            {},
            lambda: now[0],
            Output(),
            spool=tmp_path / "spool",
            resume=lambda _: Output(),
        )
        sampler = TailSampling(convert(TailSamplingSettings, {"policies": [SMALL_TRACES]}, "", []), host)
        trace_id, seen = new_id(), []
        async with asyncio.TaskGroup() as tasks:
            await sampler.start(tasks)
            for name, idle in (("first", 590), ("second", 590)):
                await sampler.consume(
                    [Batch(TRACES, counted(TRACES, traces(child(trace_id, name), *others(10))))]
                )
                now[0] += idle
                await asyncio.sleep(0.6)
                seen += out
            now[0] += 20
            while "second" not in out:
                await asyncio.sleep(0.05)
            await sampler.shutdown()
        return seen

    assert set(asyncio.run(run())) == {"other"}
    assert sorted(out) == ["first", *["other"] * 20, "second"]
