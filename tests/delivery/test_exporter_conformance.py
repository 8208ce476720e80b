"""What every exporter owes. One that is added to the registry fails here until it has a destination below."""

import asyncio
from random import Random
from types import SimpleNamespace

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from genai_collector.component.host import Host
from genai_collector.component.registry import REGISTRY, factory_of
from genai_collector.config.convert import convert
from genai_collector.exporters.base import Verdict
from genai_collector.otlp import splitting
from genai_collector.otlp.codec import json_decode
from genai_collector.otlp.signals import SIGNALS, TRACES
from tests.support.arbitrary import fill
from tests.support.net import free_port
from tests.support.otlp import numbered

SECRET = "sesame-4711"


@pytest.fixture(params=sorted(set(REGISTRY["exporters"].values()) - {"nop"}))  # That one delivers nothing.
def case(request, backend, tmp_path, capfd):
    """`settings` work, `received` returns what arrived, and `unreachable` name a server that is not there."""
    nowhere, path = f"127.0.0.1:{free_port()}", tmp_path / "out.jsonl"

    def over_otlp(url):
        settings = {"endpoint": url, "headers": {"x-key": SECRET}}
        return (
            settings,
            lambda signal: backend.accepted[-1].data,
            settings | {"endpoint": f"http://{nowhere}"},
        )

    def last_line(read):
        return lambda signal: json_decode.decode(signal, read().splitlines()[-1].encode())

    def kafka():
        # librdkafka's own stand-in for a cluster, which speaks the real protocol.
        cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        request.addfinalizer(lambda: cluster.flush(0))
        (address,) = (f"{each.host}:{each.port}" for each in cluster.list_topics(timeout=30).brokers.values())

        def received(signal):
            consumer = Consumer({"bootstrap.servers": address, "group.id": "g", "log_level": 0})
            consumer.assign([TopicPartition(signal.name, number, 0) for number in range(4)])
            record = consumer.poll(30)
            consumer.close()
            return record.value()

        topics = {name: {"topic": name} for name in SIGNALS}
        return {"brokers": [address], **topics}, received, {"brokers": [nowhere], "timeout": 1}

    settings, received, unreachable = {
        "otlp_http": lambda: over_otlp(backend.http_url),
        "otlp_grpc": lambda: over_otlp(backend.grpc_url),
        "file": lambda: ({"path": str(path)}, last_line(path.read_text), None),
        "debug": lambda: ({"verbosity": "detailed"}, last_line(lambda: capfd.readouterr().out), None),
        "kafka": kafka,
    }[request.param]()
    factory = factory_of("exporters", request.param)

    def build(settings=settings):
        return factory.load()(convert(factory.settings, settings, "exporter", []), Host("exporter", tmp_path))

    return SimpleNamespace(build=build, received=received, unreachable=unreachable)


async def send(build, signal, payload):
    exporter = build()
    async with asyncio.TaskGroup() as tasks:
        await exporter.start(tasks)
        outcome = await exporter.send(signal, payload, 20)
        assert SECRET not in exporter.describe(signal) + outcome.reason
        await exporter.shutdown()
        await exporter.shutdown()
    return outcome


@pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS)
def test_what_is_accepted_has_arrived_whole(case, signal):
    payload = splitting.counted(signal, fill(Random(3), signal.request()).SerializeToString())
    outcome = asyncio.run(send(case.build, signal, payload))
    assert (outcome.verdict, outcome.bytes_sent > 0) == (Verdict.ACCEPTED, True)
    assert signal.request.FromString(case.received(signal)).SerializeToString() == payload.data


def test_a_server_that_is_not_there_is_an_outcome_and_no_exception(case):
    if not case.unreachable:
        pytest.skip("it has no server")
    outcome = asyncio.run(
        send(lambda: case.build(case.unreachable), TRACES, splitting.counted(TRACES, numbered([1])))
    )
    assert (outcome.verdict, bool(outcome.reason)) == (Verdict.UNREACHABLE, True)


def test_shutdown_is_safe_before_start(case):
    async def build_and_shut_down():
        await case.build().shutdown()
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert asyncio.run(build_and_shut_down()) == set()
