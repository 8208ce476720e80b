"""A producer that normalizes into a real broker, and a consumer that forwards from it to the sink."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import subjects, workloads
from bench.destinations import Sink
from bench.peers import ottl
from bench.report import Row, Table, new_row
from bench.service import running
from bench.trials import Outcome, Plan, deliver, items_per_cpu_second
from tests.interop.kafka_broker import KafkaBroker


def _ends(address: str, topic: str) -> tuple[subjects.Config, subjects.Config]:
    exporter = {"brokers": [address], "traces": {"topic": topic}, "producer": {"compression": "zstd"}}
    receiver = {
        "brokers": [address],
        "traces": {"topics": [topic]},
        "group_id": topic,
        "initial_offset": "earliest",
    }
    return {"kafka": exporter}, {"kafka": receiver}


def _ours(exporters: subjects.Config, receivers: subjects.Config) -> tuple[subjects.Subject, ...]:
    return (
        subjects.ours_configured(exporters=exporters),
        subjects.ours_configured(receivers=receivers, processors={}),
    )


def _collector(exporters: subjects.Config, receivers: subjects.Config) -> tuple[subjects.Subject, ...]:
    return (
        subjects.collector("Collector, OTTL", exporters=exporters, processors={"transform": ottl.parsing()}),
        subjects.collector("Collector", receivers=receivers),
    )


def _measure(row: Row, producer: subjects.Subject, consumer: subjects.Subject, plan: Plan) -> None:
    warm_up, *rounds = plan.batches(workloads.shape("chat"), 40)
    producing, consuming = Outcome(), Outcome()
    with (
        Sink().running() as sink,
        running(producer, sink) as first,
        running(consumer, sink, wait=consumer.has_admin_port) as second,
        first.sender() as sender,
    ):
        deliver(first, sender, sink, warm_up)
        for requests in rounds:
            cpu_before = second.process.cpu_seconds()
            sample = deliver(first, sender, sink, requests)
            producing.samples.append(sample)
            consuming.samples.append(sample._replace(cpu_seconds=second.process.cpu_seconds() - cpu_before))
    row["Normalize and produce (zstd)"] = producing.figure(items_per_cpu_second)
    row["Consume and export (gzip)"] = consuming.figure(items_per_cpu_second)


def run(plan: Plan) -> Iterator[Table]:
    if not KafkaBroker.installed():
        print("Kafka is missing. Run `tests/interop/setup.sh` to install it.\n")
        return
    pairs: dict[str, Callable[..., tuple[subjects.Subject, ...]]] = {"ours": _ours}
    if subjects.COLLECTOR_OTTL.installed:
        pairs["collector"] = _collector
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder, KafkaBroker(Path(folder)) as broker:
        for topic, pair in pairs.items():
            producer, consumer = pair(*_ends(broker.address, topic))
            with new_row(rows, {"Subject": producer.name}) as row:
                broker.create_topic(topic)
                _measure(row, producer, consumer, plan)
    yield Table("Kafka: chat spans per CPU-second, without the broker's own", rows)
