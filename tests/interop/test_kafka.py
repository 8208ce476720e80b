"""The Kafka exporter and receiver against a real broker."""

import json
import os
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from bench import peers
from bench.process import Process, listening
from genai_collector.otlp.signals import SIGNALS
from genai_collector.receivers.kafka.receiver import MAX_ASIDE_BYTES
from tests.holding.harness import ERRORS, message_event, model_call, root
from tests.interop.kafka_broker import KafkaBroker
from tests.support import otlp
from tests.support.collector import cli, pipeline
from tests.support.net import eventually, free_port

EXAMPLES = Path(__file__).parents[2] / "deploy/kafka"
PARTITIONS = 4
SENT = "otelcol_exporter_sent_spans_total"
ACCEPTED = "otelcol_receiver_accepted_spans_total"
UNDECODABLE = "genai_collector_kafka_undecodable_records_total"


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with KafkaBroker(tmp_path_factory.mktemp("kafka"), secure=True) as running:
        yield running


class Topic:
    """A topic with a consumer group of the same name."""

    def __init__(self, broker, **limits):
        self.name = uuid.uuid4().hex
        self.brokers = [broker.address]
        self._client = {"bootstrap.servers": broker.address, "log_level": 0}
        admin = AdminClient(self._client)
        admin.create_topics([NewTopic(self.name, PARTITIONS, 1, config=limits)])[self.name].result(30)

    def exporter(self, encoding="otlp_proto", **settings):
        return {"brokers": self.brokers, "traces": {"topic": self.name, "encoding": encoding}} | settings

    def receiver(self, encoding="otlp_proto", **settings):
        return {
            "brokers": self.brokers,
            "traces": {"topics": [self.name], "encoding": encoding},
            "group_id": self.name,
            "initial_offset": "earliest",
            "session_timeout": "3s",
            "heartbeat_interval": "500ms",
        } | settings

    def write(self, *values):
        producer = Producer(self._client)
        for value in values:
            producer.produce(self.name, value, partition=0)
        assert producer.flush(30) == 0

    def records(self):
        with closing(Consumer(self._client | {"group.id": "reader", "enable.auto.commit": False})) as reader:
            partitions = [TopicPartition(self.name, number, 0) for number in range(PARTITIONS)]
            total = sum(reader.get_watermark_offsets(each, 30)[1] for each in partitions)
            reader.assign(partitions)
            return reader.consume(total, 30)

    def committed(self):
        with closing(Consumer(self._client | {"group.id": self.name})) as member:
            partitions = [TopicPartition(self.name, number) for number in range(PARTITIONS)]
            return sum(max(each.offset, 0) for each in member.committed(partitions, 30))


@pytest.fixture
def topic(broker):
    return Topic(broker)


def producing(exporter, **settings):
    return pipeline({"kafka": exporter}, **settings)


def consuming(receiver, backend, processors=None, **exporter):
    stages = {"receivers": ["kafka"], "processors": list(processors or ()), "exporters": ["otlp_http"]}
    return {
        "receivers": {"kafka": receiver},
        "processors": processors or {},
        "exporters": {"otlp_http": {"endpoint": backend.http_url} | exporter},
        "service": {"pipelines": {"traces": stages}},
    }


def wait_for_numbers(backend, count):
    eventually(lambda: len(set(backend.names())) >= count, timeout=90)
    assert set(backend.names()) == set(map(str, range(count)))


@contextmanager
def go_collector(folder, config):
    config["service"]["telemetry"] = {"metrics": {"level": "none"}}
    (folder / "otelcol.yaml").write_text(json.dumps(config))
    process = Process([str(peers.COLLECTOR), f"--config={folder}/otelcol.yaml"], folder / "otelcol.log")
    try:
        yield process
    finally:
        process.stop()


@contextmanager
def go_producer(folder, exporter):
    port = free_port()
    config = producing(
        exporter, receiver={"protocols": {"http": {"endpoint": f"127.0.0.1:{port}"}}}, processors={}
    )
    with go_collector(folder, config) as process:
        process.wait_until(lambda: listening(port), "the Collector to listen")
        yield f"http://127.0.0.1:{port}"


def test_nothing_is_lost_when_a_consumer_is_killed_and_the_broker_restarts(
    broker, topic, start_collector, start_backend
):
    backend, stalling = start_backend(), start_backend()
    producer = start_collector(config=producing(topic.exporter(partition_traces_by_id=True)))
    survivor = start_collector(config=consuming(topic.receiver(), backend))
    # With no room in its queue, what it has read when it dies is only in its memory.
    no_queue = {"sizer": "bytes", "queue_size": 1}
    victim = start_collector(config=consuming(topic.receiver(), stalling, sending_queue=no_queue))
    stalling.accepted = backend.accepted
    sent = 0

    def send():
        nonlocal sent
        producer.send(otlp.numbered(range(sent, sent + 20), padding=200))
        sent += 20

    eventually(lambda: send() or (survivor.metric(ACCEPTED) and victim.metric(ACCEPTED)))
    holding, released = threading.Event(), threading.Event()

    def stall(request):
        holding.set()
        released.wait(60)
        raise ConnectionError

    stalling.respond = stall
    eventually(lambda: send() or holding.is_set())
    # Long enough for the commit timer to do its harm, if it could.
    committed = topic.committed()
    eventually(lambda: send() or topic.committed() > committed + 400)
    victim.kill()
    released.set()
    broker.kill()
    try:
        for _ in range(20):
            send()
        assert producer.queue_files()
    finally:
        broker.start()
    send()
    wait_for_numbers(backend, sent)
    assert survivor.process.poll() is None


def test_a_full_queue_leaves_the_backlog_in_kafka(topic, start_collector, backend):
    backend.answer_with(503)
    topic.write(*(otlp.numbered([number], padding=100_000) for number in range(100)))
    config = consuming(topic.receiver(), backend, sending_queue={"sizer": "bytes", "queue_size": "3MiB"})
    consumer = start_collector(config=config)
    eventually(lambda: consumer.metric("genai_collector_receiver_requests_total", status="unavailable") >= 2)
    assert consumer.stop() == 0
    consumer.start()
    assert 0 < topic.committed() <= consumer.metric("genai_collector_queue_items") < 100
    backend.answer_with(200)
    wait_for_numbers(backend, 100)
    eventually(lambda: topic.committed() == 100)


@pytest.mark.parametrize("encoding", ["otlp_proto", "otlp_json"])
def test_the_go_collector_reads_what_we_write(topic, start_collector, backend, tmp_path, encoding):
    producer = start_collector(config=producing(topic.exporter(encoding)))
    producer.send(otlp.traces(otlp.span(attributes={otlp.MESSAGES: otlp.BEFORE})))
    with go_collector(tmp_path, consuming(topic.receiver(encoding), backend)):
        (span,) = backend.wait_for(1)
    assert json.loads(otlp.attributes_of(span)[otlp.MESSAGES]) == otlp.AFTER


@pytest.mark.parametrize("encoding", ["otlp_proto", "otlp_json"])
def test_we_read_what_the_go_collector_writes(topic, start_collector, backend, tmp_path, encoding):
    start_collector(config=consuming(topic.receiver(encoding), backend, processors={"normalize": None}))
    with go_producer(tmp_path, topic.exporter(encoding)) as url:
        assert otlp.post(url, otlp.traces(otlp.span(attributes={otlp.MESSAGES: otlp.BEFORE}))).status == 200
        (span,) = backend.wait_for(1)
    assert json.loads(otlp.attributes_of(span)[otlp.MESSAGES]) == otlp.AFTER


def test_a_trace_goes_to_the_partition_that_the_go_collector_picks(topic, start_collector, tmp_path):
    ids = [os.urandom(16) for _ in range(40)]
    request = otlp.traces(*(otlp.span(trace_id=each) for each in ids * 2))
    exporter = topic.exporter(partition_traces_by_id=True)
    ours = start_collector(config=producing(exporter))
    ours.send(request)
    ours.wait_for_metric(SENT, 80)
    with go_producer(tmp_path, exporter | {"sending_queue": {"enabled": False}}) as url:
        assert otlp.post(url, request).status == 200
    records = topic.records()
    assert sum(len(otlp.items_of("traces", record.value())) for record in records) == 160
    for record in records:
        assert {span.trace_id.hex() for span in otlp.items_of("traces", record.value())} == {
            record.key().decode()
        }
    assert len({(record.key(), record.partition()) for record in records}) == len(ids)
    assert len({record.partition() for record in records}) > 1


def secured(broker, password=None, trusted=True):
    return {
        "brokers": [broker.secure_address],
        "tls": {"ca_file": str(broker.ca_file)} if trusted else {},
        "auth": {"sasl": {"username": broker.username, "password": password or broker.password}},
    }


def test_tls_and_sasl(broker, topic, start_collector, backend):
    start_collector(config=consuming(topic.receiver(**secured(broker)), backend))
    start_collector(config=producing(topic.exporter(**secured(broker)))).send(otlp.numbered(range(3)))
    wait_for_numbers(backend, 3)


@pytest.mark.parametrize(
    ("mistake", "report"), [({"password": "not-the-password"}, "AUTHENTICATION"), ({"trusted": False}, "SSL")]
)
def test_a_failed_login_is_named_and_keeps_the_data(broker, topic, start_collector, mistake, report):
    producer = start_collector(config=producing(topic.exporter(timeout="1s", **secured(broker, **mistake))))
    producer.send(otlp.numbered(range(3)))
    producer.wait_for_metric("genai_collector_exporter_down", 1)
    eventually(lambda: f"Kafka reports {report}" in producer.log)
    assert producer.metric("genai_collector_queue_items") == 3
    assert "not-the-password" not in producer.log


@pytest.mark.parametrize(
    ("ours", "brokers", "settings"),
    [
        (100_000, 1_000_000, {}),
        (100_000, 1_000_000, {"encoding": "otlp_json"}),
        (1_000_000, 100_000, {}),
        (1_000_000, 100_000, {"partition_traces_by_id": True}),
    ],
)
def test_requests_are_split_to_the_size_limit(broker, start_collector, backend, ours, brokers, settings):
    topic = Topic(broker, **{"max.message.bytes": brokers})
    producer = start_collector(
        config=producing(topic.exporter(producer={"max_message_bytes": ours}, **settings))
    )
    producer.send(otlp.traces(otlp.span("too large alone", padding=150_000)))
    for first in range(0, 120, 30):
        producer.send(otlp.numbered(range(first, first + 30), padding=30_000))
    producer.wait_for_metric(SENT, 120)
    producer.wait_for_metric("genai_collector_set_aside_items", 1)
    assert max(map(len, topic.records())) <= 100_000
    start_collector(config=consuming(topic.receiver(settings.get("encoding", "otlp_proto")), backend))
    wait_for_numbers(backend, 120)


def test_records_that_fit_alone_are_not_refused_together(broker, start_collector):
    topic = Topic(broker, **{"max.message.bytes": 100_000})
    producer = start_collector(config=producing(topic.exporter()))
    with ThreadPoolExecutor(16) as senders:
        list(senders.map(producer.send, [otlp.numbered([number], padding=60_000) for number in range(200)]))
    eventually(lambda: producer.metric(SENT) + producer.metric("genai_collector_set_aside_items") == 200)
    assert producer.metric(SENT) == 200


def test_undecodable_records_are_set_aside_and_counted(topic, start_collector, backend):
    # The second is valid protobuf, of some other schema.
    strangers = [b"\xff\xff not protobuf", b"\x78\x01"]
    topic.write(otlp.numbered([0]), strangers[0], None, otlp.numbered([1]), strangers[1])
    consumer = start_collector(config=consuming(topic.receiver(), backend))
    eventually(lambda: topic.committed() == 5)
    wait_for_numbers(backend, 2)
    assert consumer.metric(UNDECODABLE) == 2
    assert [path.read_bytes() for path in consumer.queue_files() if "undecodable" in path.name] == strangers
    assert "not OTLP" in cli("queue", "status", "--data-dir", consumer.data_dir).stdout


def test_with_redaction_only_the_place_of_an_undecodable_record_is_kept(topic, start_collector, backend):
    topic.write(b"\xff\xff someone@example.com")
    consumer = start_collector(config=consuming(topic.receiver(), backend, processors={"redact": None}))
    consumer.wait_for_metric(UNDECODABLE, 1)
    assert [path.read_text() for path in consumer.queue_files()] == [f"{topic.name}, partition 0, offset 0"]


def test_reading_waits_while_too_much_is_set_aside(topic, start_collector, backend):
    topic.write(b"\xff")
    consumer = start_collector(config=consuming(topic.receiver(), backend))
    consumer.wait_for_metric(UNDECODABLE, 1)
    assert consumer.stop() == 0
    (aside,) = consumer.queue_files()
    os.truncate(aside, MAX_ASIDE_BYTES)
    topic.write(otlp.numbered([0]), b"\xff", otlp.numbered([1]))
    consumer.start()
    eventually(lambda: consumer.metric("genai_collector_receiver_requests_total", status="unavailable") >= 2)
    assert backend.names() == ["0"]
    aside.unlink()
    wait_for_numbers(backend, 2)


def test_the_examples_carry_each_signal_on_its_default_topic(broker, start_collector, backend):
    variables = {"KAFKA_BROKER": broker.address, "BACKEND_URL": backend.http_url}
    producer = start_collector("--config", EXAMPLES / "producer.yaml", env=variables)
    gauge = {"name": "depth", "gauge": {"data_points": [{"as_int": 1}]}}
    metrics = SIGNALS["metrics"].request(resource_metrics=[{"scope_metrics": [{"metrics": [gauge]}]}])
    producer.send(otlp.numbered([0]))
    producer.send(otlp.logs({"event_name": "started"}), "logs")
    producer.send(metrics.SerializeToString(), "metrics")
    start_collector("--config", EXAMPLES / "consumer.yaml", env=variables)
    assert backend.wait_for(1)[0].name == "0"
    assert backend.wait_for(1, "logs")[0].event_name == "started"
    assert backend.wait_for(1, "metrics")[0].name == "depth"
    admin = AdminClient({"bootstrap.servers": broker.address})
    assert {"otlp_spans", "otlp_logs", "otlp_metrics"} <= set(admin.list_topics(timeout=30).topics)


def test_shutdown_does_not_wait_for_a_broker_that_is_down(broker, topic, start_collector, backend):
    # Waiting for either timeout would outlast `stop`.
    shutdown = {"grace_period": "0s", "drain_timeout": "1s"}
    producer = start_collector(config=producing(topic.exporter(timeout="200s"), shutdown=shutdown))
    consumer = start_collector(config=consuming(topic.receiver(session_timeout="200s"), backend))
    producer.send(otlp.numbered([0]))
    backend.wait_for(1)
    broker.kill()
    try:
        producer.send(otlp.numbered([1]))
        assert consumer.stop(signal.SIGTERM) == 0
        assert producer.stop(signal.SIGTERM) == 0
    finally:
        broker.start()
    producer.start()
    eventually(lambda: producer.metric(SENT) == 1, timeout=90)
    assert {span.name for each in topic.records() for span in otlp.items_of("traces", each.value())} == {
        "0",
        "1",
    }


def test_settings_that_the_client_refuses_are_one_line(topic, backend, tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(json.dumps(consuming(topic.receiver(session_timeout="24h"), backend)))
    result = cli(
        "run", "--config", path, "--data-dir", tmp_path / "data", "--admin", f"127.0.0.1:{free_port()}"
    )
    assert result.returncode
    assert "session.timeout.ms" in result.stderr
    assert "Traceback" not in result.stderr


def test_two_consumers_sample_and_join_whole_traces(broker, topic, start_collector, start_backend):
    log_topic = Topic(broker)
    partitioned = {"partition_traces_by_id": True, "partition_logs_by_trace_id": True}
    exporter = topic.exporter(logs={"topic": log_topic.name}, **partitioned)
    producer = start_collector(config=producing(exporter, signals=("traces", "logs")))
    backends, consumers = [start_backend(), start_backend()], []
    for name, backend in zip("ab", backends, strict=True):
        receiver = topic.receiver(
            logs={"topics": [log_topic.name]}, client_id=name, group_rebalance_strategy="range"
        )
        config = consuming(
            receiver, backend, {"normalize": {}, "join_logs": {}, "tail_sampling": {"policies": [ERRORS]}}
        )
        config["service"]["pipelines"]["logs"] = config["service"]["pipelines"]["traces"]
        consumers.append(start_collector(config=config))
    admin = AdminClient({"bootstrap.servers": broker.address, "log_level": 0})

    def shares():
        group = admin.describe_consumer_groups([topic.name])[topic.name].result(30)
        return [len(member.assignment.topic_partitions) for member in group.members]

    eventually(lambda: shares() == [PARTITIONS // 2] * 4, 60)
    calls = [model_call(name=str(number)) for number in range(40)]
    producer.send(otlp.traces(*calls))
    producer.send(
        otlp.logs(*(message_event(call, role, call.name) for call in calls for role in ("user", "choice"))),
        "logs",
    )
    eventually(
        lambda: (
            sum(each.metric("genai_collector_held_items", processor="tail_sampling") for each in consumers)
            == 120
        )
    )
    producer.send(
        otlp.traces(
            *(root(call.trace_id, call.name, status={"code": int(call.name) % 2 * 2}) for call in calls)
        )
    )
    eventually(
        lambda: (
            not any(each.metric("genai_collector_held_items") for each in consumers)
            and sum(len(each.items()) for each in backends) == 40
        )
    )
    first, second = (set(backend.names()) for backend in backends)
    assert (bool(first and second), first & second, first | second) == (
        True,
        set(),
        set(map(str, range(1, 40, 2))),
    )
    assert sum(otlp.MESSAGES in otlp.attributes_of(span) for each in backends for span in each.items()) == 20
    assert sum(len(each.items("logs")) for each in backends) == 40
