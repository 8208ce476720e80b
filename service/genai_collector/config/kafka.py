"""Settings of the Kafka exporter and receiver."""

from typing import Annotated, Any, Literal

from msgspec import field

from .access import ClientTls
from .base import Needless, PositiveBytes, PositiveSeconds, Settings
from .exporters import ExporterSettings

_DEFAULT_TOPICS = {"traces": "otlp_spans", "logs": "otlp_logs", "metrics": "otlp_metrics"}

_NEGOTIATED = Needless("the version is agreed with the broker")
_TUNED = Needless("it tunes the Go Kafka client")
_COMMITTED_AFTER = Needless("an offset is committed once its data is delivered or stored")


class Sasl(Settings, frozen=True):
    username: str
    password: str
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"


class KafkaAuth(Settings, frozen=True):
    sasl: Sasl | None = None


class Topic(Settings, frozen=True):
    topic: str | None = None
    encoding: Literal["otlp_proto", "otlp_json"] = "otlp_proto"


class Topics(Topic, frozen=True):
    topics: list[str] = []


class Producer(Settings, frozen=True):
    max_message_bytes: PositiveBytes = 1_000_000
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = "zstd"
    allow_auto_topic_creation: bool = True
    compression_params: Annotated[Any, Needless("the fastest level is used")] = None
    required_acks: Annotated[Any, Needless("every in-sync replica must have a record")] = None
    flush_max_messages: Annotated[Any, Needless("records are sent at once")] = None
    linger: Annotated[Any, Needless("records are sent at once")] = None


class KafkaExporterSettings(ExporterSettings, frozen=True):
    brokers: list[str] = field(default_factory=lambda: ["localhost:9092"])
    client_id: str = "otel-collector"
    tls: ClientTls | None = None
    auth: KafkaAuth = KafkaAuth()
    traces: Topic = Topic()
    logs: Topic = Topic()
    metrics: Topic = Topic()
    partition_traces_by_id: bool = False
    producer: Producer = Producer()
    timeout: PositiveSeconds = 30
    rack_id: str = ""
    protocol_version: Annotated[Any, _NEGOTIATED] = None
    metadata: Annotated[Any, _TUNED] = None
    conn_idle_timeout: Annotated[Any, _TUNED] = None
    dial_timeout: Annotated[Any, _TUNED] = None

    def topic(self, signal: str) -> str:
        return getattr(self, signal).topic or _DEFAULT_TOPICS[signal]


class KafkaReceiverSettings(Settings, frozen=True):
    brokers: list[str] = field(default_factory=lambda: ["localhost:9092"])
    client_id: str = "otel-collector"
    tls: ClientTls | None = None
    auth: KafkaAuth = KafkaAuth()
    traces: Topics = Topics()
    logs: Topics = Topics()
    metrics: Topics = Topics()
    group_id: str = "otel-collector"
    initial_offset: Literal["earliest", "latest"] = "earliest"
    session_timeout: PositiveSeconds = 10
    heartbeat_interval: PositiveSeconds = 3
    rack_id: str = ""
    protocol_version: Annotated[Any, _NEGOTIATED] = None
    metadata: Annotated[Any, _TUNED] = None
    conn_idle_timeout: Annotated[Any, _TUNED] = None
    dial_timeout: Annotated[Any, _TUNED] = None
    min_fetch_size: Annotated[Any, _TUNED] = None
    max_fetch_size: Annotated[Any, _TUNED] = None
    max_fetch_wait: Annotated[Any, _TUNED] = None
    max_partition_fetch_size: Annotated[Any, _TUNED] = None
    autocommit: Annotated[Any, _COMMITTED_AFTER] = None
    message_marking: Annotated[Any, _COMMITTED_AFTER] = None
    error_backoff: Annotated[Any, Needless("a record is retried for as long as it takes")] = None

    def topics(self, signal: str) -> list[str]:
        named: Topics = getattr(self, signal)
        return named.topics or [named.topic or _DEFAULT_TOPICS[signal]]
